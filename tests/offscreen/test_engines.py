"""Cameras in unmodified engines: what they give can be trained on."""

import importlib.util
import os
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from rig import host
from rig.manual import EXAMPLES, write_files_of
from rig.process import TIMEOUT
from rig.taps import tap, tap_routes


def run_engine(rig, module, *arguments, **options):
    """tools/test installs engines that need a NumPy of their own into a folder apart."""
    folders = [host.ROOT / "tools/python", *os.environ.get("PYTHONPATH", "").split(":")]
    if not importlib.util.find_spec(module):
        folders.insert(0, host.ROOT / "build/engines")
        if not (folders[0] / module).is_dir():
            pytest.skip(f"{module} is not installed")
    variables = {"PYTHONPATH": ":".join(map(str, folders))}
    if module == "sapien" and rig.on_lavapipe:
        variables |= host.current_vulkan_variables()
    return rig.run([sys.executable, *arguments], env=variables, timeout=3 * TIMEOUT, **options)


def least_overlap(pictures, labels, ids):
    """Of a red, a green and a blue object with their labels, in any picture, as intersection over union."""
    pictures = pictures[..., :3].astype(float)
    overlaps = []
    for channel, label in enumerate(ids):
        excess = pictures[..., channel] - np.delete(pictures, channel, -1).max(-1)
        for tint, is_labelled in zip(excess, labels == label, strict=True):
            assert is_labelled.sum() > 1000
            is_seen = tint > np.quantile(tint[is_labelled], 0.1) / 2
            overlaps.append((is_seen & is_labelled).sum() / (is_seen | is_labelled).sum())
    print(f"the least overlap of {len(overlaps)} is {min(overlaps):.4f}")
    return min(overlaps)


def assert_the_same(one, other):
    for name in ("picture", "depth", "labels"):
        assert one[name].tobytes() == other[name].tobytes(), name


@tap_routes
def test_pygfx_through_a_fisheye(rig, route):
    every = tap(mode="every", memory="host")
    size = {"width": 640, "height": 480}
    rule = {
        "match": size | {"format": "R8G8B8A8_SRGB", "index": 0},
        "when": "submit",
        "depth": {"fill": -1},
        "labels": size | {"format": "R16G16B16A16_UINT", "channel": 0},
        "filters": [{"type": "lens", "model": "fisheye", "fx": 240}, {"type": "sensor_noise"}, every],
    }
    script = Path(__file__).with_name("pygfx_scene.py")
    run_engine(rig, "pygfx", script, "plain.npz", layer=False)
    for name in ("one.npz", "other.npz"):
        run = run_engine(rig, "pygfx", script, name, every["name"], config={"offscreen": [rule]})
        assert run.complaints == []
    plain, one, other = (np.load(rig.folder / f"{name}.npz") for name in ("plain", "one", "other"))
    assert_the_same(one, other)
    assert least_overlap(one["picture"], one["labels"][..., 0], one["ids"]) >= 0.98
    for seen, labels, rendered in zip(one["depth"], one["labels"], plain["depth"], strict=True):
        assert np.isin(seen[seen != -1], rendered).all()
        assert np.array_equal(labels != 0, (seen != -1) & (seen != 1))
        assert 0.1 < (seen == -1).mean() < 0.6, "the lens leaves the corners empty"


@tap_routes
def test_the_installed_episodes_repeat_by_their_seed(rig, route):
    script = EXAMPLES / "python/episodes.py"
    assert len(script.read_text().splitlines()) < 30
    run = run_engine(rig, "pygfx", script, config=script.with_suffix(".json"))
    first, second, again = np.array([line.split() for line in run.stdout.splitlines()], int).reshape(3, 5, 3)
    assert (first[:, 1].tolist(), run.complaints) == (list(range(5)), [])
    assert np.array_equal(first, again)
    assert len({*first[:, 2], *second[:, 2]}) == 10


KEEP_LAST_BATCH = """
import sys, numpy, train, scene
arrays = dict(picture=train.pictures, depth=train.depth, labels=train.labels)
arrays = {name: array.cpu().numpy().transpose(0, 2, 3, 1) for name, array in arrays.items()}
print(train.batch.device, train.reader.dropped)
numpy.savez(sys.argv[1], ids=[box.per_scene_id for box in scene.boxes], **arrays)
"""
KEEP_ENGINES_OWN = """
import numpy, scene
scene.render(9)
numpy.savez("plain.npz", depth=[-camera.get_picture("Position")[..., 2] for camera in scene.cameras],
            picture=[camera.get_picture("Color") for camera in scene.cameras])
"""


@tap_routes
def test_the_manuals_way_from_a_calibration_to_a_batch_in_sapien(rig, route):
    pytest.importorskip("torch")
    write_files_of("cameras.md", rig.folder)
    run_engine(rig, "sapien", "-c", KEEP_ENGINES_OWN, layer=False)
    for name in ("one.npz", "other.npz"):
        run = run_engine(rig, "sapien", "-c", KEEP_LAST_BATCH, name, config=rig.folder / "robot.json")
        assert (run.stdout.split()[-2:], run.complaints) == (["cpu" if route == "cpu" else "cuda:0", "0"], [])
    plain, one, other = (np.load(rig.folder / f"{name}.npz") for name in ("plain", "one", "other"))
    assert_the_same(one, other)
    assert one["picture"].shape == (4, 240, 320, 3)
    assert least_overlap(one["picture"], one["labels"][..., 0], one["ids"]) >= 0.98
    for seen, rendered in zip(one["depth"], plain["depth"], strict=True):
        assert np.isin(seen, rendered).all()
        assert len(np.unique(seen)) > 100


def test_the_manual_renders_what_the_command_prints(rig):
    write_files_of("cameras.md", rig.folder)
    command, printed = (
        (host.ROOT / "docs/cameras.md").read_text().split("$ cupost ")[1].split("```")[0].split("\n", 1)
    )
    assert rig.cupost(*shlex.split(command)).stdout == printed
    degrees = printed.split("° from top")[0].split()[-1]
    assert f"math.radians({degrees})" in (rig.folder / "scene.py").read_text()
