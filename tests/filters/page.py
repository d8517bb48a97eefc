"""Makes docs/filters.md and its pictures from the declarations of the installed copy.

usage: PYTHONPATH=tests python3 tests/filters/page.py
"""

import io
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from formulas import cube_text, identity_table, luma
from PIL import Image

from rig import host, read_png
from rig.engine import Engine, declarations

DOCS = host.ROOT / "docs"
TEMPLATE = Path(__file__).with_name("page_template.md")


def enlarged(picture, times, left=100, top=10):
    height, width, _ = picture.shape
    return (
        picture[top : top + height // times, left : left + width // times].repeat(times, 0).repeat(times, 1)
    )


def jagged(photograph):
    y, x = np.indices(photograph.shape[:2])
    spokes = np.sin(7 * np.arctan2(y - 35.3, x - 137.2) + 0.4) > 0
    inside = np.hypot(y - 35, x - 137) < 23
    return np.where((spokes & inside)[..., None], [250, 220, 120], [30, 40, 70]).astype(np.uint8)


def banded(photograph):
    y, x = np.indices(photograph.shape[:2])
    glow = np.round(12 - np.hypot(y - 170, x - 200) / 26)[..., None]
    return (glow * [7, 6, 5] + [20, 40, 80]).astype(np.uint8)


def noisy(photograph, frames=1):
    noise = np.random.default_rng(0).normal(0, 11, (frames, *photograph.shape))
    return np.clip(np.round(photograph + noise), 0, 255).astype(np.uint8)


def panned(photograph):
    return [np.roll(photograph, shift, axis=1) for shift in range(-32, 1)]


def teal_and_orange():
    table = identity_table(17)
    return 0.7 * table + 0.3 * luma(table) + (luma(table) - 0.4) * [0.28, -0.02, -0.3]


class Example(NamedTuple):
    chain: str
    reference: str
    #: Makes the input, one picture or a stack of frames, from the photograph.
    source: Callable = np.asarray
    zoom: int = 1
    remark: str = ""


FORMULA = "the formula above, in float64"
EXAMPLES = {
    "antialias": Example("antialias", "onnxruntime", jagged, 4),
    "auto_exposure": Example("auto_exposure", FORMULA, lambda picture: picture // 3),
    "bayer": Example(
        "bayer:color=true",
        "NumPy, and OpenCV's `cvtColor`",
        lambda picture: np.roll(picture, (-105, -50), (0, 1)),
        4,
    ),
    "bilateral": Example("bilateral:radius=3:sigma_color=0.25", "OpenCV's `bilateralFilter`", noisy, 2),
    "bloom": Example("bloom:strength=1.5:threshold=0.4", FORMULA),
    "cas": Example("cas:sharpness=1", "vkBasalt", zoom=2),
    "chromatic_aberration": Example("chromatic_aberration:strength=0.02", FORMULA),
    "colorblind": Example("colorblind:mode=simulate", "colorspacious"),
    "crop": Example("crop:x=90:y=20:width=150:height=120", "NumPy"),
    "curves": Example("curves:contrast=1", FORMULA),
    "deband": Example(
        "deband:threshold=0.06:iterations=2",
        "statistics of banded gradients",
        banded,
        remark="on exaggerated bands",
    ),
    "dls": Example("dls:sharpness=1", "vkBasalt", zoom=2),
    "fixed_pattern_noise": Example(
        "fixed_pattern_noise:prnu=0.15:column=0.02", "its variances by pixel, column and row", zoom=2
    ),
    "flip": Example("flip:vertical=true", "NumPy"),
    "fxaa": Example("fxaa", "vkBasalt; see [Accuracy](#accuracy)", jagged, 4),
    "gaussian": Example("gaussian:sigma=3", "OpenCV's `GaussianBlur`"),
    "grade": Example("grade:exposure=0.5:contrast=1.2:saturation=0.6:temperature=-0.7", FORMULA),
    "grain": Example("grain:strength=0.06", "its mean, variance and correlation", zoom=2),
    "grayscale": Example("grayscale", FORMULA),
    "invert": Example("invert", FORMULA),
    "jpeg": Example("jpeg:quality=10", "libjpeg, through Pillow", zoom=2),
    "lens": Example("lens:model=fisheye:zoom=1.2", "OpenCV's `projectPoints`, to 0.01 pixels"),
    "levels": Example("levels:white=190:gamma=1.2", FORMULA),
    "lift_gamma_gain": Example("lift_gamma_gain:lift=1.2:gain=0.85", FORMULA),
    "lut": Example("lut:file=teal_orange.cube", "OpenColorIO, and ImageMagick for HALD"),
    "motion_blur": Example("motion_blur:frames=12", FORMULA, panned, remark="while the camera pans"),
    "resize": Example(
        "resize:scale=4:method=lanczos", "OpenCV's `resize`", lambda picture: picture[20:70, 110:185]
    ),
    "rolling_shutter": Example("rolling_shutter:readout=30", FORMULA, panned, remark="while the camera pans"),
    "sensor_noise": Example("sensor_noise:full_well=100", "its variance over the mean", zoom=2),
    "smaa": Example("smaa", "vkBasalt; see [Accuracy](#accuracy)", jagged, 4),
    "sobel": Example("sobel:strength=2", "OpenCV's `Sobel`"),
    "temporal": Example(
        "temporal:threshold=0.3", FORMULA, lambda picture: noisy(picture, 12), 2, "after twelve frames"
    ),
    "tonemap": Example(
        "grade:exposure=2,tonemap:source_peak=812",
        "FFmpeg's `tonemap`, and the curve in BT.2390",
        remark="beside the same exposure without it",
    ),
    "unsharp": Example("unsharp:amount=1.2", "OpenCV's `GaussianBlur`", zoom=2),
    "upscale": Example(
        "upscale:scale=4:method=easu",
        "onnxruntime, the published formulas in float64, and OpenCV's `resize`",
        lambda picture: picture[20:70, 110:185],
    ),
    "vignette": Example("vignette:strength=0.8", FORMULA),
}


def side_by_side(before, after):
    """As JPEG bytes."""
    height = max(len(before), len(after))
    before, after = (
        np.pad(one, [(0, height - len(one)), (0, 0), (0, 0)], constant_values=255) for one in (before, after)
    )
    gap = np.full((height, 8, 3), 255, np.uint8)
    return as_jpeg(np.hstack([before, gap, after]))


def as_jpeg(picture):
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=90, subsampling=0)
    return file.getvalue()


def upscaling_methods(engine, photograph):
    """For docs/upscaling.md: a column for each method, and a row for each kind of picture."""
    halved = engine("resize:scale=0.5:method=area", photograph)
    chains = ["resize:scale=2", "upscale:method=lanczos", "upscale:method=easu", "upscale"]

    def cell(chain, crop):
        picture = engine(chain, crop).repeat(2, 0).repeat(2, 1)
        return np.pad(picture, [(2, 2), (2, 2), (0, 0)], constant_values=255)

    crops = jagged(photograph)[10:60, 112:162], halved[40:90, 50:100]
    return as_jpeg(np.vstack([np.hstack([cell(chain, crop) for chain in chains]) for crop in crops]))


def pictures(engine, folder):
    """By file name."""
    photograph = read_png(DOCS / "filters/coffee.png")
    (folder / "teal_orange.cube").write_text(cube_text(teal_and_orange()))
    result = {}
    for name, example in EXAMPLES.items():
        frames = np.array(example.source(photograph), ndmin=4)
        chain = example.chain.replace("file=", f"file={folder}/")
        before, after = (engine(part or "none", frames)[-1] for part in (chain.rpartition(",")[0], chain))
        if example.zoom > 1:
            before, after = enlarged(before, example.zoom), enlarged(after, example.zoom)
        result[f"{name}.jpg"] = side_by_side(before, after)
    for name in ("cinematic", "wide_camera"):
        result[f"preset_{name}.jpg"] = side_by_side(photograph, engine(name, photograph))
    result["upscale_methods.jpg"] = upscaling_methods(engine, photograph)
    return result


def shown(value):
    return str(value).lower() if isinstance(value, bool | str | dict) else f"{value:.10g}"


def parameter_row(parameter):
    if parameter.get("choices"):
        values = ", ".join(f"`{choice}`" for choice in parameter["choices"])
    elif "minimum" in parameter:
        whole = ", whole" if parameter["type"] == "integer" else ""
        values = f"{shown(parameter['minimum'])} to {shown(parameter['maximum'])}{whole}"
        values += "".join(f", or `{word}`" for word in parameter.get("words", []))
    elif parameter["type"] == "triple":
        values = "one number or three"
    else:
        values = "`true`, `false`" if parameter["type"] == "boolean" else parameter["type"]
    default = "required" if parameter["required"] else f"`{shown(parameter['default'])}`"
    default = default.replace("``", "none")
    return f"| `{parameter['name']}` | {default} | {values} | {parameter['help']} |"


def section(entry):
    name = entry["name"]
    blocks = [f"## {name}", entry["summary"]]
    if example := EXAMPLES.get(name):
        notes = [f"`{example.chain}`", example.remark, f"enlarged {example.zoom} times" * (example.zoom > 1)]
        blocks.append(f"![Before and after {name}](filters/{name}.jpg)\\\n" + ", ".join(filter(None, notes)))
    if entry["parameters"]:
        head = ["| Parameter | Default | Values | Meaning |", "|---|---|---|---|"]
        blocks.append("\n".join([*head, *map(parameter_row, entry["parameters"])]))
    blocks.append(entry["details"])
    if example:
        blocks.append(f"Checked against {example.reference}.")
    return "\n\n".join(blocks)


def text():
    filters, presets = declarations()["filters"], declarations()["presets"]
    return TEMPLATE.read_text().format(
        index="\n".join(f"| [{entry['name']}](#{entry['name']}) | {entry['summary']} |" for entry in filters),
        presets="\n".join(f"| `{preset['name']}` | {preset['description']} |" for preset in presets),
        sections="\n\n".join(map(section, filters)),
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        engine = Engine("cpu", folder)
        for name, content in pictures(engine, Path(folder)).items():
            (DOCS / "filters" / name).write_bytes(content)
        engine.close()
    (DOCS / "filters.md").write_text(text())


if __name__ == "__main__":
    main()
