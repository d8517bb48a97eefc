"""`upscale` and `antialias`: that they run the weights in the tree, and that those do their job."""

import numpy as np
import pytest
from networks import assert_matches, onnx, run_reference

from rig import difference, host, read_png


@pytest.mark.parametrize("name", ["upscale", "antialias"])
def test_against_onnxruntime(engine, name):
    picture = read_png(host.ROOT / "docs/filters/coffee.png")[..., [1, 1, 1]]
    model = onnx.load(host.ROOT / f"cuda/filters/network/weights/{name}.onnx")
    assert_matches(engine(name, picture), run_reference(model, picture))


def wheel(size, samples):
    """Spokes and rings, with samples x samples points in each pixel."""
    y, x = (np.indices((size * samples,) * 2) + 0.5) / (size * samples) - 0.487
    is_lit = (np.sin(9 * np.arctan2(y, x)) > 0) ^ (np.sin(30 * np.hypot(y, x)) > 0)
    covered = is_lit.reshape(size, samples, size, samples).mean((1, 3))
    return np.dstack([np.rint(40 + 170 * covered)] * 3).astype(np.uint8)


def psnr(picture, truth):
    return -10 * np.log10(np.mean((picture / 255 - truth / 255) ** 2))


@pytest.mark.parametrize("samples", [1, 8], ids=["aliased", "anti-aliased"])
@pytest.mark.parametrize("scale", [1.5, 2, 3, 4])
def test_upscale_comes_nearer_to_the_scene_than_resize(engine, samples, scale):
    picture, truth = wheel(96, samples), wheel(round(96 * scale), 8)
    peers = [
        psnr(engine(f"resize:scale={scale}:method={method}", picture), truth)
        for method in ("bilinear", "lanczos")
    ]
    assert psnr(engine(f"upscale:scale={scale}", picture), truth) > max(peers) + 1


def test_antialias_comes_nearer_to_the_scene(engine):
    picture, truth = wheel(96, 1), wheel(96, 8)
    assert psnr(engine("antialias", picture), truth) > psnr(picture, truth) + 2


@pytest.mark.parametrize("name", ["upscale", "antialias"])
def test_a_flat_colour_stays_as_it_is(engine, name):
    for color in [(0, 0, 0), (255, 255, 255), (128, 128, 128), (250, 10, 90)]:
        result = engine(name, np.full((30, 70, 3), color, np.uint8))
        assert difference(result, np.broadcast_to(color, result.shape)) <= 1
        assert (result[8:-8, 8:-8] == color).all()
