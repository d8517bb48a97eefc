"""NaN, infinity and huge values in float images, as renderers leave them after a division by zero."""

import numpy as np
import pytest
from chains import FLOAT_FORMATS, SAMPLES, random_chain, stored

from rig import FORMATS, noise

HALVES, FLOATS = FLOAT_FORMATS
BRIGHTEST = 65504
#: Each with what it counts as.
WILD = {
    HALVES: [(np.inf, BRIGHTEST), (-np.inf, 0), (np.nan, 0), (-np.nan, 0)],
    FLOATS: [
        (np.inf, BRIGHTEST),
        (-np.inf, 0),
        (np.nan, 0),
        (3e38, BRIGHTEST),
        (-3e38, 0),
        (2e15, BRIGHTEST),
    ],
}
float_images = pytest.mark.parametrize("format", FLOAT_FORMATS, ids=["halves", "floats"])
color_spaces = pytest.mark.parametrize("color_space", ["scrgb", "srgb"])


def speckled(format, values):
    """Three frames. The first two hold each value as a pixel, as one channel and on the edge."""
    frames = stored(np.array([noise(131, 37, seed=seed)[..., :3] for seed in range(3)]), format)
    for i, value in enumerate(values):
        frames[:2, 18, 10 + 21 * i, :3] = frames[:2, 5, 3 + 21 * i, i % 3] = frames[:2, -1, 26 * i, :3] = (
            value
        )
    return frames


@float_images
@color_spaces
def test_a_wild_value_is_filtered_as_its_substitute_is(engine, luts, format, color_space):
    wild, substitutes = (speckled(format, values) for values in zip(*WILD[format], strict=True))
    for chain in [*SAMPLES, "cinematic", "wide_camera", "unsharp:sigma=9", *map(random_chain, range(20))]:
        # A chain that is skipped whole would hand the values on.
        chain = chain.format(luts=luts).replace(".cube", ".cube:hdr=true")
        result = engine(chain, wild, format, color_space)
        assert np.isfinite(result).all(), chain
        assert (result == engine(chain, substitutes, format, color_space)).all(), chain


@color_spaces
@pytest.mark.parametrize("fuse", [True, False])
def test_no_filter_overflows_on_finite_values(engine, luts, color_space, fuse):
    frames = speckled(FLOATS, [1e15, -1e15, 1e12, -1e9, 1e6, BRIGHTEST])
    for sample in SAMPLES:
        for chain in (sample, f"grade:exposure=10:gamma=0.1,{sample},bloom"):
            result = engine(chain.format(luts=luts), frames, FLOATS, color_space, fuse=fuse)
            assert np.isfinite(result).all(), chain


def test_large_values_are_kept(engine):
    picture = np.full((9, 9, 3), [1e14, -1e14, 1e6], np.float32)
    np.testing.assert_allclose(engine("gaussian", picture), picture, rtol=1e-5)


def test_a_wild_alpha_is_kept(engine):
    picture = np.full((9, 9, 4), 0.5, np.float32)
    picture[4, 3:6, 3] = [np.nan, np.inf, -3e38]
    np.testing.assert_array_equal(engine("gaussian,lens:k1=0.1", picture)[..., 3], picture[..., 3])


@pytest.mark.parametrize("value", [np.inf, -np.inf, np.nan])
def test_a_wild_pixel_on_a_swapchain_leaves_no_square(rig, route, value):
    picture = np.full((61, 97, 4), 0.25, FORMATS[HALVES].dtype)
    picture[30, 48, :3] = value
    frame = rig.present(picture, HALVES, "scrgb", filters="gaussian,bloom").frame[..., :3]
    assert frame.min() > 0.23
    assert frame[6, 24].max() < 0.3, "a corner of the blur's square"
    assert (frame[30, 58] > 10).all() == (value > 0)
