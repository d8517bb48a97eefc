"""`cupost record`, and `cupost screenshot` of offscreen images."""

import json
import os
import re
import signal
import subprocess
import threading

import numpy as np
import pytest

from rig import PREFIX, inverted, read_png
from rig.taps import FOR_EVER, PICTURES, start_showing, tap_routes
from rig.vkcube import Cube


@pytest.fixture
def simulator(rig):
    """Its camera `wrist` is inverted. Step n has the red n % 256, at the depth 0.25."""
    camera = {"name": "wrist", "match": {"format": "R8G8B8A8_UNORM"}, "when": "submit", "depth": "auto"}
    config = {"offscreen": [{"match": {"width": 1}}, camera | {"filters": [{"type": "invert"}]}]}
    run = rig.start(["play_script"], config=config)
    run.send("image A 32x16\nimage Z 32x16 format=D32_SFLOAT")
    done = threading.Event()

    def step():
        for number in range(FOR_EVER):
            run.send(f"begin X\nrender A {number % 256} depth=Z z=0.25\nsubmit X\nwait\nsay drawn")
            if done.wait(0.02):
                return

    thread = threading.Thread(target=step)
    thread.start()
    run.wait_until(lambda: "drawn" in run.stdout)
    yield run
    done.set()
    thread.join()


def index_of(folder):
    return [json.loads(line) for line in (folder / "frames.jsonl").read_text().splitlines()]


@tap_routes
def test_a_camera_into_a_folder(rig, route, simulator):
    assert "name one with --camera" in rig.cupost("record", "-o", "out", simulator.pid, status=1).stderr
    command = ["record", "-o", "out/", "--camera", "wrist", "--frames", 8, simulator.pid]
    assert re.search(r"wrote 8 frames to out/; \d+ dropped", rig.cupost(*command).stderr)
    index = index_of(rig.folder / "out")
    assert [line["picture"] for line in index] == [f"{i:06}.png" for i in range(8)]
    for line in index:
        assert (
            read_png(rig.folder / "out" / line["picture"]) == [255 - line["number"] % 256, 255, 255]
        ).all()
        assert np.array_equal(
            np.load(rig.folder / "out" / line["depth"]), np.full((16, 32, 1), 0.25, np.float32)
        )
        assert not [path for path in line["parameters"] if "record" in path]
    assert "holds a recording" in rig.cupost(*command, status=1).stderr
    simulator.wait_until(
        lambda: "tap" not in rig.cupost("status", simulator.pid).stdout.replace(str(rig.folder), "")
    )


@tap_routes
def test_a_screenshot_of_an_offscreen_image(rig, route, simulator):
    rig.cupost("screenshot", "-o", "shot", "--camera", "wrist", simulator.pid)
    before, after = (read_png(rig.folder / f"shot-{moment}.png") for moment in ("before", "after"))
    assert before.shape == (16, 32, 3)
    assert np.array_equal(after, 255 - before)


@tap_routes
def test_drops_are_counted_and_the_application_is_not_held_back(rig, route):
    run = start_showing(
        rig, PICTURES, FOR_EVER, filters="invert", route="fastest" if route == "interop" else route
    )
    run.wait_until(lambda: rig.cupost("status", run.pid, status=None).returncode == 0)
    recorder = rig.start([PREFIX / "bin/cupost", "record", "-o", "out", run.pid], layer=False)
    recorder.wait_until(lambda: (rig.folder / "out/000005.png").exists())
    os.kill(recorder.pid, signal.SIGSTOP)

    def frames():
        return json.loads(rig.cupost("status", "--json", run.pid).stdout)["processes"][0]["devices"][0][
            "frames_filtered"
        ]

    start, written = frames(), len(list((rig.folder / "out").iterdir()))
    run.wait_until(lambda: frames() > start + 100)
    os.kill(recorder.pid, signal.SIGCONT)
    recorder.wait_until(lambda: (rig.folder / f"out/{written + 40:06}.png").exists())
    run.stop()
    count, dropped = map(
        int, re.search(r"wrote (\d+) frames to out; (\d+) dropped", recorder.wait().stderr).groups()
    )
    index = index_of(rig.folder / "out")
    assert count == len(index)
    assert 90 <= index[-1]["number"] - index[0]["number"] + 1 - count <= dropped
    for line in index[:60]:
        assert np.array_equal(
            read_png(rig.folder / "out" / line["picture"]), inverted(PICTURES[line["number"] % 13])[..., :3]
        )


def test_ctrl_c_leaves_a_playable_video(rig):
    rig.require("ffmpeg")
    cube = Cube(rig, {"filters": [{"type": "invert"}]})
    recorder = rig.start([PREFIX / "bin/cupost", "record", "-o", "a:cube.mp4", cube.pid], layer=False)
    recorder.wait_until((rig.folder / "a:cube.mp4").exists)
    os.killpg(recorder.pid, signal.SIGINT)
    assert recorder.wait().returncode == 0, repr(recorder)
    command = [
        "ffmpeg",
        "-v",
        "error",
        "-i",
        rig.folder / "a:cube.mp4",
        "-f",
        "rawvideo",
        "-pix_fmt",
        "rgb24",
        "-",
    ]
    video = np.frombuffer(subprocess.check_output(command), np.uint8).reshape(-1, 48, 64, 3)
    assert f"wrote {len(video)} frames" in recorder.stderr
    assert abs(video[:, 0, 0].astype(int) - cube.inverted).max() <= 3
    cube.keeps_showing(cube.inverted)
    assert "--force replaces it" in cube.command("record", "-o", "a:cube.mp4", status=1).stderr
    assert "ffmpeg could not write" in cube.command("record", "-o", "cube.nonsense", status=1).stderr
    assert "install it" in cube.command("record", "-o", "b.mp4", status=1, env={"PATH": rig.folder}).stderr
