"""Chains to test with: one or more for each filter, and random ones."""

import numpy as np
from formulas import cube_text, look_table, short_form

from rig import FORMATS

# Between them they reach every stage. {luts} stands for the folder that write_luts filled.
SAMPLES = [
    "antialias",
    "auto_exposure:adaptation=0",
    "bayer:pattern=grbg",
    "bayer:pattern=gbrg:demosaic=malvar",
    "bilateral:radius=2:sigma_color=0.3",
    "bilateral:radius=4:sigma_color=0.3",
    "bilateral:radius=9:sigma_color=0.3:sigma_space=5",
    "bloom:sigma=3:threshold=0.3",
    "bloom:sigma=10:threshold=0.3",
    "cas",
    "chromatic_aberration:strength=0.02",
    "chromatic_aberration:strength=-0.06",
    "chromatic_aberration:strength=0.1",
    "colorblind",
    "curves",
    "curves:mode=chroma:shape=sine:contrast=-0.5",
    "deband:threshold=0.1:iterations=2",
    "deband:threshold=0.1",
    "dls:sharpness=0.8",
    "fixed_pattern_noise:prnu=0.1:dsnu=0.01:row=0.01",
    "fxaa",
    "gaussian:sigma=1:radius=2",
    "gaussian:sigma=2.5:radius=7",
    "gaussian:sigma=8",
    "gaussian:sigma=10",
    "grade:exposure=0.3:contrast=1.1:saturation=1.2",
    "grade:exposure=-2:vibrance=0.5:gamma=0.9:tint=0.2",
    "grade:contrast=1.3:toe=0.4:saturation=0.9",
    "grain:seed=3",
    "grayscale:strength=0.7",
    "invert",
    "lens:k1=-0.1:k2=0.02:p1=0.004:zoom=1.1:fx=200",
    "lens:k1=0.2:border=clamp",
    "lens:k1=-0.1:s1=0.01:s4=-0.005:tau_x=0.05:zoom=auto:centered=true",
    "levels:black=20:gamma=1.2:output_white=240",
    "lift_gamma_gain:lift=1.1:gamma=0.9:gain=1.2",
    "lut:file={luts}/cube.cube",
    "lut:file={luts}/cube.cube:interpolation=trilinear:strength=0.8",
    "lut:file={luts}/curves.cube",
    "motion_blur:frames=2.5",
    "rolling_shutter:readout=2",
    "sensor_noise:seed=3",
    "smaa",
    "sobel",
    "temporal:threshold=0.8",
    "tonemap:curve=hable",
    "unsharp:sigma=1.5",
    "vignette",
]
# These move alpha or change the size, so test_geometry.py and test_upscale.py have their chains.
GEOMETRIC = {"crop", "flip", "resize", "upscale"}
# A rounding flips a whole block of the one, and the other needs depth, so test_sensor.py has them.
SENSOR_ONLY = {"jpeg", "depth_noise"}
# scene/test_depth_filters.py has these.
READ_DEPTH = {"ambient_occlusion", "depth_of_field", "fog", "outline", "show_depth"}
FLOAT_FORMATS = ["R16G16B16A16_SFLOAT", "R32G32B32A32_SFLOAT"]
INTEGER_FORMATS = [name for name in FORMATS if name not in FLOAT_FORMATS]
IMAGE_KINDS = [
    *((name, "srgb") for name in FORMATS),
    *((name, "hdr10") for name in FORMATS if FORMATS[name].packed),
    *((name, "scrgb") for name in FLOAT_FORMATS),
]

