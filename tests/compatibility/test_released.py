"""What users wrote for commit 5189da4 still works. cases.py says where the files and pixels come from."""

import json
import shutil
import sys

import numpy as np
import pytest
from cases import CASES, PIXELS, RELEASED, pictures, show

from rig import difference, inverted, noise
from rig.host import ROOT
from rig.taps import PICTURES, start_showing, tap

KERNELS = RELEASED / "kernels"
both_packages = pytest.mark.parametrize(
    "package", [RELEASED / "package", ROOT / "tools/python"], ids=["released", "current"]
)


@pytest.mark.parametrize("case", CASES)
def test_the_pixels_are_the_released_ones(rig, route, case):
    expected = np.load(PIXELS)[case].astype(int)
    level = 64 if case == "filter-tonemap" else 1
    assert difference(expected, pictures(case)) > 3 * level
    apart = np.abs(show(rig, case) - expected) / level
    # The pixels are the cpu route's, and docs/filters.md says how far a GPU's may be from them.
    allowed = 0 if route == "cpu" else 0.03 if case in ("filter-fxaa", "preset-smooth") else 0.001
    assert (apart > 1).mean() <= allowed, f"by up to {apart.max()} levels"
    # The release rounded a blur's rows to half floats, and unsharp magnifies what that lost.
    assert route != "cpu" or (apart > 0.5).mean() < (0.015 if case == "filter-unsharp" else 0.01)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_every_config_passes_the_check(rig, encoding):
    configs = sorted(shutil.copytree(RELEASED / "configs", rig.folder / "configs").glob("*.json"))
    for config in configs:
        config.write_text(config.read_text(), encoding)
    assert rig.cupost("check", *configs).stdout.count(": ok;") == len(configs) == 6


@pytest.mark.routes("cpu", "simulated", "interop")
def test_a_plugin_built_against_the_released_header(rig, route):
    folder = RELEASED / "plugin"
    command = ["cc", "-shared", "-fPIC", f"-I{folder}", "-o", "libprobe.so", folder / "probe.c"]
    rig.run(command, layer=False, env={"LD_PRELOAD": None})
    plugin = {"type": "plugin", "file": rig.folder / "libprobe.so", "options": {"fail_at": 2}}
    picture = noise(133, 17)
    # The probe inverts on the host, and copies on a GPU.
    run = rig.present(picture, count=3, filters=[plugin] if route == "cpu" else [plugin, {"type": "invert"}])
    assert np.array_equal(run.frames, [inverted(picture), inverted(picture), picture]), repr(run)
    assert ["told to fail" in line for line in run.complaints] == [True]


def test_kernel_files_compile_and_take_their_values(rig):
    values = {
        "addresses": {"red": 0.5},
        "halftone": {"spacing": 6, "angle": 20},
        "kuwahara": {"radius": 5},
        "mosaic": {},
        "own_id": {"id": 200},
        "trails": {"keep": 0.8, "rise": 3},
    }
    chain = [{"type": "kernel", "file": str(KERNELS / f"{name}.cu"), **own} for name, own in values.items()]
    (rig.folder / "all.json").write_text(json.dumps({"filters": chain}))
    assert rig.cupost("check", "all.json", KERNELS / "config.json").stdout.count(": ok;") == 2
    refusal = rig.cupost("check", "-f", f"kernel:file='{KERNELS}/own_id.cu':id=256", status=1).stderr
    assert "id: 256 is out of range" in refusal


def posterize(frames):
    return np.concatenate([np.rint(frames[..., :3] / 51) * 51, frames[..., 3:]], -1)


def mosaic(frames):
    return frames.reshape(2, 3, 8, 8, 8, 4).mean((2, 4)).repeat(8, 1).repeat(8, 2)


def trails(frames):
    return np.array([frames[0], np.maximum(frames[1], frames[0] * [0.8, 0.8, 0.8, 0])])


def addresses(frames):
    return frames * np.tile([[0.5, 0.5, 0.5, 1], [1, 1, 1, 1]], (32, 1))


def own_id(frames):
    return frames * [0, 1, 1, 1] + [200, 0, 0, 0]


@pytest.mark.routes("interop", "inline")
@pytest.mark.parametrize(
    "formula, values",
    [
        (posterize, {"levels": 6}),
        (mosaic, {}),
        (trails, {"keep": 0.8}),
        (own_id, {"id": 200}),
        (addresses, {"red": 0.5}),
    ],
    ids=["posterize", "mosaic", "trails", "own_id", "addresses"],
)
def test_a_kernel_files_pixels(rig, route, formula, values):
    frames = np.array([noise(64, 24, seed=seed) for seed in range(2)])
    run = rig.present(
        frames, filters=[{"type": "kernel", "file": KERNELS / f"{formula.__name__}.cu", **values}]
    )
    assert run.complaints == []
    assert difference(np.array(run.frames), formula(frames)) <= 1


def read_with(rig, script, package):
    every = tap(mode="every", dtype="uint8", buffers=4)
    (rig.folder / script).write_text(
        (RELEASED / "readers" / script).read_text().replace('"front"', repr(every["name"]))
    )
    variables = {"PYTHONPATH": package, "PYTHONDONTWRITEBYTECODE": 1, "LD_PRELOAD": None}
    reader = rig.start([sys.executable, script], layer=False, env=variables)
    application = start_showing(rig, PICTURES, len(PICTURES), filters=[every])
    assert (reader.wait().returncode, reader.stderr) == (0, ""), repr(application)
    return reader.stdout


@both_packages
def test_the_numpy_reader(rig, package):
    read_with(rig, "save.py", package)
    assert np.array_equal(np.load(rig.folder / "frame.npy"), PICTURES[0])


@pytest.mark.gpu
@both_packages
def test_the_pytorch_reader(rig, package):
    pytest.importorskip("torch")
    lines = [line.split() for line in read_with(rig, "brightness.py", package).splitlines()]
    expected = [(number, picture[..., :3].mean()) for number, picture in enumerate(PICTURES)]
    np.testing.assert_allclose(np.array(lines, float), expected, atol=0.01)
