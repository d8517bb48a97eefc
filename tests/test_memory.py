"""Tables are held once, small images are cheap, and one limit bounds what a config can take."""

import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from rig import sanitizers
from rig.scenarios import Driven, cuda_routes, every_route, growth, outcomes, run_scenario

MIB = 1 << 20
DEBUG = {"CUPOST_LOG": "debug"}
LIMIT = r'memory limit of (\d+) MiB; "memory_limit_mib"'

offscreen_routes = pytest.mark.routes("cpu", "simulated", "interop")
measures_memory = pytest.mark.skipif(bool(sanitizers.RUNTIME), reason="a sanitizer holds on to freed memory")


def flat_cube(path, size, row="0 1 0"):
    path.write_text(f"LUT_3D_SIZE {size}\n" + f"{row}\n" * size**3)
    return path


def lut(path, strength=1):
    return {"type": "lut", "file": str(path), "strength": strength}


def resident(process, field="VmRSS"):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) << 10


def last_color(application):
    """Green, and the sum of red and blue."""
    application.do("show 1")
    pixels = np.frombuffer(application.process.saved()[-1].read_bytes(), np.uint8).reshape(-1, 4).astype(int)
    return set(zip(pixels[:, 1].tolist(), (pixels[:, 0] + pixels[:, 2]).tolist(), strict=True))


def reads_and_uploads(process):
    return tuple(len(re.findall(rf"{verb} \S+\.cube", process.log)) for verb in ("reading", "uploading"))


@every_route
def test_a_lut_is_read_and_uploaded_once(rig, route):
    green = flat_cube(rig.folder / "green.cube", 9)
    red = flat_cube(rig.folder / "red.cube", 9, "1 0 0")
    (rig.folder / "link.cube").symlink_to(green)
    chain = [lut(red), lut(green, 0.9), lut(rig.folder / "link.cube", 0.5), lut(green, 0.2)]
    application = Driven(rig, filters=chain, env=DEBUG)
    for size in ("40x24", "30x20", "31x21"):
        application.do(f"resize {size}")
        assert last_color(application) == {(245, 10)}
    application.reload({"route": rig.route, "filters": [lut(red), lut(green, 0.2)]})
    assert last_color(application) == {(51, 204)}
    assert reads_and_uploads(application.process) == (2, 0 if route == "cpu" else 2)

    os.replace(flat_cube(rig.folder / "saved", 9, "0 0 0"), green)
    application.process.wait_until(lambda: last_color(application) == {(0, 204)})
    assert reads_and_uploads(application.finish()) == (3, 0 if route == "cpu" else 3)


@every_route
def test_a_lut_stays_on_the_device_between_swapchains(rig, route):
    path = rig.folder / "invert.cube"
    path.write_text("LUT_1D_SIZE 2\n1 1 1\n0 0 0\n")
    result = run_scenario(rig, "many_swapchains", 5, filters=[lut(path)], env=DEBUG)
    assert outcomes(result) == "F" * 5
    assert reads_and_uploads(result) == (1, 0 if route == "cpu" else 1)


def play_images(rig, count, size, config, how="inverted", **options):
    """Makes `count` images, and reads each back."""
    width, height = size
    lines = [f"buffer B {width * height * 4}"]
    for n in range(count):
        lines += [f"image I{n} {width}x{height}", "begin X", f"clear I{n} 1", f"download I{n} B", "submit X"]
        lines += ["wait", f"expect B 1 {how(n) if callable(how) else how}"]
    (rig.folder / "script.txt").write_text("\n".join(lines))
    peak = rig.folder / "peak"
    measured = (
        "import resource, subprocess, sys; status = subprocess.call(sys.argv[2:]);"
        "open(sys.argv[1], 'w').write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss));"
        "sys.exit(status)"
    )
    run = rig.run(
        [sys.executable, "-c", measured, peak, "play_script", "script.txt"], config=config, **options
    )
    return run, int(peak.read_text()) << 10


@offscreen_routes
def test_rules_and_images_share_a_lut(rig, route):
    path = rig.folder / "invert.cube"
    path.write_text("LUT_1D_SIZE 2\n1 1 1\n0 0 0\n")
    rules = [{"match": {"index": 0}, "filters": [lut(path)]}, {"match": {"width": 8}, "filters": [lut(path)]}]
    run, _ = play_images(rig, 6, (8, 8), {"offscreen": rules}, env=DEBUG)
    assert run.stats["frames_filtered"] == 6
    assert reads_and_uploads(run) == (1, 0 if route == "cpu" else 1)


@measures_memory
@pytest.mark.routes("cpu")
def test_a_small_image_is_cheap(rig, route):
    chain = [{"type": "gaussian", "sigma": 20}, {"type": "invert"}]
    config = {"offscreen": [{"match": {"width": 8}, "filters": chain}]}
    (_, few), (run, many) = (play_images(rig, count, (8, 8), config) for count in (10, 310))
    assert run.stats["frames_filtered"] == 310
    assert (many - few) / 300 < 50_000


