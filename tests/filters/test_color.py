"""Filters that map each pixel by itself, against their formulas, FFmpeg and colorspacious."""

import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from formulas import (
    BT709_LUMA,
    BT2020_LUMA,
    HDR10_WHITE,
    assert_within_a_level,
    decoded,
    encoded,
    levels_off,
    luma,
    nits_of,
    pq_of,
    short_form,
)

from rig import host, noise
from rig.engine import Refused

TEN_BITS = "A2B10G10R10_UNORM_PACK32"


def with_toe(c, contrast, toe):
    t = 0.5 + (toe - 0.5) / contrast
    low = np.minimum(abs(c), t)
    return np.sign(c) * (
        toe**2 * low / (contrast * t**2 - (contrast - 1) * low / 2) + contrast * (abs(c) - low)
    )


def graded(
    light,
    weights=BT709_LUMA,
    exposure=0,
    contrast=1,
    toe=0,
    saturation=1,
    vibrance=0,
    gamma=1,
    temperature=0,
    tint=0,
):
    balance = 2.0 ** (np.array([temperature, -tint, -temperature]) / 2)
    c = encoded(light * 2.0**exposure * balance / (balance @ weights))
    c = with_toe(c, contrast, toe) if toe and contrast > 1 else 0.5 + contrast * (c - 0.5)
    c = luma(c, weights) + saturation * (c - luma(c, weights))
    c = c + vibrance * np.clip(1 - np.ptp(c, axis=-1)[..., None], 0, 1) * (c - luma(c, weights))
    return np.sign(c) * np.abs(c) ** (1 / gamma)


EVERYTHING = {
    "exposure": 0.4,
    "contrast": 1.2,
    "saturation": 0.8,
    "vibrance": 0.5,
    "gamma": 1.2,
    "temperature": 0.3,
    "tint": -0.2,
}
GRADES = [
    *({name: value} for name, value in EVERYTHING.items()),
    *({"exposure": stops} for stops in (-3, -1, 1, 1.5, 4)),
    {"exposure": 0.3, "contrast": 1.1, "saturation": 1.2},
    {"exposure": -0.7, "contrast": 0.6, "saturation": 3, "temperature": -1},
    EVERYTHING,
    EVERYTHING | {"toe": 0.3},
    {"exposure": 0.3, "contrast": 1.1, "toe": 0.5},
    {"contrast": 4, "toe": 0.01},
    {"contrast": 0.7, "toe": 0.3},
]


@pytest.mark.parametrize("values", GRADES, ids=lambda values: short_form("grade", **values))
def test_grade(engine, picture, values):
    assert_within_a_level(
        engine(short_form("grade", **values), picture), graded(decoded(picture / 255), **values)
    )


def test_grade_takes_no_shortcut_at_16_bits(engine):
    picture = noise(64, 64, "R16G16B16A16_UNORM")[..., :3]
    exact = graded(decoded(picture / 65535), exposure=0.8, contrast=1.1)
    assert_within_a_level(engine("grade:exposure=0.8:contrast=1.1", picture), exact, 65535)


def test_grade_on_hdr10(engine):
    picture = noise(64, 64, TEN_BITS)[..., :3]
    exact = decoded(graded(nits_of(picture / 1023) / HDR10_WHITE, BT2020_LUMA, exposure=-1, saturation=0.7))
    result = engine("grade:exposure=-1:saturation=0.7", picture, TEN_BITS, "hdr10")
    assert_within_a_level(result, pq_of(exact * HDR10_WHITE), 1023)


