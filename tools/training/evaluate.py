#!/usr/bin/env python3
"""Prints the gain in luma PSNR of upscale.onnx and antialias.onnx on large frames, in dB.

Each frame stands for the scene itself, and is reduced to a network's input and to its target. An aliased
input takes the frame's pixel at each centre, an anti-aliased one the mean; targets are always means.
"""

import argparse
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

Picture = NDArray[np.float32]  # luma from 0 to 255

BT709 = np.array([0.2126, 0.7152, 0.0722], np.float32)
COLUMNS = ("upscale, aliased", "upscale, anti-aliased", "antialias")


def reduce(frame: Picture, factor: int, start: float = 0) -> Picture:
    """Means of squares of `factor` pixels, the first of which begins at `start`; pixels count by area."""
    for _ in range(2):
        sums = np.pad(frame.cumsum(0, dtype=np.float64), ((1, 0), (0, 0)))
        edges = np.arange(start, len(frame) - 1e-6, factor)
        whole = edges.astype(int)
        integral = sums[whole] + (edges - whole)[:, None] * frame[whole]
        frame = (np.diff(integral, axis=0) / factor).T.astype(np.float32)
    return frame


def run(model: onnxruntime.InferenceSession, luma: Picture) -> Picture:
    (result,) = model.run(None, {model.get_inputs()[0].name: luma[None, None] / np.float32(255)})
    return np.asarray(result[0, 0] * 255, np.float32)


def psnr(picture: Picture, target: Picture) -> float:
    error = np.mean((picture.round().clip(0, 255) - target) ** 2)
    return float(10 * np.log10(255**2 / max(float(error), 1e-6)))


def gains(frame: Picture, factor: int, models: dict[str, onnxruntime.InferenceSession]) -> list[float]:
    """One for each of COLUMNS."""
    # With an even factor, a square's centre is between pixels. Starting half a pixel in puts it on one.
    small = reduce(frame, factor, 0.5)
    height, width = small.shape
    large = reduce(frame, factor // 2, 0.5)[: 2 * height, : 2 * width]
    aliased = frame[factor // 2 :: factor, factor // 2 :: factor][:height, :width].round()
    results = []
    for luma in aliased, small.round():
        picture = Image.fromarray(np.ascontiguousarray(luma))
        peer = max(
            psnr(np.asarray(picture.resize((2 * width, 2 * height), method)), large)
            for method in (Image.Resampling.BILINEAR, Image.Resampling.LANCZOS)
        )
        results.append(psnr(run(models["upscale"], luma), large) - peer)
    return [*results, psnr(run(models["antialias"], aliased), small) - psnr(aliased, small)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="folder with upscale.onnx and antialias.onnx")
    parser.add_argument("frames", type=Path, help="folder of PNG files")
    parser.add_argument("--factor", type=int, choices=[4, 6, 8], default=6, help="frame over input size")
    options = parser.parse_args()
    models = {}
    for name in "upscale", "antialias":
        path = options.models / f"{name}.onnx"
        if not path.is_file():
            parser.error(f"{path}: no such file")
        models[name] = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    paths = sorted(options.frames.glob("*.png"))
    if not paths:
        parser.error(f"{options.frames} has no .png file")

    def show(name: str, row: list[float]) -> None:
        print(f"{name:28}" + "".join(f"{gain:+23.2f}" for gain in row))

    print(" " * 28 + "".join(f"{column:>23}" for column in COLUMNS))
    rows = []
    for path in paths:
        try:
            frame = np.asarray(Image.open(path).convert("RGB")) @ BT709
        except OSError as error:
            parser.error(f"{path}: {error}")
        if min(frame.shape) <= options.factor:
            parser.error(f"{path}: too small to reduce by {options.factor}")
        rows.append(gains(frame, options.factor, models))
        show(path.name, rows[-1])
    show("mean", np.mean(rows, axis=0).tolist())


if __name__ == "__main__":
    main()
