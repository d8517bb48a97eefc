"""Live reload, status, toggle and screenshot, against a running vkcube whose shown frames are read.

Every command here names its process. Without that it would reach all of the user's applications.
"""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rig import PREFIX, difference, inverted, noise, read_png
from rig.scenarios import Driven, every_route, outcomes
from rig.vkcube import Cube

INVERT = [{"type": "invert"}]


def flat_cube(level):
    return "LUT_1D_SIZE 2\n" + f"{level / 255} {level / 255} {level / 255}\n" * 2


def write_in_place(path, text):
    path.write_text(text)


def write_by_renaming(path, text):
    path.with_suffix(".tmp").write_text(text)
    path.with_suffix(".tmp").rename(path)


def write_after_moving_away(path, text):
    path.rename(path.with_suffix(".bak"))
    path.write_text(text)


def write_with_the_old_time(path, text):
    old = path.stat()
    path.write_text(text)
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))


@every_route
def test_reload_however_the_file_is_saved(rig, route):
    cube = Cube(rig, {})
    cube.keeps_showing(cube.plain)
    for write in (write_in_place, write_by_renaming, write_after_moving_away, write_with_the_old_time):
        write(cube.config, json.dumps({"filters": INVERT}))
        cube.comes_to_show(cube.inverted)
        write(cube.config, "{}")
        cube.comes_to_show(cube.plain)
    assert cube.process.complaints == []


def test_reload_follows_a_lut_a_preset_and_a_link(rig, route):
    presets = rig.folder / "home/.config/cupost/presets"
    presets.mkdir(parents=True)
    (presets / "mine.json").write_text(json.dumps({"filters": [{"type": "lut", "file": "flat.cube"}]}))
    (presets / "flat.cube").write_text(flat_cube(10))
    (rig.folder / "one.json").write_text(json.dumps({"filters": [{"type": "preset", "name": "mine"}]}))
    (rig.folder / "two.json").write_text("{}")
    link = rig.folder / "link.json"
    link.symlink_to("one.json")
    cube = Cube(rig, link)
    cube.keeps_showing(10)
    write_by_renaming(presets / "flat.cube", flat_cube(20))
    cube.comes_to_show(20)
    write_in_place(presets / "mine.json", json.dumps({"filters": INVERT}))
    cube.comes_to_show(cube.inverted)
    link.unlink()
    link.symlink_to("two.json")
    cube.comes_to_show(cube.plain)


def test_a_broken_file_keeps_the_last_good_chain(rig, route):
    lut = rig.folder / "flat.cube"
    lut.write_text(flat_cube(10))
    good = json.dumps({"filters": [{"type": "lut", "file": str(lut)}]})
    cube = Cube(rig, good)
    for damage, message in (
        (lambda: cube.config.write_text(good[:-5]), "is cut off"),
        (lambda: cube.config.write_text('{"filters": [{"type": "invret"}]}'), 'did you mean "invert"?'),
        (cube.config.unlink, "No such file"),
        (lambda: (lut.write_text(flat_cube(30)[:20]), cube.config.write_text(good)), "flat.cube"),
    ):
        damage()
        cube.process.wait_until(lambda message=message: message in cube.status()["last_error"], message)
        assert message in cube.process.log
        cube.keeps_showing(10)
    lut.write_text(flat_cube(30))
    cube.comes_to_show(30)
    assert cube.status()["last_error"] == ""


def test_a_config_that_is_missing_at_the_start_is_taken_up(rig, route):
    cube = Cube(rig, rig.folder / "later/config.json")
    cube.keeps_showing(cube.plain)
    cube.config.parent.mkdir()
    cube.config.write_text(json.dumps({"filters": INVERT}))
    cube.comes_to_show(cube.inverted)


@every_route
def test_toggle_without_a_shared_runtime_folder(rig, route):
    (rig.folder / "private").mkdir()
    cube = Cube(rig, {"filters": INVERT, "enabled": False}, env={"XDG_RUNTIME_DIR": rig.folder / "private"})
    cube.keeps_showing(cube.plain)
    for flags, is_on in (([], True), ([], False), (["--off"], False), (["--on"], True), (["--on"], True)):
        assert (
            cube.command("toggle", *flags).stdout == f"vkcube (pid {cube.pid}): {'on' if is_on else 'off'}\n"
        )
        cube.comes_to_show(cube.inverted if is_on else cube.plain)
        cube.keeps_showing(cube.inverted if is_on else cube.plain)


