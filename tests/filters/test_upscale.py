"""upscale's sizes, and its methods easu and lanczos."""

import numpy as np
import pytest
from chains import IMAGE_KINDS, levels_apart, stored

from rig import difference, noise, read_png, write_png
from rig.engine import Refused
from rig.scenarios import every_route

FLOATS = "R32G32B32A32_SFLOAT"
METHODS = ["easu", "lanczos"]


def easu(picture, width, height):
    """FSR 1's formulas in float64, on whole maps: the edge is found at the old size, then interpolated."""
    padded = np.pad(picture.astype(float), [(3, 3), (3, 3), (0, 0)], mode="edge")
    luma = padded @ [0.5, 1, 0.5]
    maps = []
    for axis in (1, 0):
        ahead, behind = np.roll(luma, -1, axis) - luma, luma - np.roll(luma, 1, axis)
        largest = np.maximum(np.maximum(abs(ahead), abs(behind)), 2**-16)
        maps += [ahead + behind, np.minimum(abs(ahead + behind) / largest, 1) ** 2]
    y, x = np.meshgrid(
        *(
            (2 * np.arange(new) + 1) * old / (2 * new) + 2.5
            for old, new in zip(picture.shape[:2], (height, width), strict=True)
        ),
        indexing="ij",
    )
    top, left = y.astype(int), x.astype(int)
    middle = [(top + row, left + column) for row in (0, 1) for column in (0, 1)]
    slope_x, steady_x, slope_y, steady_y = (
        sum(values[at] * (1 - abs(y - at[0])) * (1 - abs(x - at[1])) for at in middle) for values in maps
    )
    gradient = slope_x + 1j * slope_y
    normal = np.where(abs(gradient) ** 2 < 2**-15, 1, np.exp(1j * np.angle(gradient)))
    length = ((steady_x + steady_y) / 2) ** 2
    stretch = 1 / np.maximum(abs(normal.real), abs(normal.imag))
    lobe = 1 / 2 + (1 / 4 - 0.04 - 1 / 2) * length

    total = weights = 0
    for row, column in np.ndindex(4, 4):
        if row in (0, 3) and column in (0, 3):
            continue
        at = top + row - 1, left + column - 1
        turned = (at[1] - x + 1j * (at[0] - y)) / normal
        squared = (turned.real * (1 + (stretch - 1) * length)) ** 2 + (turned.imag * (1 - length / 2)) ** 2
        squared = np.minimum(squared, 1 / lobe)
        weight = (25 / 16 * (2 / 5 * squared - 1) ** 2 - (25 / 16 - 1)) * (lobe * squared - 1) ** 2
        total, weights = total + padded[at] * weight[..., None], weights + weight[..., None]
    nearest = np.array([padded[at] for at in middle])
    return np.clip(total / weights, nearest.min(0), nearest.max(0))


@pytest.mark.parametrize("scale", [1.3, 2, 4])
def test_easu_against_the_formulas(engine, picture, scale):
    picture = picture[20:91, 100:203]
    result = engine(f"upscale:method=easu:scale={scale}", picture)
    assert result.shape == (round(71 * scale), round(103 * scale), 3)
    apart = abs(result - 255 * easu(picture / 255, *result.shape[1::-1]))
    # The direction of an edge jumps where its gradient falls below the threshold.
    assert (apart > 0.6).mean() < 1e-4


