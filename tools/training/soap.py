"""SOAP (Vyas and others, 2024): Adam in the eigenbasis of each layer's gradient covariances.

`step` does not wait for the device, so a CUDA graph can hold it. The eigenvectors, which would, are found
on a thread of the CPU while training goes on.
"""

import math
from concurrent.futures import Future, ThreadPoolExecutor

import torch
from torch import Tensor

MOMENTUM, VARIANCE, COVARIANCE = 0.95, 0.99, 0.99  # what each running mean keeps at a step
WEIGHT_DECAY = 0.02


def eigenvectors(covariances: list[Tensor]) -> list[Tensor]:
    bases = []
    for covariance in covariances:
        scale = covariance.abs().amax((1, 2), keepdim=True).clamp(min=1e-30)
        # Distinct values on the diagonal keep the padding's zeros from being one repeated eigenvalue.
        spread = torch.linspace(1e-12, 1e-10, covariance.shape[-1]).diag()
        bases.append(torch.linalg.eigh((covariance / scale).double() + spread).eigenvectors.float())
    return bases


class Soap:
    """Updates `parameters`, a batch of matrices, in place, where `mask` is 1. Set `rate` with fill_."""

    def __init__(self, parameters: Tensor, mask: Tensor) -> None:
        self.parameters, self.mask = parameters, mask
        self.rate, self.steps = parameters.new_zeros(()), parameters.new_zeros(())
        self.typical_norm = parameters.new_ones(())
        self.momentum, self.variance = torch.zeros_like(parameters), torch.zeros_like(parameters)
        batch, *sides = parameters.shape
        self.bases = [torch.eye(side, device=parameters.device).repeat(batch, 1, 1) for side in sides]
        self.covariances = [torch.zeros_like(basis) for basis in self.bases]
        self.worker = ThreadPoolExecutor(1)
        self.pending: Future[list[Tensor]] | None = None

    def step(self, gradient: Tensor) -> None:
        # A rare batch overflows half precision, or is far out of line.
        gradient = gradient.nan_to_num(0, 0, 0) * self.mask
        norm = gradient.norm().clamp(min=1e-12)
        clipped = norm.minimum(3 * self.typical_norm)
        gradient = gradient * (clipped / norm)
        self.typical_norm.lerp_(clipped, 0.05)

        left, right = self.bases
        self.steps += 1
        self.covariances[0].baddbmm_(gradient, gradient.mT, beta=COVARIANCE)
        self.covariances[1].baddbmm_(gradient.mT, gradient, beta=COVARIANCE)
        self.momentum.lerp_(gradient, 1 - MOMENTUM)
        self.variance.lerp_((left.mT @ gradient @ right).square(), 1 - VARIANCE)
        deviation = (self.variance / (1 - (self.steps * math.log(VARIANCE)).exp())).sqrt() + 1e-9
        update = left @ (left.mT @ self.momentum @ right / deviation).clamp(-1, 1) @ right.mT
        self.parameters -= self.rate * (update * self.mask + WEIGHT_DECAY * self.parameters)

    def refresh(self) -> None:
        """Takes up the bases that the last call asked for, and asks for new ones. Waits for the device."""
        if self.pending:
            left, right = (basis.to(self.parameters.device) for basis in self.pending.result())
            # The variances follow their directions into the new bases.
            turn_left, turn_right = left.mT @ self.bases[0], self.bases[1].mT @ right
            self.variance.copy_(turn_left.square() @ self.variance @ turn_right.square())
            self.bases[0].copy_(left)
            self.bases[1].copy_(right)
        self.pending = self.worker.submit(eigenvectors, [c.to("cpu", copy=True) for c in self.covariances])
