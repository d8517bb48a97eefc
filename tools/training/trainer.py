"""Trains one network on pairs that are resident on the device, a whole step in one CUDA graph."""

import math
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import torch
from soap import Soap
from torch import Tensor

import network

LOSS_SCALE = 4096  # keeps gradients within half precision
ERROR_FLOOR = 2.5 / 255  # a tile's loss is its squared error below this, and the root of that above
FLAT_TILES = 4  # added to each batch
FLAT_WEIGHT = 20
BORDER_WEIGHT = 0.25  # a tile has far more border than a frame has


@dataclass(frozen=True)
class Task:
    name: str
    outputs: int  # for each input pixel
    mix: tuple[float, ...]  # the share of each of renderer.KINDS
    steps: int  # in a round


TASKS = (Task("upscale", 4, (0.25, 0.23, 0.10, 0.42), 5), Task("antialias", 1, (0.42, 0.43, 0.07, 0.08), 2))


def weigh_border(side: int, rings: tuple[float, ...], device: torch.device) -> Tensor:
    """Weights of side x side x 1: `rings` from the border inwards, and 1 within. They multiply in corners."""
    line = torch.tensor([*rings, *[1.0] * (side - 2 * len(rings)), *reversed(rings)], device=device)
    return torch.outer(line, line)[..., None]


class Trainer:
    """Works on a CUDA stream of its own. `inputs` and `targets` are as renderer.render makes them."""

    def __init__(self, task: Task, inputs: Tensor, targets: Tensor, batch: int) -> None:
        device, side = inputs.device, inputs.shape[-1]
        self.task, self.inputs, self.targets, self.batch = task, inputs, targets, batch
        self.parameters = network.initial(task.outputs).to(device)
        self.optimiser = Soap(self.parameters, network.used(task.outputs).to(device))
        self.checkpoint, self.setbacks = self.parameters.to("cpu", copy=True), 0
        self.average = self.checkpoint.clone()  # of recent checkpoints: usable before the rate has fallen
        self.error = torch.zeros((), device=device)
        self.weights = weigh_border(side, (BORDER_WEIGHT,), device)
        self.flat_weights = weigh_border(side, (8, 3), device)

        # Every random choice is made here, so that a step needs no generator.
        draws = 1 << 20
        self.scenes = torch.randint(len(inputs), (draws,)).to(device)
        self.kinds = torch.multinomial(torch.tensor(task.mix), draws, replacement=True).to(device)
        self.levels = torch.randint(-12, 268, (draws,)).clamp(0, 255).byte().to(device)
        self.cursor = torch.arange(batch, device=device)

        self.graph: torch.cuda.CUDAGraph | None = None
        self.stream = torch.cuda.Stream() if inputs.is_cuda else None
        if self.stream is not None:
            torch.cuda.synchronize()
            self.capture()

    def on_stream(self) -> AbstractContextManager[object]:
        return nullcontext() if self.stream is None else torch.cuda.stream(self.stream)

    def capture(self) -> None:
        self.advance(3, 0)  # lets cuDNN choose its algorithms
        torch.cuda.synchronize()
        try:
            graph = torch.cuda.CUDAGraph()
            with self.on_stream(), torch.cuda.graph(graph, stream=self.stream):
                self.step()
            self.graph = graph
        except RuntimeError as error:
            print(f"{self.task.name}: training without a CUDA graph, which is slower: {error}", flush=True)
            self.stream = torch.cuda.Stream()

    def step(self) -> None:
        self.cursor.add_(self.batch).remainder_(len(self.scenes) - 1)
        scenes = self.scenes[self.cursor]
        tiles = self.inputs[scenes, self.kinds[self.cursor]]
        flat = self.levels[self.cursor[:FLAT_TILES]][:, None, None].expand(-1, *tiles.shape[1:])
        luma = torch.cat([tiles, flat])[..., None] / 255
        targets = self.targets[scenes].float()
        if self.task.outputs == 1:
            targets = targets.mean(-1, keepdim=True)

        parameters = self.parameters.detach().requires_grad_()
        made, drift = network.correction(parameters, luma, self.task.outputs).split([self.batch, FLAT_TILES])
        errors = ((made - (targets - luma[: self.batch])).square() * self.weights).mean((1, 2, 3))
        loss = (errors + ERROR_FLOOR**2).sqrt().mean()
        loss = loss + FLAT_WEIGHT * (drift.square() * self.flat_weights).mean()
        (gradient,) = torch.autograd.grad(loss * LOSS_SCALE, parameters)
        self.optimiser.step(gradient / LOSS_SCALE)
        self.error.lerp_(errors.detach().mean(), 0.01)

    def advance(self, steps: int, rate: float) -> None:
        """Queues steps, and does not wait for them."""
        with self.on_stream():
            self.optimiser.rate.fill_(rate / 2**self.setbacks)
            for _ in range(steps):
                if self.graph is None:
                    self.step()
                else:
                    self.graph.replay()

    def settle(self) -> str:
        """Waits for the queued steps and takes a checkpoint, or returns to the last if they diverged."""
        with self.on_stream():
            error = self.error.item()
            if error < 0.02 and self.parameters.isfinite().all():
                self.checkpoint = self.parameters.to("cpu", copy=True)
                self.average.lerp_(self.checkpoint, 0.15)
            else:
                print(f"{self.task.name}: diverged; going back, at half the rate", flush=True)
                self.setbacks += 1
                self.parameters.copy_(self.checkpoint)
                self.optimiser.momentum.zero_()
                self.optimiser.typical_norm.fill_(1)
                self.error.zero_()
            self.optimiser.refresh()
            steps = int(self.optimiser.steps.item())
        return f"{self.task.name} {steps} steps, {-10 * math.log10(error + 1e-12):.2f} dB"
