"""Unmodified programs that render without a window."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from scripts import INVERT, counts, offscreen_routes, on_interop, rule

from rig import inverted, noise, read_png
from rig.host import ROOT

FFMPEG = [
    *("ffmpeg", "-v", "error", "-y", "-init_hw_device", "vulkan=vk:0", "-filter_hw_device", "vk"),
    *("-f", "rawvideo", "-pixel_format", "rgba", "-video_size", "322x182", "-i", "in.raw"),
    *("-vf", "format=rgba,hwupload,libplacebo,hwdownload,format=rgba", "-f", "rawvideo", "out.raw"),
]


def make_video(rig):
    video = np.array([noise(322, 182, seed=seed) for seed in range(12)])
    video[..., 3] = 255
    video.tofile(rig.folder / "in.raw")
    return video


def output(rig, shape):
    return np.fromfile(rig.folder / "out.raw", np.uint8).reshape(shape)


@offscreen_routes
def test_ffmpeg_writes_exactly_the_inverted_video(rig, route):
    video = make_video(rig)
    config = {"offscreen": [{"match": {"width": 322, "height": 182}, "filters": INVERT}]}
    run = rig.run(FFMPEG, config=config, validate=route == "cpu")
    assert np.array_equal(output(rig, video.shape), inverted(video)), repr(run)
    assert counts(run, "frames_filtered", "frames_passed") == (len(video), 0)


def test_the_rules_listed_for_ffmpeg_work(rig):
    video = make_video(rig)
    listed = rig.run(FFMPEG, env={"CUPOST_LIST_IMAGES": 1})
    assert np.array_equal(output(rig, video.shape), video)
    lines = {line for line in listed.stderr.splitlines() if line.startswith('{"match"')}
    rig.run(FFMPEG, config={"offscreen": [json.loads(line.rstrip(",")) for line in lines]})
    assert np.array_equal(output(rig, video.shape), inverted(video))


@offscreen_routes
@pytest.mark.parametrize("when", ["readback", "submit"])
@pytest.mark.parametrize("validate", [False, True], ids=["plain", "validated"])
def test_wgpu_gets_exactly_the_inverted_frames(rig, route, when, validate):
    pytest.importorskip("wgpu")
    if validate and rig.simulated:
        pytest.skip("the double signals from the host, which locks Debian's validation up")
    command = [sys.executable, Path(__file__).with_name("wgpu_camera.py"), "out.raw"]
    variables = {"PYTHONPATH": os.environ.get("PYTHONPATH")}
    options = {"config": {"offscreen": [rule(when, width=320, height=200)]}, "env": variables}
    run = rig.run(command, validate=validate, **options)
    frame, y, x = np.indices((12, 200, 320))
    drawn = np.stack([x, y, frame, np.full_like(x, 255)], axis=-1).astype(np.uint8)
    assert np.array_equal(output(rig, drawn.shape), inverted(drawn)), repr(run)
    assert counts(run, "frames_filtered", "imports") == (12, on_interop(rig, 1))


def test_the_manuals_way_to_a_simulated_camera(rig):
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    steps = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/simulated-camera.md").read_text(), re.DOTALL)

    def follow(step):
        run = rig.run(["sh", "-ec", step], layer=False)
        return run, read_png(rig.folder / "frame10.png")[..., :3].astype(int)

    listed, plain = follow(steps[0] + steps[1])
    assert '"width": 640, "height": 480, "format": "R8G8B8A8_UNORM"' in listed.stderr
    assert np.array_equal(follow(steps[2])[1], 255 - plain)
    camera = follow(steps[3])[1]
    assert 2 < np.abs(camera - plain).mean() < 80
    assert np.array_equal(follow(steps[3])[1], camera)
