"""The panel, the keys and the messages, driven with synthetic input."""

import ctypes
import json

import pytest

from rig import PREFIX, read_png
from rig.player import BACKGROUND, KEYS, PAPER, Player
from rig.xserver import x_connection

COMMENTED = """// My looks.
{ "keys": %s,  # no others
  "filters": [
    // A little light.
    { "type": "grade", "exposure": 0.25 /* by eye */ },
  ],
  "profiles": [
    { "match": { "executable": "other" }, "filters": [] }  // leave it alone
  ],
  "deadline_ms": 900
}
""".replace("%s", json.dumps(KEYS))


def tune_save_and_restart(player):
    player.start()
    before = player.corner()
    assert not player.paper().any()
    player.open_panel()
    _, (x, y), *_ = player.handles()
    player.move(x, y)
    player.do(
        "mousedown",
        1,
        "mousemove_relative",
        6,
        0,
        "sleep",
        0.1,
        "mousemove_relative",
        6,
        0,
        "sleep",
        0.2,
        "mouseup",
        1,
    )
    player.move(600, 20)
    player.sees(
        lambda: abs(player.handles()[1][0] - x - 12) <= 1 and player.corner() > before + 10,
        "a brighter picture",
    )
    tuned = player.corner()
    player.save()
    # vkcube ends if it gets Escape, as it would on Wayland.
    player.do("key", KEYS["panel"] if player.where == "weston" else "Escape")
    player.sees(lambda: not player.paper().any(), "the panel to close")
    assert player.game.complaints == []
    assert player.game.returncode is None
    player.game.stop()
    player.start()
    player.sees(lambda: player.corner() == tuned, "the saved value")
    saved = player.config.read_text()
    for kept in (
        "// My looks.",
        "# no others",
        "// A little light.",
        "0.25 /* by eye */",
        "// leave it alone",
        '"deadline_ms": 900',
    ):
        assert kept in saved


@pytest.mark.parametrize("where", ["x11", "weston"])
def test_a_slider_is_dragged_saved_and_kept(rig, where):
    tune_save_and_restart(Player(rig, where, COMMENTED))


@pytest.mark.routes("simulated", "interop", "inline")
@pytest.mark.alone
def test_it_draws_on_the_gpu_routes_and_screenshots_lack_it(rig, route):
    player = Player(rig, "virtual", {"keys": KEYS, "filters": [{"type": "invert"}]}).start()
    player.open_panel()
    assert player.corner() == 255 - BACKGROUND
    rig.cupost("screenshot", "-o", "shot", player.game.pid)
    assert not (read_png(rig.folder / "shot-after.png")[..., :3] == PAPER).all(-1).any()
    player.do("key", KEYS["panel"])
    player.sees(lambda: not player.paper().any(), "the panel to close")
    assert player.game.complaints == []


@pytest.mark.routes("interop", "inline")
@pytest.mark.alone
def test_tuning_on_the_gpu(rig, route):
    tune_save_and_restart(Player(rig, "virtual", COMMENTED))


def test_on_an_hdr_surface_it_has_the_reference_white_and_is_valid(rig):
    player = Player(rig, "virtual", {"keys": KEYS, "filters": [{"type": "auto_hdr"}]})
    player.start(validate=True, env={"CUPOST_DISPLAY_COLOR_SPACE": "srgb,hdr10"})
    player.do("key", KEYS["panel"])
    # 203 nits are 58% of PQ's range.
    player.sees(
        lambda: (abs(player.frame()[:60, :200] / 65535 - 0.5807) < 0.002).all(-1).sum() > 100, "white letters"
    )
    assert player.game.findings == set()


def test_filters_are_added_moved_switched_and_removed(rig):
    text = """{"keys": {"panel": "Home"}, "profiles": [{"match": {"executable": "vk*"}, "filters": [
      {"type": "invert"},  // first
      // Then gray.
      {"type": "grayscale"},
      {"type": "cas"}  // last
    ]}]}""".replace("\n", "\r\n")
    player = Player(rig, "x11", text).start()
    player.open_panel()
    first_row, pitch = player.handles()[0][1] + 50, 23

    def click(row, x, chain):
        player.click(x, first_row + row * pitch)
        player.sees(lambda: player.status()["chain"] == chain, chain)

    click(1, 50, "grayscale, invert, cas")
    click(2, 90, "grayscale, invert")
    # Two filters are unfolded; invert has no parameter below it.
    click(0, 23, "invert")
    player.save()
    saved = player.config.read_bytes().decode()
    assert "\n" not in saved.replace("\r\n", "")
    lines = [line.strip() for line in saved.splitlines()]
    start = lines.index("// Then gray.")
    assert lines[start + 1 : start + 4] == [
        '{"type": "grayscale", "enabled": false},',
        '{"type": "invert"} // first',
        "// last",
    ]
    assert saved.count('"match"') == 1

    player.do("key", "Home")
    player.sees(lambda: not player.paper().any(), "the panel to close")
    player.open_panel()
    player.click(250, first_row + 3 * pitch + 4)
    player.do("sleep", 0.3, "key", "Down", "sleep", 0.1, "key", "space")
    player.sees(lambda: player.status()["chain"].startswith("invert, a"), "a new filter")