@offscreen_routes
def test_the_limit_is_for_all_images_together(rig, route):
    # Three pictures of 1 MiB for each, and a little more.
    config = {
        "memory_limit_mib": 10,
        "offscreen": [{"match": {"width": 512}, "filters": [{"type": "invert"}]}],
    }
    run, _ = play_images(rig, 6, (512, 512), config, lambda n: "inverted" if n < 3 else "plain")
    (complaint,) = run.complaints
    assert re.search(f"config.json: the chain for a 512x512 image .* {LIMIT}", complaint)[1] == "10"
    assert run.stats["frames_filtered"] == 3


@every_route
@pytest.mark.parametrize(
    "chain",
    [[{"type": "temporal"}] * 6, [{"type": "bloom"}] * 2 + [{"type": "temporal"}] * 4],
    ids=["history", "pictures"],
)
def test_a_chain_past_the_limit_keeps_the_last_good_one(rig, route, chain):
    config = {"route": rig.route, "memory_limit_mib": 14} | sanitizers.DEADLINE
    application = Driven(rig, filters=[{"type": "invert"}], config=config)
    application.do("resize 512x512", "show 1")
    application.reload(config | {"filters": chain})
    application.do("show 1")
    application.reload(config | {"filters": chain, "memory_limit_mib": 30})
    application.do("show 1")
    result = application.finish()
    assert re.fullmatch("FF[^F]", outcomes(result))
    assert result.stats["frames_filtered"] == 3
    (complaint,) = result.complaints
    assert re.search(LIMIT, complaint)[1] == "14"


@every_route
def test_resizes_and_reloads_do_not_count_twice(rig, route):
    config = {"route": rig.route, "memory_limit_mib": 4, "filters": [{"type": "invert"}]}
    application = Driven(rig, filters=None, config=config)
    application.do("resize 512x512", "show 1", "resize 512x500", "show 1")
    application.reload(config | {"fuse": False})
    application.do("show 1", "resize 512x512", "show 1")
    result = application.finish()
    assert (outcomes(result), result.complaints) == ("FFFF", [])


@measures_memory
@pytest.mark.routes("cpu")
def test_the_default_limit_refuses_before_allocating(rig, route):
    taps = [{"type": "tap", "name": f"t{n}", "dtype": "float32", "buffers": 64} for n in range(9)]
    application = Driven(rig, filters=[{"type": "temporal"}] * 50 + taps)
    application.do("resize 1024x1024", "show 1")
    assert resident(application.process, "VmHWM") < 400 * MIB
    result = application.finish()
    assert outcomes(result) == "u"
    assert re.search(LIMIT, result.complaints[0])[1] == "8192"


def test_luts_are_refused_by_their_headers(rig):
    """Reading any of them would find that it is cut off."""
    rules = []
    for n in range(8):
        (rig.folder / f"{n}.cube").write_text("LUT_3D_SIZE 256\n0 0 0\n")
        rules.append({"match": {"index": n}, "filters": [lut(f"{n}.cube")]})
    (rig.folder / "config.json").write_text(json.dumps({"offscreen": rules}))
    said = rig.cupost("check", "config.json", status=1).stderr
    assert re.search(
        f"config.json: the look-up tables and models would take 9216 MiB, more than the {LIMIT}", said
    )
    assert "cut off" not in said


def test_a_broken_lut_is_read_once(rig):
    (rig.folder / "short.cube").write_text("LUT_3D_SIZE 2\n0 0 0\n")
    result = run_scenario(
        rig, "plain", filters=[lut(rig.folder / "short.cube", n / 4) for n in range(4)], env=DEBUG
    )
    assert (outcomes(result), reads_and_uploads(result)) == ("uuuuu", (1, 0))


@measures_memory
@pytest.mark.routes("cpu")
def test_memory_is_given_back_after_a_refusal_and_with_the_last_user(rig, route):
    luts = [lut(flat_cube(rig.folder / f"{n}.cube", 65), 0.5) for n in range(16)]
    config = {"route": rig.route, "filters": [{"type": "invert"}]}
    application = Driven(rig, filters=None, config=config)
    process = application.process
    application.do("resize 40x24", "show 1")
    before = resident(process)
    application.reload(config | {"filters": [*luts, lut(rig.folder / "absent.cube")]})
    assert resident(process, "VmHWM") > before + 50 * MIB
    assert resident(process) < before + 16 * MIB
    application.reload(config | {"filters": luts})
    assert last_color(application) == {(255, 0)}
    application.reload(config)
    application.do("show 1")
    process.wait_until(lambda: resident(process) < before + 24 * MIB)


@cuda_routes
@pytest.mark.alone
def test_a_lut_leaves_the_gpu_with_its_last_user(rig, route):
    config = {"route": rig.route, "filters": [{"type": "invert"}]}
    application = Driven(rig, "cuda", filters=None, config=config)
    application.do("resize 40x24", "show 1", "resources")
    application.reload(config | {"filters": [lut(flat_cube(rig.folder / "green.cube", 100))]})
    assert last_color(application) == {(255, 0)}
    application.reload(config)
    application.do("show 1", "resources")
    assert growth(application.finish())["free_gpu_memory"] > -4 * MIB
