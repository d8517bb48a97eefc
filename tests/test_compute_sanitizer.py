"""NVIDIA's compute-sanitizer finds nothing in the kernels, or in how the layer uses them."""

import json
import re
import shutil

import pytest

from rig import PREFIX, noise, read_png, write_png
from rig.taps import tap

pytestmark = pytest.mark.gpu


def run_checked(rig, tool, command, **options):
    sanitizer = shutil.which("compute-sanitizer") or shutil.which("/usr/local/cuda/bin/compute-sanitizer")
    if not sanitizer:
        pytest.skip("compute-sanitizer is not installed")
    result = rig.run([sanitizer, "--tool", tool, "--error-exitcode", 9, *command], status=None, **options)
    refusal = re.search("=+ (.*(not supported|Failed to initialize|Unable to|Could not).*)", result.stdout)
    if refusal and not re.search("Invalid|hazard[s ].*between|Race reported", result.stdout):
        pytest.skip(f"compute-sanitizer refuses this host: {refusal[1]}")
    assert result.returncode == 0, repr(result)
    assert re.search(r"SUMMARY: 0 (errors|hazards)", result.stdout), repr(result)
    return result


@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
def test_vkcube(rig, tool):
    options = {
        "filters": "cas,vignette",
        "config": {"deadline_ms": 30000},
        "headless": (641, 359),
        "x11": True,
    }
    result = run_checked(rig, tool, ["vkcube", "--c", 5], **options)
    assert result.stats["frames_filtered"] == 5


@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
@pytest.mark.parametrize("format", ["R8G8B8A8_UNORM", "R16G16B16A16_UNORM"])
def test_every_filter_on_an_awkward_size(rig, tool, format):
    (rig.folder / "swap.cube").write_text(
        "LUT_3D_SIZE 2\n" + "".join(f"{b} {g} {r}\n" for b in (0, 1) for g in (0, 1) for r in (0, 1))
    )
    declared = json.loads(rig.cupost("list", "--json").stdout)["filters"]
    chain = [{"type": "lut", "file": "swap.cube"}, {"type": "gaussian", "radius": 40, "sigma": 12}]
    for entry in declared:
        if not any(parameter["required"] for parameter in entry["parameters"]):
            chain.append({"type": entry["name"]})
    (rig.folder / "all.json").write_text(json.dumps({"route": "interop", "filters": chain}))
    write_png(rig.folder / "in.png", noise(133, 67, format))
    run_checked(
        rig, tool, [PREFIX / "bin/cupost", "apply", "-c", "all.json", "in.png", "out.png"], layer=False
    )
    assert read_png(rig.folder / "out.png").shape == (134, 266, 4)  # upscale has doubled it


def test_a_batch_of_cameras_with_depth_and_labels(rig):
    names = ["flip", "depth_noise", "rolling_shutter", "sensor_noise"]
    filters = [{"type": "lens", "k1": -0.2, "width": 45}, *({"type": name} for name in names)]
    rule = {
        "match": {"format": "R8G8B8A8_UNORM"},
        "when": "submit",
        "depth": {"near": 1},
        "labels": {"format": "R32_UINT"},
        "filters": [*filters, tap(channels="rgb", layout="nchw")],
    }
    program = PREFIX / "libexec/cupost/cupost-bench"
    command = [program, "--client", "plain", "--cameras", 3, "--size", "37x21"]
    result = run_checked(rig, "memcheck", command, config={"deadline_ms": 30000, "offscreen": [rule]})
    assert (result.stats["frames_filtered"] > 0, result.stats["frames_passed"]) == (True, 0)


@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
def test_a_game_with_depth_and_a_hud(rig, tool):
    script = (
        "image Z D32_SFLOAT; pass color=window depth=Z; draw at=0,.2,1,.8 z=.9,.5 pattern=2;"
        "draw at=.1,.3,.4,.4 z=.2; draw at=.7,.7,.3,.3 blend color=0,0,1,.5; end;"
    )
    result = run_checked(
        rig,
        tool,
        [PREFIX / "libexec/cupost/tests/game", "133x67", "R8G8B8A8_UNORM", 3, script],
        filters="ambient_occlusion,fog,outline,depth_of_field:blur=0.05,show_depth",
        config={"deadline_ms": 30000, "hud": "auto"},
        headless=True,
    )
    assert (result.stats["frames_filtered"], result.complaints) == (3, [])