def test_an_effects_uniform_has_a_slider(rig):
    (rig.folder / "e.fx").write_text("""#include "ReShade.fxh"
      uniform float Level < ui_label = "100%s ##"; ui_min = 0; ui_max = 1; > = 0.8;
      float4 Fill(float4 position : SV_Position) : SV_Target { return Level; }
      technique T { pass { VertexShader = PostProcessVS; PixelShader = Fill; } }""")
    player = Player(rig, "x11", {"keys": KEYS, "filters": [{"type": "reshade", "file": "e.fx"}]}).start()
    player.sees(lambda: player.corner() == 204, "the effect")
    player.open_panel()
    x, y = player.handles()[1]
    player.move(x, y)
    player.do("keydown", "ctrl", "click", 1, "keyup", "ctrl", "sleep", 0.2, "type", "0.4\n")
    player.sees(lambda: player.corner() == 102, "the typed value")
    player.save()
    (profile,) = json.loads(player.config.read_text())["profiles"]
    assert profile == {
        "match": {"executable": "vkcube"},
        "filters": [{"type": "reshade", "file": "e.fx", "Level": 0.4}],
    }


def test_the_mouse_is_taken_from_a_game_that_has_grabbed_it(rig):
    player = Player(rig, "x11", COMMENTED).start()
    before = player.corner()
    with x_connection(rig) as (xlib, connection):
        buttons_and_motion, window = 0x4C, ctypes.c_ulong(int(player.window()))
        assert xlib.XGrabPointer(connection, window, 0, buttons_and_motion, 1, 1, 0, 0, 0) == 0
        player.open_panel()
        x, y = player.handles()[1]
        xlib.XSync(connection, 1)
        # From the screen's corner: a detached mouse has a place of its own.
        player.do("sleep", 0.2, "mousemove_relative", "--", -2000, -2000)
        player.do("mousemove_relative", player.origin + x + 30, player.origin + y, "sleep", 0.2, "click", 1)
        player.sees(lambda: player.corner() > before + 10, "a brighter picture")
        xlib.XSync(connection, 0)
        assert xlib.XPending(connection) == 0
        player.do("key", "Home")
        player.sees(lambda: not player.paper().any(), "the panel to close")
        player.sees(
            lambda: player.do("click", 1) == "" and xlib.XPending(connection), "the game to get clicks again"
        )


@pytest.mark.parametrize("where", ["x11", "weston"])
def test_the_keys_work_while_sprinting_and_are_answered_on_the_screen(rig, where):
    player = Player(rig, where, {"keys": KEYS, "filters": [{"type": "invert"}]}).start()
    inverted = player.corner()
    player.do("key", "ctrl+F9", "keydown", "shift", "key", "F10", "keyup", "shift")
    player.sees(lambda: (player.corner(2), player.corner()) == (255 - inverted, inverted), "the comparison")
    player.sees(lambda: player.paper().any(), "a message")
    player.do("key", "F10", "key", "F12")
    player.sees(lambda: list((rig.folder / "home/Pictures/cupost").glob("vkcube*.png")), "a screenshot")
    player.do("key", "shift+F9")
    player.sees(lambda: player.corner() == 255 - inverted, "the toggle")
    player.do("key", "F9", "key", "F11")
    player.sees(
        lambda: "Preset cinematic" in player.game.log and "bloom" in player.status()["chain"], "a preset"
    )
    player.do("key", *["F11"] * len(list((PREFIX / "share/cupost/presets").iterdir())))
    player.sees(
        lambda: "Your own chain" in player.game.log and player.corner() == inverted, "the config's chain"
    )
    player.sees(lambda: not player.paper().any(), "the messages to go")
    assert player.game.complaints == []


@pytest.mark.parametrize(
    "keys", [{"keys": {"toggle": "F9"}}, {"toggle_key": "F9"}], ids=["keys", "toggle_key"]
)
def test_a_broken_save_is_shown_only_to_those_who_have_keys(rig, keys):
    player = Player(rig, "x11", keys | {"filters": [{"type": "invert"}]}).start()
    player.config.write_text('{\n"filters": [oops]}')
    player.sees(lambda: "config.json:2" in player.game.log, "the error")
    if "keys" in keys:
        player.sees(lambda: player.paper().any(), "the message")
    else:
        player.do("key", "F9", "sleep", 0.5)
        assert (player.corner(), player.paper().any()) == (BACKGROUND, False)


def test_status_says_which_key_cannot_work(rig):
    player = Player(rig, "x11", {"keys": {"toggle": "Cyrillic_ya", "panel": "XF86AudioPlay"}}).start()
    player.sees(
        lambda: player.status()["key_problem"].startswith("keys.toggle Cyrillic_ya is on no key"),
        "the problem",
    )
    assert "keys.panel" not in rig.cupost("status", player.game.pid).stdout
    windowless = rig.start(
        ["game", "8x8", "R8G8B8A8_UNORM", 10**9, "pass color=window; end;"],
        config=player.config,
        headless=True,
    )
    windowless.wait_until(
        lambda: "no X11 or Wayland window" in rig.cupost("status", windowless.pid, status=None).stdout
    )


def test_a_key_given_twice_is_refused(rig):
    (rig.folder / "a.json").write_text('{"keys": {"toggle": "ctrl+f1", "panel": "Ctrl+F1", "pannel": "a"}}')
    said = rig.cupost("check", "a.json", status=1).stderr
    assert "toggle and panel have the same key" in said
    assert 'did you mean "panel"' in said
