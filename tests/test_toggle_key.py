"""The toggle key, on the tests' own X server."""

import contextlib
import ctypes
import json
import re
import shutil
from pathlib import Path

import pytest

from rig.scenarios import Driven, outcomes
from rig.vkcube import Cube
from rig.xserver import x_connection

INVERT = [{"type": "invert"}]


@pytest.mark.alone
def test_toggle_key_only_with_its_modifiers_and_the_focus(rig, route):
    if not shutil.which("xdotool"):
        pytest.skip("xdotool is not installed")
    rig.screen()  # skips unless the X server is the tests' own

    def xdotool(*words):
        return rig.run(["xdotool", *words], layer=False, x11=True).stdout

    cube = Cube(rig, {"filters": INVERT, "toggle_key": "Ctrl+F10"}, env={"CUPOST_LOG": "debug"})
    cube.comes_to_log("listening for the toggle key")
    # With no window manager, the window under the pointer has the focus.
    xdotool("mousemove", 1300, 700, "key", "ctrl+F10", "sleep", 0.3)
    xdotool("mousemove", 130, 130, "key", "F10", "ctrl+shift+F10", "ctrl+F9", "sleep", 0.3)
    cube.keeps_showing(cube.inverted)
    xdotool("key", "ctrl+F10")
    cube.comes_to_show(cube.plain)

    window = re.search(r"window:(\d+)", xdotool("getmouselocation"))[1]
    cube.config.write_text(json.dumps({"filters": [*INVERT, {"type": "grayscale"}], "toggle_key": "k"}))
    cube.process.wait_until(lambda: "grayscale" in cube.status()["chain"], "the reload")
    cube.keeps_showing(cube.plain)
    xdotool("windowfocus", window, "mousemove", 1300, 700, "keydown", "k", "sleep", 1, "keyup", "k")
    cube.comes_to_show(cube.inverted)
    cube.keeps_showing(cube.inverted)
    assert cube.process.log.count("listening for the toggle key") == 1


def press(rig, *codes):
    """Keys by their codes, over vkcube's window. xdotool would change the layout for each."""
    rig.run(["xdotool", "mousemove", 130, 130], layer=False, x11=True)
    xtest = ctypes.CDLL("libXtst.so.6")
    with x_connection(rig) as (_, connection):
        for code in codes:
            for is_down in (1, 0):
                xtest.XTestFakeKeyEvent(connection, code, is_down, ctypes.c_ulong(100))


@pytest.fixture
def layouts(rig):
    """A function that sets the layouts of the tests' X server, until the test ends."""
    rig.require("xdotool", "setxkbmap")
    rig.screen()  # skips unless the X server is the tests' own

    def choose(names):
        rig.run(["xdotool", "key", "shift"], layer=False, x11=True)  # makes its keyboard the one in use
        rig.run(
            ["setxkbmap", "-option", "", "-option", "grp:sclk_toggle" if "," in names else "", names],
            layer=False,
            x11=True,
        )

    yield choose
    choose("us")


@pytest.mark.parametrize(
    "names, key, wrong_code, right_code",
    [
        ("ru,us", "k", 46, 45),
        ("ru,ua,us", "k", 46, 45),
        ("de,us", "z", 52, 29),
        ("de,ru,us", "bracketleft", 17, 34),
    ],
)
def test_toggle_key_in_any_layout(rig, layouts, names, key, wrong_code, right_code):
    cube = Cube(rig, {"filters": INVERT, "toggle_key": key}, env={"CUPOST_LOG": "debug"})
    cube.comes_to_log("listening for the toggle key")
    layouts(names)
    press(rig, wrong_code)
    cube.keeps_showing(cube.inverted)
    press(rig, right_code)
    cube.comes_to_show(cube.plain)


def test_toggle_key_follows_the_active_layout(rig, layouts):
    layouts("de,us")
    cube = Cube(rig, {"filters": INVERT, "toggle_key": "z"}, env={"CUPOST_LOG": "debug"})
    cube.comes_to_log("listening for the toggle key")
    next_layout, german_z, american_z = 78, 29, 52
    press(rig, next_layout, german_z)
    cube.keeps_showing(cube.inverted)
    press(rig, american_z, next_layout)
    cube.comes_to_show(cube.plain)


def test_a_toggle_key_that_no_layout_has_is_told(rig, layouts):
    layouts("ru")
    Cube(rig, {"filters": INVERT, "toggle_key": "k"}).comes_to_log("toggle_key k is on no key")


def test_a_grabbed_x_server_holds_up_neither_control_nor_the_end(rig):
    rig.screen()  # skips unless the X server is the tests' own
    application = Driven(rig, "window", x11=True, config={"filters": INVERT}, filters=None)
    application.do("resize 8x8", "show 1")
    pid = application.process.pid

    def threads():
        with contextlib.suppress(OSError):
            return [path.read_text().strip() for path in Path(f"/proc/{pid}/task").glob("*/comm")]
        return []

    with x_connection(rig) as (xlib, connection):
        xlib.XGrabServer(connection)
        xlib.XSync(connection, 0)
        config = {"route": rig.route, "filters": INVERT, "toggle_key": "F9"}
        (application.process.folder / "config.json").write_text(json.dumps(config))
        application.process.wait_until(lambda: "cupost-x11" in threads(), "the listener to connect")
        rig.cupost("toggle", pid)
        application.do("show 1")
        application.process.close_input()
        application.process.wait_until((application.process.folder / "stats.json").exists, "the device's end")
    assert outcomes(application.finish()) == "Fu"
