"""The main job: an installed copy, enabled in each of its ways, filters unmodified vkcube."""

import shutil

import numpy as np
import pytest

from rig import PREFIX, difference, noise
from rig.host import DATA_DIRS
from rig.runner import LAYER, VALIDATION_LAYER
from rig.scenarios import Driven, every_route, outcomes, run_scenario, shown

#: vkcube clears to 0.2, which is stored as 51 or 124, by the format that it chose.
BACKGROUNDS = (51, 124)


def window_corner(rig, process):
    """The colour at the corner of vkcube's window, once it has drawn."""

    def corner():
        screen = rig.screen()
        rows, columns = np.nonzero(screen.any(axis=2))
        return len(rows) >= 500 * 400 and [int(value) for value in screen[rows[0] + 2, columns[0] + 2]]

    return process.wait_until(corner, "vkcube's first frame")


@pytest.mark.parametrize(
    "variables, filtered",
    [
        ({"VK_INSTANCE_LAYERS": LAYER}, True),
        ({"VK_LOADER_LAYERS_ENABLE": LAYER}, True),
        ({"CUPOST": 1}, True),
        ({"CUPOST": 1, "VK_INSTANCE_LAYERS": LAYER, "VK_LOADER_LAYERS_ENABLE": LAYER}, True),
        ({}, False),
        ({"CUPOST": 0}, False),
        ({"CUPOST_DISABLE": 1, "CUPOST": 1}, False),
        ({"CUPOST_DISABLE": 1, "VK_INSTANCE_LAYERS": LAYER}, False),
        ({"CUPOST_DISABLE": 1, "VK_LOADER_LAYERS_ENABLE": LAYER}, False),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, dict) else str(value),
)
def test_each_way_of_enabling(rig, variables, filtered):
    if not rig.on_lavapipe:
        pytest.skip("only lavapipe is sure to present to Xvfb")
    with rig.start(["vkcube"], filters="invert", x11=True, env={"CUPOST": None} | variables) as vkcube:
        red, green, blue = window_corner(rig, vkcube)
    assert red == green == blue
    assert (255 - red if filtered else red) in BACKGROUNDS


def test_a_moved_copy_inverts_vkcube_on_a_real_swapchain_and_validation_finds_nothing(rig):
    if not rig.on_lavapipe:
        pytest.skip("only lavapipe is sure to present to Xvfb")
    copy = shutil.copytree(PREFIX, rig.folder / "else where", ignore=shutil.ignore_patterns("libexec", "bin"))
    (rig.folder / "invert.json").write_text('{"filters": [{"type": "invert"}]}')
    variables = {
        "XDG_DATA_DIRS": f"{copy}/share:{DATA_DIRS}",
        "VK_INSTANCE_LAYERS": f"{LAYER}:{VALIDATION_LAYER}",
        "CUPOST_CONFIG": "invert.json",
    }

    def picture(**options):
        with rig.start(["vkcube"], layer=False, x11=True, validate=True, **options) as vkcube:
            window_corner(rig, vkcube)
            return rig.screen()[100:600, 100:600]

    plain, filtered = picture(), picture(env=variables)
    # The cube turns, so its pixels are compared by the colours that they can have: teal and grey.
    assert np.array_equal(255 - filtered[:20], plain[:20])
    assert (plain[..., 2].astype(int) - plain[..., 0] > 30).any()
    assert (filtered[..., 0].astype(int) - filtered[..., 2] > 30).any()
    assert not (filtered[..., 2].astype(int) - filtered[..., 0] > 30).any()

    settings = variables | {"VK_LOADER_DEBUG": "layer"}
    result = rig.run(["vkcube", "--c", 20], layer=False, x11=True, validate=True, env=settings)
    assert result.findings == set(), repr(result)
    order = result.stderr[result.stderr.rindex("vkCreateDevice layer callstack") :]
    assert order.index("else where") < order.index(VALIDATION_LAYER)


def test_validation_would_find_a_fault(rig):
    result = run_scenario(rig, "read_only_features", "features2", layer=False)
    assert "VUID-VkDeviceCreateInfo-pNext-pNext" in result.findings


@pytest.mark.routes("cpu", "simulated")
def test_resizing_a_real_window(rig, route):
    if not rig.on_lavapipe:
        pytest.skip("only lavapipe is sure to present to Xvfb")
    application = Driven(rig, "window", x11=True, headless=None, validate=True)
    for width, height in [(64, 48), (333, 211), (17, 400)]:
        application.do(f"resize {width}x{height}", "show 7")
        drawn = np.frombuffer(shown(application.process)[-1], np.uint8).reshape(height, width, 4)
        application.process.wait_until(
            lambda: np.array_equal(rig.screen()[:height, :width], 255 - drawn[..., 2::-1]),  # noqa: B023
            "the inverted picture",
        )
    assert application.finish().findings <= rig.false_findings


@every_route
def test_without_a_config_the_layer_is_idle(rig, route):
    application = Driven(rig, filters=None)
    application.do("resize 40x24", "show 3")
    with open(f"/proc/{application.process.pid}/maps") as maps:
        assert not rig.on_lavapipe or "libcuda" not in maps.read()
    result = application.finish()
    assert outcomes(result) == "uuu"
    (line,) = result.log.splitlines()
    assert "idle" in line


@every_route
def test_one_line_at_start_names_config_route_and_chain(rig, route):
    result = rig.present(noise(8, 8), count=5, filters=[{"type": "invert"}])
    (line,) = result.log.splitlines()
    for word in (str(result.folder / "config.json"), rig.route, "invert"):
        assert word in line
    assert result.stdout == ""


@every_route
def test_a_bad_config_leaves_the_application_running(rig, route):
    result = run_scenario(rig, "plain", filters=None, config='{\n"filters": [{"type": "invrt"}]}')
    assert outcomes(result) == "uuuuu"
    (complaint,) = result.complaints
    assert "config.json" in complaint
    assert "invrt" in complaint


@pytest.mark.routes("cpu", "simulated", "interop")
def test_auto_chooses_by_the_device(rig, route):
    result = rig.present(noise(8, 8), filters="invert", route="auto")
    assert result.stats["route"] == ("cpu" if rig.on_lavapipe and not rig.simulated else "interop")
    assert result.stats["frames_filtered"] == 1


@every_route
def test_vkcube_at_length_imports_once_and_matches_the_cpu_route(rig, route):
    size, frames = ((256, 144), 100) if rig.on_lavapipe else ((3840, 2160), 1000)

    def vkcube(count, **options):
        return rig.run(["vkcube", "--c", count], x11=True, headless=size, filters="cas,vignette", **options)

    long, short = vkcube(frames, save=9), vkcube(10, validate=True)
    assert (long.stats["route"], long.stats["frames_filtered"], long.stats["frames_passed"]) == (
        rig.route,
        frames,
        0,
    )
    assert long.stats["imports"] == short.stats["imports"]
    assert (long.stats["imports"] > 0) == (rig.route == "interop")
    assert short.findings <= rig.false_findings
    assert difference(long.frame, vkcube(10, save=9, route="cpu").frame) <= 1
    assert difference(long.frame, vkcube(10, save=9, layer=False).frame) > 10