@pytest.mark.parametrize("values", [EVERYTHING, EVERYTHING | {"toe": 0.3}], ids=["straight", "toe"])
def test_grade_on_scrgb(engine, values):
    picture = np.random.default_rng(0).uniform(-0.5, 12, (32, 32, 3)).astype(np.float32)
    result = engine(short_form("grade", **values), picture, color_space="scrgb")
    np.testing.assert_allclose(result, decoded(graded(picture.astype(float), **values)), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("contrast, toe", [(1.1, 0.3), (2, 0.1), (4, 0.5)])
def test_a_toe_rises_smoothly_from_black_and_changes_nothing_above_it(engine, contrast, toe):
    ramp = np.linspace(0, 1, 4001, dtype=np.float32)[None, :, None].repeat(3, axis=-1)
    straight, bent = (engine(f"grade:contrast={contrast}:toe={value}", ramp)[0, :, 0] for value in (0, toe))
    slopes = np.diff(bent) * 4000
    assert bent[0] == 0 < slopes.min()
    assert abs(np.diff(slopes)).max() < 0.01 * contrast
    np.testing.assert_allclose(bent[straight >= toe], straight[straight >= toe], atol=1e-6)


def the_readmes_chain():
    config = json.loads(re.search(r"```json(.*?)```", (host.ROOT / "README.md").read_text(), re.DOTALL)[1])
    return ",".join(short_form(filter.pop("type"), **filter) for filter in config["filters"])


@pytest.mark.parametrize(
    "chain", ["cinematic", "vivid", the_readmes_chain()], ids=["cinematic", "vivid", "readme"]
)
def test_the_ready_looks_keep_shadows(engine, chain):
    for level in (0, 2, 4, 8, 13):
        result = engine(chain, np.full((36, 64, 3), level, np.uint8))
        assert (result.max(axis=-1) > 0).mean() == (level > 0), level
        assert 0.5 * level <= result[14:22, 28:36].mean() <= level


def test_invert(engine, picture):
    assert (engine("invert", picture) == 255 - picture).all()


@pytest.mark.parametrize("strength", [1, 0.4])
def test_grayscale(engine, picture, strength):
    exact = (1 - strength) * picture / 255 + strength * luma(picture / 255)
    assert_within_a_level(engine(f"grayscale:strength={strength}", picture), exact)


def test_vignette(engine, picture):
    height, width, _ = picture.shape
    v, u = np.meshgrid((np.arange(height) + 0.5) / height, (np.arange(width) + 0.5) / width, indexing="ij")
    t = np.clip((np.sqrt(2 * ((u - 0.5) ** 2 + (v - 0.5) ** 2)) - 0.3) / 0.5, 0, 1)[..., None]
    exact = picture / 255 * (1 - 0.8 * t * t * (3 - 2 * t))
    assert_within_a_level(engine("vignette:strength=0.8:radius=0.3:softness=0.5", picture), exact)


KINDS = {"protanopia": "protanomaly", "deuteranopia": "deuteranomaly", "tritanopia": "tritanomaly"}


def simulated(light, kind, severity):
    convert = pytest.importorskip("colorspacious").cspace_convert
    return convert(
        light,
        {"name": "sRGB1-linear+CVD", "cvd_type": KINDS[kind], "severity": 100 * severity},
        "sRGB1-linear",
    )


@pytest.mark.parametrize("kind", KINDS)
def test_colorblind_simulation(cpu, picture, kind):
    for severity in [0.03, 0.15, 0.27, 0.35, 0.48, 0.55, 0.61, 0.75, 0.85, 0.99, 1]:
        result = cpu(f"colorblind:mode=simulate:kind={kind}:severity={severity}", picture)
        assert_within_a_level(result, encoded(simulated(decoded(picture / 255), kind, severity)))


@pytest.mark.parametrize("kind", KINDS)
def test_colorblind_correction(cpu, picture, kind):
    light = decoded(picture / 255)
    red, green, blue = np.moveaxis(light - simulated(light, kind, 0.8), -1, 0)
    added = (
        [red + 0.7 * blue, green + 0.7 * blue, 0 * blue]
        if kind == "tritanopia"
        else [0 * red, 0.7 * red + green, 0.7 * red + blue]
    )
    assert_within_a_level(
        cpu(f"colorblind:kind={kind}:severity=0.8", picture), encoded(light + np.stack(added, -1))
    )


@pytest.mark.parametrize("kind", KINDS)
def test_correction_parts_the_colours_that_the_viewer_confuses(cpu, kind):
    lost = np.linalg.svd(simulated(np.eye(3), kind, 1).T)[2][-1]
    pair = encoded(0.3 + np.array([[lost, -lost]]) * 0.15).astype(np.float32)
    view = f"colorblind:mode=simulate:kind={kind}"
    plain, helped = (
        np.linalg.norm(np.diff(cpu(chain, pair)[0], axis=0))
        for chain in (view, f"colorblind:kind={kind},{view}")
    )
    assert helped > 2 * plain


def test_colorblind_on_hdr10_works_in_bt709_primaries(cpu):
    def to_xyz(primaries):
        columns = np.array([[x / y, 1, (1 - x - y) / y] for x, y in [*primaries, (0.3127, 0.3290)]]).T
        return columns[:, :3] * np.linalg.solve(columns[:, :3], columns[:, 3])

    narrow = np.linalg.solve(
        to_xyz([(0.64, 0.33), (0.3, 0.6), (0.15, 0.06)]),
        to_xyz([(0.708, 0.292), (0.17, 0.797), (0.131, 0.046)]),
    )
    picture = noise(64, 64, TEN_BITS)[..., :3] // 3 + 400
    exact = simulated(nits_of(picture / 1023) @ narrow.T, "deuteranopia", 1) @ np.linalg.inv(narrow).T
    assert_within_a_level(cpu("colorblind:mode=simulate", picture, TEN_BITS, "hdr10"), pq_of(exact), 1023)


@pytest.mark.parametrize("curve", ["reinhard", "hable"])
def test_tonemap_against_ffmpeg(cpu, picture, curve):
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    light = (decoded(picture / 255) * 8).astype(np.float32)
    height, width, _ = light.shape
    raw = ["-f", "rawvideo", "-pix_fmt", "gbrpf32le"]
    command = [
        "ffmpeg",
        "-v",
        "error",
        *raw,
        "-s",
        f"{width}x{height}",
        "-i",
        "-",
        "-vf",
        f"tonemap={curve}:desat=0:peak=8",
        *raw,
        "-",
    ]
    planes = subprocess.check_output(command, input=np.moveaxis(light, -1, 0)[[1, 2, 0]].tobytes())
    exact = np.moveaxis(np.frombuffer(planes, np.float32).reshape(3, height, width)[[2, 0, 1]], 0, -1)

    chain = f"tonemap:curve={curve}:source_peak=640:target_peak=80"
    np.testing.assert_allclose(cpu(chain, light, color_space="scrgb"), exact, rtol=1e-3, atol=1e-6)
    assert_within_a_level(cpu(f"grade:exposure=3,{chain}", picture), encoded(exact))


@pytest.mark.parametrize("source, target", [(1000, 203), (10000, 100), (4000, 1000)])
def test_tonemap_against_bt2390(engine, picture, source, target):
    stored = np.round(picture / 255 * 1023).astype(np.uint16)
    brightest = np.maximum(stored.max(axis=-1, keepdims=True) / 1023, 1e-4)
    e1, top = np.minimum(brightest / pq_of(source), 1), pq_of(target) / pq_of(source)
    knee = 1.5 * top - 0.5
    t = (e1 - knee) / (1 - knee)
    spline = (
        (2 * t**3 - 3 * t**2 + 1) * knee + (t**3 - 2 * t**2 + t) * (1 - knee) + (-2 * t**3 + 3 * t**2) * top
    )
    exact = (
        nits_of(stored / 1023) * nits_of(np.where(e1 < knee, e1, spline) * pq_of(source)) / nits_of(brightest)
    )

    result = engine(f"tonemap:source_peak={source}:target_peak={target}", stored, TEN_BITS, "hdr10")
    assert_within_a_level(result, pq_of(exact), 1023)
    assert levels_off(result.max(), pq_of(np.float64(target)), 1023) <= 1


@pytest.mark.parametrize(
    "values",
    [
        {},
        {"black": [0, 10, 40], "white": 200, "gamma": [1, 0.5, 10]},
        {"black": 127, "white": 128},
        {"black": 0, "white": 255, "output_black": 240, "output_white": [10, 20, 30]},
    ],
)
def test_levels(engine, picture, values):
    given = {"black": 16, "white": 235, "gamma": 1, "output_black": 0, "output_white": 255} | values
    black, white, gamma, low, high = (np.float64(value) for value in given.values())
    share = np.clip((picture - black) / (white - black), 0, 1) ** (1 / gamma)
    assert_within_a_level(engine(with_triples("levels", values), picture), (low + share * (high - low)) / 255)


def with_triples(name, values):
    return short_form(name, **{key: " ".join(map(str, np.ravel(value))) for key, value in values.items()})


def test_levels_refuses_a_white_below_black(cpu, picture):
    with pytest.raises(Refused, match='"white" must lie above "black"'):
        cpu("levels:black=200:white=100", picture)


@pytest.mark.parametrize("lift, gamma, gain", [([0.6, 1, 1.3], [2, 1, 0.7], [1, 1.4, 0.5]), (2, 1, 0.5)])
def test_lift_gamma_gain(engine, picture, lift, gamma, gain):
    chain = with_triples("lift_gamma_gain", {"lift": lift, "gamma": gamma, "gain": gain})
    lift, gamma, gain = map(np.float64, (lift, gamma, gain))
    lifted = np.clip(picture / 255 * (1.5 - lift / 2) + lift / 2 - 0.5, 0, 1)
    assert_within_a_level(engine(chain, picture), (lifted * gain) ** (1 / gamma))


SHAPES = {
    "smoothstep": lambda x: 3 * x**2 - 2 * x**3,
    "smootherstep": lambda x: 10 * x**3 - 15 * x**4 + 6 * x**5,
    "sine": lambda x: np.sin(np.pi * x / 2) ** 2,
    "parabola": lambda x: np.where(x < 0.5, 2 * x**2, 1 - 2 * (1 - x) ** 2),
    "hyperbola": lambda x: 0.5 + (x - 0.5) / (0.5 + abs(x - 0.5)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_curves(engine, picture, shape):
    color, curve = picture / 255, SHAPES[shape]
    gray = luma(color)
    for mode, contrast, curved in [
        ("luma", 0.65, curve(gray) + color - gray),
        ("channels", -1, curve(color)),
        ("chroma", 0.4, gray + 2 * curve((color - gray) / 2 + 0.5) - 1),
    ]:
        result = engine(f"curves:shape={shape}:mode={mode}:contrast={contrast}", picture)
        assert_within_a_level(result, color + contrast * (curved - color))


@pytest.mark.parametrize("chain", ["levels", "lift_gamma_gain:gamma=1.3", "curves"])
def test_a_tone_curve_keeps_hdr_highlights(cpu, chain):
    bright = np.full((2, 2, 4), 9, np.float32)
    assert np.allclose(cpu(chain, bright, "R32G32B32A32_SFLOAT", "scrgb"), bright, 1e-3)
