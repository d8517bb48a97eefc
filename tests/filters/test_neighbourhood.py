"""Filters that look at other pixels, against OpenCV, vkBasalt and their formulas."""

import numpy as np
import pytest
from chains import stored
from formulas import assert_within_a_level, blurred, decoded, encoded, levels_off, luma, sampled, shifted

from rig import FORMATS, host

# Both sides of every radius at which other code takes over.
BLURS = [(0.6, 1), (1, 2), (1.2, 3), (2.5, 7), (3, 8), (3, 9), (9, 24), (9, 25), (30, 64)]


@pytest.fixture
def cv2():
    return pytest.importorskip("cv2")


def opencv_blur(cv2, picture, sigma, radius):
    return cv2.GaussianBlur(picture / 255, (2 * radius + 1,) * 2, sigma, borderType=cv2.BORDER_REPLICATE)


@pytest.mark.parametrize("sigma, radius", BLURS)
def test_gaussian(cpu, cv2, picture, sigma, radius):
    result = cpu(f"gaussian:sigma={sigma}:radius={radius}", picture)
    assert_within_a_level(result, opencv_blur(cv2, picture, sigma, radius))


@pytest.mark.parametrize("sigma, radius", [(0.5, 2), (2.1, 7), (40, 64)])
def test_the_radius_follows_from_sigma(engine, picture, sigma, radius):
    assert_within_a_level(engine(f"gaussian:sigma={sigma}", picture), blurred(picture / 255, sigma, radius))


@pytest.mark.parametrize("format", ["R8G8B8A8_UNORM", "A2B10G10R10_UNORM_PACK32", "R16G16B16A16_UNORM"])
@pytest.mark.parametrize("sigma, radius", BLURS)
def test_a_blur_in_each_precision(engine, picture, format, sigma, radius):
    white, source = FORMATS[format].white, stored(picture, format)
    result = engine(f"gaussian:sigma={sigma}:radius={radius}", source, format)
    assert abs(result[..., :3] - white * blurred(source[..., :3] / white, sigma, radius)).max() < 1


@pytest.mark.parametrize("format", ["R8G8B8A8_UNORM", "A2B10G10R10_UNORM_PACK32"])
@pytest.mark.parametrize("chain", ["gaussian:sigma=0.4:radius=5", "gaussian:sigma=20", "unsharp:amount=5"])
def test_a_flat_area_keeps_its_level(engine, format, chain):
    for level in range(1, 256, 9):
        source = stored(np.full((5, 9, 3), [level, level + 1, level + 2]), format)
        assert (engine(chain, source, format) == source).all()


@pytest.mark.parametrize("sigma, radius", BLURS)
def test_unsharp(cpu, cv2, picture, sigma, radius):
    exact = cv2.addWeighted(picture / 255, 2.5, opencv_blur(cv2, picture, sigma, radius), -1.5, 0)
    assert_within_a_level(cpu(f"unsharp:amount=1.5:sigma={sigma}:radius={radius}", picture), exact)


@pytest.mark.parametrize("sigma, color", [(0, False), (0, True), (1.5, False)])
def test_sobel(cpu, cv2, picture, sigma, color):
    source = opencv_blur(cv2, picture, sigma, 4) if sigma else picture / 255
    source = source if color else luma(source).repeat(3, axis=-1)
    gx, gy = (
        cv2.Sobel(source, cv2.CV_64F, *order, borderType=cv2.BORDER_REPLICATE) for order in [(1, 0), (0, 1)]
    )
    result = cpu(f"sobel:strength=1.3:sigma={sigma}:radius=4:color={str(color).lower()}", picture)
    assert_within_a_level(result, 1.3 * np.hypot(gx, gy) / 4)


@pytest.mark.parametrize("radius", [1, 2, 3, 8, 9, 13])
@pytest.mark.parametrize("sigma_color", [0.1, 0.6])
def test_bilateral(cpu, cv2, picture, radius, sigma_color):
    exact = cv2.bilateralFilter(
        picture, 2 * radius + 1, sigma_color * 255, 0.7 * radius, borderType=cv2.BORDER_REPLICATE
    )
    result = cpu(f"bilateral:radius={radius}:sigma_color={sigma_color}:sigma_space={0.7 * radius}", picture)
    assert_within_a_level(result, exact / 255)


@pytest.mark.parametrize("sigma, radius", [(0.6, 2), (4, 12), (20, 60)])
def test_bloom(engine, picture, sigma, radius):
    light = decoded(picture / 255)
    exact = encoded(light + 1.5 * blurred(np.maximum(light - 0.5, 0), sigma, radius))
    assert_within_a_level(engine(f"bloom:strength=1.5:threshold=0.5:sigma={sigma}", picture), exact)


@pytest.mark.parametrize("strength", [0.013, -0.1])
def test_chromatic_aberration(engine, picture, strength):
    y, x = np.indices(picture.shape[:2])
    planes = [
        sampled(picture[..., channel] / 255, x + (x - x.mean()) * growth, y + (y - y.mean()) * growth)
        for channel, growth in enumerate([-strength, 0, strength])
    ]
    assert_within_a_level(engine(f"chromatic_aberration:strength={strength}", picture), np.stack(planes, -1))


