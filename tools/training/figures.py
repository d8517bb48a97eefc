"""Judges exported layers in half precision, on the CPU, with rendered pairs that training has not seen."""

import torch
from renderer import KINDS
from torch import Tensor
from torch.nn import functional

import network


def psnr(pictures: Tensor, targets: Tensor) -> float:
    return float(-10 * (pictures.clamp(0, 1) - targets).square().mean().clamp(min=1e-12).log10())


def measure(layers: list[network.Layer], parameters: Tensor, inputs: Tensor, targets: Tensor) -> object:
    """PSNR in dB for each kind of input, and errors in 8-bit levels."""
    outputs = len(layers[-1][0])
    targets = targets.float().permute(0, 3, 1, 2)
    if outputs == 1:
        targets = targets.mean(1, keepdim=True)
    quality, rounding = {}, []
    for kind, name in enumerate(KINDS):
        luma = inputs[:, kind, None] / 255
        made = network.run_rounded(layers, luma)
        trained = network.correction(parameters, luma.permute(0, 2, 3, 1), outputs).permute(0, 3, 1, 2)
        rounding.append(255 * (made - luma - trained).abs().flatten())
        if outputs == 4:
            luma = functional.interpolate(luma, scale_factor=2, mode="bilinear")
            luma = functional.pixel_unshuffle(luma, 2)
        baseline = "bilinear" if outputs == 4 else "untouched"
        quality[name] = {"network": psnr(made, targets), baseline: psnr(luma, targets)}
    flat = (torch.arange(256) / 255).view(-1, 1, 1, 1).expand(-1, 1, 19, 19)
    drift = 255 * (network.run_rounded(layers, flat).clamp(0, 1) - flat).abs()
    return {
        "psnr": quality,
        "half_precision": {
            "mean": float(torch.cat(rounding).mean()),
            "most": float(torch.cat(rounding).max()),
        },
        "flat": {"inside": float(drift[..., 9, 9].max()), "border": float(drift.max())},
        "largest_weight": max(float(kernel.abs().max()) for kernel, _, _ in layers),
    }
