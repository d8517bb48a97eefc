"""Whatever an application does with its swapchain's images, it gets right pixels."""

import numpy as np
import pytest

from rig import FORMATS, difference, inverted, noise
from rig.scenarios import assert_all_filtered, every_route, outcomes, run_scenario

pytestmark = every_route


@pytest.mark.parametrize(
    "scenario",
    [
        "imageless_framebuffer unorm",
        "imageless_framebuffer srgb",
        "mutable_format srgb_view",
        "mutable_format unorm_view",
        "bind_to_swapchain",
        "present_again",
    ],
)
def test_unusual_use(rig, route, scenario):
    assert_all_filtered(run_scenario(rig, *scenario.split()))


@pytest.mark.parametrize("format", FORMATS)
def test_each_format(rig, route, format):
    pictures = [noise(33, 17, format, seed) for seed in range(4)]
    result = rig.present(pictures, format, filters="invert", validate=True)
    assert np.array_equal(result.frames, [inverted(picture, format) for picture in pictures]), repr(result)


@pytest.mark.parametrize("format", ["B8G8R8A8_SRGB", "A2R10G10B10_UNORM_PACK32", "R16G16B16A16_SFLOAT"])
def test_a_display_without_storage_use(rig, route, format):
    picture = noise(33, 17, format)
    result = rig.present(picture, format, filters="invert", device="no_storage", validate=True)
    assert np.array_equal(result.frame, inverted(picture, format))


@pytest.mark.parametrize(
    "format", ["R8G8B8A8_UNORM", "B8G8R8A8_UNORM", "A2B10G10R10_UNORM_PACK32", "A2R10G10B10_UNORM_PACK32"]
)
def test_red_is_red_in_either_channel_order(rig, route, format):
    white = FORMATS[format].white
    picture = np.zeros((1, 3, 4), FORMATS[format].dtype)
    picture[0, :, :3] = np.eye(3) * white
    gray = rig.present(picture, format, filters="grayscale").frame[0, :, 0]
    assert 0 < gray[2] < gray[0] < gray[1] < white


def test_scrgb_is_not_clipped(rig, route):
    picture = np.array([[[-0.5, 4, 0.25, 1]]], np.float16)
    result = rig.present(picture, "R16G16B16A16_SFLOAT", "scrgb", filters="invert")
    assert result.frame.tolist() == [[[1.5, -3, 0.75, 1]]]


@pytest.mark.parametrize("size", [(1, 1), (33, 17), (1366, 768)], ids=str)
def test_awkward_sizes(rig, route, size):
    picture = noise(*size)
    assert np.array_equal(rig.present(picture, filters="invert", validate=True).frame, inverted(picture))
    if route != "cpu":
        on_cpu, here = (rig.present(picture, filters="cas", route=name).frame for name in ("cpu", rig.route))
        assert difference(on_cpu, here) <= 1


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_chain_changes_no_byte(rig, route, format):
    picture = noise(33, 17, format)
    result = rig.present(picture, format, filters=[], validate=True)
    assert np.array_equal(result.frame, picture)
    assert (result.stats["frames_filtered"], result.stats["frames_passed"]) == (0, 1)


def test_a_layered_swapchain_passes_through(rig, route):
    result = run_scenario(rig, "layered_swapchain")
    assert outcomes(result) == "uuu"
    assert len(result.complaints) == 1


@pytest.mark.parametrize(
    "format, color_space, pixel_bytes",
    [("R5G6B5_UNORM_PACK16", "srgb", 2), ("B8G8R8A8_UNORM", "display_p3", 4)],
)
def test_an_unknown_format_or_color_space_passes_through(rig, route, format, color_space, pixel_bytes):
    picture = np.random.default_rng(0).bytes(8 * 8 * pixel_bytes)
    (rig.folder / "picture").write_bytes(picture)
    command = ["present_frames", "picture", "8x8", format, color_space, 3]
    result = rig.run(command, filters="invert", headless=True, save="all", raw=True, validate=True)
    assert [path.read_bytes() for path in result.saved()] == [picture] * 3
    (complaint,) = result.complaints
    assert ("format R5G6B5_UNORM_PACK16" if pixel_bytes == 2 else "space DISPLAY_P3_NONLINEAR") in complaint