def through_vkbasalt(rig, picture, format, **settings):
    """vkBasalt's result, from the virtual display."""
    if not host.find_manifest("implicit_layer.d/vkBasalt.json"):
        pytest.skip("vkBasalt is not installed")
    config = rig.folder / "vkBasalt.conf"
    config.write_text("".join(f"{name} = {value}\n" for name, value in settings.items()))
    variables = {"ENABLE_VKBASALT": 1, "VKBASALT_CONFIG_FILE": config}
    result = rig.present(stored(picture, format), format, layer=False, env=variables).frame[..., :3]
    return result / FORMATS[format].white


@pytest.mark.parametrize("sharpness", [0, 0.4, 1])
def test_cas(cpu, rig, picture, sharpness):
    theirs = through_vkbasalt(rig, picture, "B8G8R8A8_UNORM", effects="cas", casSharpness=sharpness)
    assert_within_a_level(cpu(f"cas:sharpness={sharpness}", picture), theirs)


@pytest.mark.parametrize("sharpness", [0, 0.5, 1])
def test_dls(cpu, rig, picture, sharpness):
    theirs = through_vkbasalt(rig, picture, "B8G8R8A8_UNORM", effects="dls", dlsSharpness=sharpness)
    assert_within_a_level(cpu(f"dls:sharpness={sharpness}", picture), theirs)


def test_dls_spares_the_grain_that_it_is_told_to(cpu):
    """vkBasalt is no reference here, since it never passes this value to its shader."""
    grain = np.random.default_rng(0).integers(100, 105, (64, 64, 1), np.uint8).repeat(3, -1)
    assert np.array_equal(cpu("dls:denoise=1", grain), grain)
    assert cpu("dls:denoise=0", grain).std() > 2 * grain.std()


def polygons():
    """Edges at all angles, without antialiasing."""
    y, x = np.indices((128, 256))
    random = np.random.default_rng(1)
    picture = np.zeros((128, 256, 3), np.uint8)
    for sides in [3, 4, 4, 5, 40] * 8:
        column, row, radius = random.uniform([0, 0, 8], [256, 128, 45])
        angles = random.choice([0, np.pi / 4, *random.random(5) ** 2]) + 2 * np.pi * np.arange(sides) / sides
        reach = np.max([(x - column) * np.cos(a) + (y - row) * np.sin(a) for a in angles], 0)
        picture[reach < radius] = random.integers(256, size=3)
    return picture


@pytest.mark.parametrize("shows", ["polygons", "a photograph"])
@pytest.mark.parametrize("values", [("luma", 0.05, 32, 16, 25), ("color", 0.1, 4, 5, 80)])
def test_smaa(cpu, rig, photograph, shows, values):
    picture = polygons() if shows == "polygons" else np.ascontiguousarray(photograph[:128, :256])
    keys = ["EdgeDetection", "Threshold", "MaxSearchSteps", "MaxSearchStepsDiag", "CornerRounding"]
    settings = {f"smaa{key}": value for key, value in zip(keys, values, strict=True)}
    theirs = 255 * through_vkbasalt(rig, picture, "B8G8R8A8_UNORM", effects="smaa", **settings)
    chain = "smaa:edges={}:threshold={}:steps={}:diagonal_steps={}:corner_rounding={}".format(*values)
    changed, apart = ((abs(one - theirs) > 2.01).mean() for one in (picture, cpu(chain, picture)))
    assert changed > 0.02
    assert apart < 0.02 * changed


def test_rounding_does_not_decide_smaas_edges_on_even_slopes(cpu, photograph):
    slopes = cpu("bayer:demosaic=bilinear", np.float32(photograph / 255), color_space="srgb")
    nudged = slopes + np.random.default_rng(0).normal(0, 3e-7, slopes.shape).astype(np.float32)
    one, other = (cpu("smaa:edges=color", picture, color_space="srgb") for picture in (slopes, nudged))
    assert (abs(one - other) > 1 / 255).mean() < 0.001


def has_no_direction(picture):
    """FXAA's measures of a level and an upright edge are equal where the pixels bend like a chessboard."""
    green = decoded(picture[..., 1] / 255)
    across, down = (
        abs(shifted(green, dx, dy) + shifted(green, -dx, -dy) - 2 * green) for dx, dy in [(1, 0), (0, 1)]
    )
    level = shifted(down, -1, 0) + 2 * down + shifted(down, 1, 0)
    upright = shifted(across, 0, -1) + 2 * across + shifted(across, 0, 1)
    return abs(level - upright) < 1e-5


@pytest.mark.parametrize("subpixel, threshold, least", [(0.75, 0.125, 0.0312), (0.3, 0.25, 0.01)])
def test_fxaa(cpu, rig, picture, subpixel, threshold, least):
    settings = {
        "fxaaQualitySubpix": subpixel,
        "fxaaQualityEdgeThreshold": threshold,
        "fxaaQualityEdgeThresholdMin": least,
    }
    # Only at powers of two are vkBasalt's texture coordinates exact; otherwise whole rows differ.
    picture = picture[:128, :256]
    # Floats hold linear light, and spare the comparison lavapipe's approximate sRGB curve.
    light = 255 * decoded(picture / 255)
    theirs = encoded(through_vkbasalt(rig, light, "R32G32B32A32_SFLOAT", effects="fxaa", **settings))
    ours = cpu(f"fxaa:subpixel={subpixel}:edge_threshold={threshold}:edge_threshold_min={least}", picture)
    differs = (levels_off(ours, theirs) > 1).any(axis=-1)
    assert differs.mean() < 0.02
    assert (differs & ~has_no_direction(picture)).mean() < 0.0002