def test_status(rig, route):
    cube = Cube(rig, {"filters": [{"type": "cas"}, *INVERT], "fuse": False})

    def measured():
        status = cube.status()
        # vkcube replaces its first swapchain, and has two for a moment.
        if len(status["devices"][0]["targets"]) != 1:
            return None
        (target,) = status["devices"][0]["targets"]
        times = [step["microseconds"] for step in target["passes"]]
        return target["frames_per_second"] > 0 and times and min(times) > 0 and (status, target)

    status, target = cube.process.wait_until(measured, "a frame rate and times")
    expected = {
        "pid": cube.pid,
        "executable": "vkcube",
        "route": route,
        "chain": "cas, invert",
        "enabled": True,
    }
    assert expected.items() <= status.items()
    assert [step["name"] for step in target["passes"]] == ["cas", "invert"]
    assert "64x48" in target["name"]
    assert re.search(rf"route +{route} on .*fps.* µs +cas\n", cube.command("status").stdout, re.S)

    watcher = rig.start(["cupost", "status", "--watch", "--json", cube.pid], layer=False)
    watcher.wait_until(lambda: watcher.stdout.count("\n") >= 2, "two reports")
    first, second = (
        json.loads(line)["processes"][0]["devices"][0] for line in watcher.stdout.splitlines()[:2]
    )
    assert second["frames_filtered"] > first["frames_filtered"]

    cube.process.stop()
    assert "no application" in cube.command("toggle", status=1).stderr


@every_route
def test_screenshot_is_one_frame_before_and_after(rig, route):
    cube = Cube(rig, {"filters": INVERT})
    assert cube.command("screenshot", "-o", "shot.png").stdout.split() == [
        "shot-before.png",
        "shot-after.png",
    ]
    before, after = (read_png(rig.folder / f"shot-{name}.png")[..., :3] for name in ("before", "after"))
    assert before.shape == (48, 64, 3)
    assert (before[0, 0, 0], before.std() > 5) == (cube.plain, True)
    assert difference(after, 255 - before) == 0
    cube.keeps_showing(cube.inverted)

    cube.command("toggle", "--off")
    cube.comes_to_show(cube.plain)
    names = [name for _ in range(2) for name in cube.command("screenshot", "-o", "new/").stdout.split()]
    assert len(set(names)) == 4
    assert difference(read_png(rig.folder / names[0]), read_png(rig.folder / names[1])) == 0


def test_compare_splits_the_picture(rig, route):
    picture = noise(64, 16)
    frame = rig.present(picture, config={"filters": INVERT, "compare": 0.25}).frame
    assert difference(frame, np.hstack([picture[:, :16], inverted(picture)[:, 16:]])) == 0

    cube = Cube(rig, {"filters": INVERT})
    cube.config.write_text(json.dumps({"filters": INVERT, "compare": True}))
    cube.comes_to_show(cube.plain)
    assert read_png(cube._latest)[0, -1, 0] == cube.inverted


def test_a_toggle_that_failed_does_not_act_later(rig):
    application = Driven(rig)
    application.do("resize 8x8", "show 1")
    pid = application.process.pid
    os.kill(pid, signal.SIGSTOP)
    assert "no answer" in rig.cupost("toggle", pid, status=1).stderr
    os.kill(pid, signal.SIGCONT)
    assert ": on\n" in rig.cupost("status", pid).stdout
    application.do("show 1")
    assert outcomes(application.finish()) == "FF"