def test_easu_draws_a_slanted_edge_better_than_lanczos_and_without_ringing(cpu):
    def slanted(size):
        y, x = (np.indices((512, 512)) + 0.5) / 512
        covered = (y > 0.2 + 0.6 * x).reshape(size, 512 // size, size, -1).mean((1, 3))
        return np.dstack([0.2 + 0.6 * covered] * 3).astype(np.float32)

    results = {method: cpu(f"upscale:method={method}", slanted(32)) for method in METHODS}
    errors = {method: ((result - slanted(64)) ** 2).mean() for method, result in results.items()}
    assert errors["easu"] < 0.8 * errors["lanczos"]
    assert results["easu"].max() <= 0.8001 < 0.81 < results["lanczos"].max()


@pytest.mark.parametrize("scale", [1.5, 3])
def test_lanczos_against_opencv(engine, scale):
    cv2 = pytest.importorskip("cv2")
    floats = (noise(64, 38) / 255).astype(np.float32)
    expected = cv2.resize(floats, None, fx=scale, fy=scale, interpolation=cv2.INTER_LANCZOS4)
    np.testing.assert_allclose(engine(f"upscale:method=lanczos:scale={scale}", floats), expected, atol=1e-4)


def test_easu_scales_alpha_bilinearly(engine):
    picture = noise(33, 17)
    alpha = engine("upscale:method=easu:scale=3", picture)[..., 3]
    assert difference(alpha, engine("resize:scale=3", picture)[..., 3]) <= 1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("format, color_space", IMAGE_KINDS)
def test_a_flat_picture_stays_flat(engine, method, format, color_space):
    for size in [(1, 1), (3, 5)]:
        picture = stored(np.full((*size, 3), [250, 10, 128]), format, color_space)
        result = engine(f"upscale:method={method}:scale=2.6", picture, format, color_space)
        assert levels_apart(result, picture[0, 0], format).max() < 0.5


@pytest.mark.gpu
def test_easu_on_the_gpu_in_every_format(gpu, cpu, photograph):
    for format, color_space in IMAGE_KINDS:
        picture = stored(photograph[40:111, 80:211], format, color_space)
        results = (run("upscale:method=easu:scale=1.7", picture, format, color_space) for run in (gpu, cpu))
        assert (levels_apart(*results, format) > 1).mean() < 1e-3, (format, color_space)


@pytest.mark.parametrize("method", [*METHODS, "network"])
@pytest.mark.parametrize(
    "values, size",
    [("", (200, 60)), (":scale=1", (100, 30)), (":scale=1.26", (126, 38)), (":scale=4", (400, 120))],
)
def test_the_size_without_a_screen(cpu, method, values, size):
    assert cpu(f"upscale:method={method}{values}", noise(100, 30)).shape[1::-1] == size
    assert cpu.skipped == []


@pytest.mark.parametrize(
    "chain, cause",
    [
        ("upscale:scale=0.5", "scale 0.5 would shrink the picture; give 1 to 4"),
        ("upscale:scale=4.1", "scale"),
        (
            "resize:width=5000:height=1,upscale:scale=4",
            "filter upscale: a 20000x. image is outside the limit",
        ),
    ],
)
def test_what_cannot_be_done_is_refused(cpu, chain, cause):
    with pytest.raises(Refused, match=cause):
        cpu(chain, noise(33, 17))


@every_route
def test_without_a_scale_it_fills_the_screen(rig, route, cpu, photograph):
    picture = stored(photograph[40:106, 80:212], "R8G8B8A8_UNORM")
    frame = rig.present(picture, filters="crop:width=44:height=22,upscale:method=easu").frame
    assert difference(frame, cpu("upscale:method=easu:scale=3", picture[:22, :44])) <= 1


def test_it_says_so_if_the_screen_is_filled_already(rig):
    picture = noise(33, 17)
    run = rig.present(picture, filters="upscale")
    assert difference(run.frame, picture) == 0
    assert "filter upscale is skipped: the picture fills the screen already" in run.log


def test_it_has_nothing_to_say_after_a_filter_that_filled_the_screen(rig):
    picture = noise(33, 17)
    chain = [{"type": "resize", "scale": 2, "method": "nearest"}, {"type": "upscale"}]
    run = rig.present(picture, config={"render_scale": 0.5, "filters": chain}, headless=(66, 34))
    assert run.saved()[-1].read_bytes() == picture.repeat(2, 0).repeat(2, 1).tobytes()
    assert run.complaints == []


def test_apply_doubles(rig, route, cpu, photograph):
    picture, chain = photograph[40:70, 80:120], "upscale:method=easu,crop:width=70"
    write_png(rig.folder / "in.png", picture)
    rig.cupost("apply", "--route", route, "-f", chain, "in.png", "out.png")
    assert difference(read_png(rig.folder / "out.png"), cpu(chain, picture)) <= 1