# The ranges that people use. Past them, gain upon gain magnifies rounding without bound.
RANDOM_VALUES = {
    "auto_exposure": {"target": (0.1, 0.3), "max_stops": (0.5, 1.5), "adaptation": [0]},
    "bayer": {"pattern": ["rggb", "bggr", "grbg", "gbrg"], "demosaic": ["none", "bilinear", "malvar"]},
    "bilateral": {"radius": [1, 2, 3, 5], "sigma_color": (0.05, 0.5)},
    "bloom": {"sigma": (1, 10), "threshold": (0.3, 0.9)},
    "cas": {"sharpness": (0, 1)},
    "chromatic_aberration": {"strength": (-0.02, 0.02)},
    "colorblind": {"kind": ["protanopia", "deuteranopia", "tritanopia"], "mode": ["correct", "simulate"]},
    "curves": {"contrast": (-0.5, 0.7), "mode": ["luma", "chroma", "channels"]},
    "deband": {"seed": [1, 2], "iterations": [1, 3]},
    "dls": {"sharpness": (0, 0.6)},
    "fixed_pattern_noise": {"seed": [1, 2], "prnu": (0, 0.05)},
    "fxaa": {"subpixel": (0, 1)},
    "gaussian": {"sigma": (0.3, 3)},
    "grade": {
        "exposure": (-1, 1),
        "contrast": (0.8, 1.3),
        "saturation": (0.5, 1.4),
        "gamma": [1, 1, 0.9, 1.1],
    },
    "grain": {"seed": [1, 2], "strength": (0, 0.1)},
    "grayscale": {"strength": (0, 1)},
    "invert": {},
    "lens": {"k1": (-0.1, 0.2), "p2": [0, 0.005], "border": ["black", "clamp"]},
    "levels": {"black": (0, 20), "white": (230, 255), "gamma": [1, 0.9]},
    "lift_gamma_gain": {"lift": (1, 1.1), "gamma": (0.9, 1.1), "gain": (0.9, 1.1)},
    "lut": {"file": ["{luts}/cube.cube", "{luts}/curves.cube"], "strength": [1, 0.5]},
    "motion_blur": {"frames": (1, 3)},
    "rolling_shutter": {"readout": (0.2, 2)},
    "sensor_noise": {"seed": [1, 2]},
    "smaa": {"edges": ["luma", "color"]},
    "sobel": {"color": [True, False], "sigma": [0, 1]},
    "temporal": {"threshold": (0.1, 0.5)},
    "tonemap": {"curve": ["bt2390", "reinhard", "hable"]},
    "unsharp": {"sigma": (0.5, 3), "amount": (0.2, 1)},
    "vignette": {"strength": (0, 1)},
}


def write_luts(folder):
    (folder / "cube.cube").write_text(cube_text(look_table(17)))
    (folder / "curves.cube").write_text(cube_text(np.linspace(0, 1, 50)[:, None] ** [0.8, 1, 1.4]))
    return folder


def random_chain(seed):
    random = np.random.default_rng(seed)

    def pick(options):
        return (
            options[random.integers(len(options))]
            if isinstance(options, list)
            else round(random.uniform(*options), 3)
        )

    names = random.choice(list(RANDOM_VALUES), random.integers(2, 9))
    return ",".join(
        short_form(name, **{key: pick(options) for key, options in RANDOM_VALUES[name].items()})
        for name in names
    )


def stored(pictures, format, color_space="srgb"):
    """RGB bytes as an image of this kind would hold them, with an alpha that differs from pixel to pixel."""
    layout = FORMATS[format]
    colors = pictures / 255
    if color_space == "scrgb":
        colors = 6 * colors**2 - 0.05
    alpha = np.random.default_rng(0).random((*colors.shape[:-1], 1))
    values = np.concatenate([colors * layout.white, alpha * layout.opaque], axis=-1)
    return (values if layout.white == 1 else np.round(values)).astype(layout.dtype)


def levels_apart(one, other, format):
    """In 8-bit levels. Past white, where floats are coarser, in 255ths of the value."""
    one, other = (np.asarray(picture, float)[..., :3] / FORMATS[format].white for picture in (one, other))
    return np.abs(one - other) * 255 / np.maximum(1, np.abs(other)) - 1e-9


def assert_agree(one, other, format, chain, color_space="srgb"):
    """The tolerance that docs/filters.md states."""
    assert (one[..., 3] == other[..., 3]).all(), chain
    apart = levels_apart(one, other, format)
    assert np.isfinite(apart).all(), chain
    for_one_filter, for_several = (0.001, 0.03) if "fxaa" in chain or "smaa" in chain else (0, 0.001)
    if sum(map(chain.count, ["cas", "dls", "unsharp"])) >= 3:
        for_several = 0.03
    if "sobel" in chain:
        for_several = max(for_several, 0.002)
    if chain == "antialias" or (chain.startswith("unsharp") and color_space != "srgb"):
        for_one_filter = 0.001
    allowed = for_several if "," in chain else for_one_filter
    share = (apart > 1).mean()
    assert share <= allowed, (
        f"{chain} on {format} {one.shape}: {share:.3%} differ, by up to {apart.max():.1f} levels"
    )