def test_a_container_with_its_own_pids(rig):
    """The commands run in the test's own network namespace, since every container has the same inner id."""
    container = ["bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "--die-with-parent"]
    rig.require("bwrap")
    if subprocess.run(["unshare", "-n", *container, "true"], capture_output=True).returncode != 0:
        pytest.skip("cannot make a container")
    one = Cube(rig, {"filters": INVERT}, ["unshare", "-n", *container, "vkcube"])
    inside = ["nsenter", "-n", "-t", one.pid]
    two = Cube(rig, {"filters": INVERT}, [*inside, *container, "vkcube"])

    def cupost(*arguments):
        return rig.run([*inside, PREFIX / "bin/cupost", *arguments], layer=False).stdout

    def innermost(pid):
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return innermost(int(children[0])) if children else pid

    pids = [innermost(cube.pid) for cube in (one, two)]
    assert [entry["pid"] for entry in json.loads(cupost("status", "--json"))["processes"]] == sorted(pids)
    assert cupost("toggle", pids[1]) == f"vkcube (pid {pids[1]}): off\n"
    two.comes_to_show(two.plain)
    one.keeps_showing(one.inverted)
    cupost("screenshot", "-o", "shot", 2)
    for pid, level in zip(pids, (one.inverted, two.plain), strict=True):
        assert read_png(rig.folder / f"shot-{pid}-after.png")[0, 0, 0] == level


def test_bad_messages_harm_nothing(rig):
    cube = Cube(rig, {"filters": INVERT})

    def exchange(message):
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(cube.address())
            client.sendall(message)
            return client.makefile().readline()

    for message, cause in (
        (b"\xff{\n", "request"),
        (b'{"request": "x"}\n', "unknown"),
        (b"[" * 70000, "limit"),
        (b'{"request": "set"}\n', 'needs "values"'),
        (b'{"request": "set", "values": {"invert.enabled": false}, "folder": "here"}\n', "absolute"),
        (b'{"request"', "no answer"),
    ):
        assert cause in json.loads(exchange(message))["refused"]
    with socket.socket(socket.AF_UNIX) as hasty:
        hasty.connect(cube.address())
        hasty.sendall(b'{"request": "screenshot"}\n')
    assert cube.status()["enabled"]
    cube.keeps_showing(cube.inverted)


def test_another_user_cannot_control_it(rig):
    if os.geteuid() != 0:
        pytest.skip("only root can be another user")
    cube = Cube(rig, {"filters": INVERT})
    script = f"""import contextlib, os, socket, sys
os.setuid(int(sys.argv[1]))
client = socket.socket(socket.AF_UNIX)
client.connect({cube.address()!r})
with contextlib.suppress(ConnectionError):
    client.sendall(b'{{"request": "off"}}\\n')
    print(client.recv(99).decode(), end="")"""

    def answer_to(user):
        return subprocess.check_output([sys.executable, "-c", script, str(user)], text=True, timeout=60)

    assert answer_to(65534) == ""
    cube.keeps_showing(cube.inverted)
    assert "vkcube" in answer_to(0)
    cube.comes_to_show(cube.plain)


def test_all_applications_or_those_of_one_name(rig):
    """In a network namespace of the test's own, whose abstract sockets are no one else's."""
    if subprocess.run(["unshare", "-n", "true"], capture_output=True).returncode != 0:
        pytest.skip("cannot make a network namespace")
    one = Cube(rig, {"filters": INVERT}, ["unshare", "-n", "vkcube"])
    inside = ["nsenter", "-n", "-t", one.pid]
    two = Cube(rig, {"filters": INVERT}, [*inside, "vkcubepp"])

    def cupost(*arguments):
        return rig.run([*inside, PREFIX / "bin/cupost", *arguments], layer=False).stdout

    assert {entry["pid"] for entry in json.loads(cupost("status", "--json"))["processes"]} == {
        one.pid,
        two.pid,
    }
    cupost("toggle", "*pp")
    two.comes_to_show(two.plain)
    one.keeps_showing(one.inverted)
    cupost("toggle")
    one.comes_to_show(one.plain)
    two.comes_to_show(two.inverted)
    cupost("screenshot", "-o", "both")
    assert len(list(rig.folder.glob("both-*.png"))) == 4


def test_a_first_config_is_taken_up_beside_the_short_form(rig):
    cube = Cube(rig, None, filters="invert", env={"CUPOST_CONFIG": None})
    cube.keeps_showing(cube.inverted)
    (rig.folder / "home/.config/cupost").mkdir(parents=True)
    (rig.folder / "home/.config/cupost/config.json").write_text('{"enabled": false}')
    cube.comes_to_show(cube.plain)
