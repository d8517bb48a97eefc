#!/usr/bin/env python3
"""Renders pairs, trains the networks of `upscale` and `antialias` on them, and writes both as ONNX files."""

# ruff: noqa: E402
import time

START = time.monotonic()  # importing PyTorch takes seconds, which count

import argparse
import json
from pathlib import Path

import figures
import torch
from renderer import render
from scenes import Scenes
from textures import Textures
from torch import Tensor
from trainer import TASKS, Trainer

import network

TILE = 64
MOST_SCENES = 60_000
RENDERING_SHARE = 0.11  # of the time that is left after start-up
FINISHING_SECONDS = 5
RATE = 2e-3
WARM_UP_ROUNDS = 20
ROUNDS_PER_TURN = 4


def elapsed() -> float:
    return time.monotonic() - START


def say(text: str) -> None:
    print(f"{elapsed():6.1f} s  {text}", flush=True)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="folder for upscale.onnx, antialias.onnx and figures.json")
    parser.add_argument("--photographs", type=Path, required=True, help="folder of PNG and JPEG files")
    parser.add_argument("--fonts", type=Path, help="folder of TrueType fonts, to use beside Pillow's own")
    parser.add_argument("--seconds", type=float, default=200, help="for the whole run (default: 200)")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu is for trying it out")
    options = parser.parse_args()
    for name, suffixes in ("photographs", (".png", ".jpg", ".jpeg")), ("fonts", (".ttf",)):
        folder = getattr(options, name)
        files = sorted(path for path in folder.glob("*") if path.suffix.lower() in suffixes) if folder else []
        if folder and not files:
            parser.error(f"--{name}: {folder} has no {' or '.join(suffixes)} file")
        setattr(options, name, files)
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch finds no CUDA device; --device cpu runs a small trial")
    return options


def render_until(deadline: float, textures: Textures, batch: int) -> tuple[Tensor, Tensor]:
    """Three batches at least, as the first also loads the kernels."""
    batches: list[tuple[Tensor, Tensor]] = []
    while len(batches) < 3 or (elapsed() < deadline and len(batches) * batch < MOST_SCENES):
        batches.append(render(Scenes(textures, batch, TILE)))
    inputs, targets = zip(*batches, strict=True)
    return torch.cat(inputs), torch.cat(targets)


def save(trainer: Trainer, examples: Tensor, folder: Path) -> list[network.Layer]:
    layers = network.fold(trainer.average, trainer.task.outputs, examples[:16, :1] / 255)
    network.export(layers, folder / f"{trainer.task.name}.onnx")
    return layers


def rehearse(inputs: Tensor, targets: Tensor, batch: int) -> None:
    """Takes a few steps, so that a fault of the device or its libraries shows before the long rendering."""
    trainer = Trainer(TASKS[0], inputs, targets, batch)
    for _ in range(2):
        trainer.advance(2, RATE)
        progress = trainer.settle()
    if trainer.setbacks or not network.kernels(trainer.checkpoint)[-1].any():
        raise SystemExit(f"the first steps gave no usable gradient: {progress}")


def turn(inputs: Tensor, targets: Tensor, transpose: bool) -> None:
    """Transposes or mirrors every pair in place. Doing each in turn visits all eight orientations."""
    if transpose:
        inputs.copy_(inputs.mT.clone())
        targets.copy_(targets.transpose(1, 2)[..., [0, 2, 1, 3]])
    else:
        inputs.copy_(inputs.flip(-1))
        targets.copy_(targets.flip(2)[..., [1, 0, 3, 2]])
    if inputs.is_cuda:
        torch.cuda.synchronize()  # the trainers read them on other streams


def train(trainers: list[Trainer], deadline: float, longest: int, examples: Tensor, folder: Path) -> None:
    """In rounds, between which the optimisers' bases are renewed. The rate falls to 0 at the deadline."""
    start = reported = elapsed()
    rounds = 0
    while elapsed() < deadline:
        rounds += 1
        for _ in range(min(1 + rounds // 4, longest)):
            left = max(deadline - elapsed(), 0) / (deadline - start)
            for trainer in trainers:
                trainer.advance(trainer.task.steps, RATE * min(rounds / WARM_UP_ROUNDS, 1) * left)
        progress = [trainer.settle() for trainer in trainers]
        if rounds % ROUNDS_PER_TURN == 0:
            turn(trainers[0].inputs, trainers[0].targets, rounds // ROUNDS_PER_TURN % 2 == 0)
        if elapsed() > reported + 10 or elapsed() >= deadline:
            reported = elapsed()
            say("; ".join(progress))
            for trainer in trainers:
                save(trainer, examples, folder)


def main() -> None:
    options = parse()
    options.output.mkdir(parents=True, exist_ok=True)
    on_gpu = options.device == "cuda"
    say(f"imported PyTorch {torch.__version__}")
    torch.manual_seed(1)
    torch.set_num_threads(4 if on_gpu else 1)
    torch.backends.cudnn.benchmark = True
    textures = Textures(options.photographs, options.fonts, 48 if on_gpu else 4, torch.device(options.device))
    say("made the textures")

    batch, tiles = (128, 44) if on_gpu else (4, 4)  # rendered at once, and in a step of training
    first = render(Scenes(textures, batch, TILE))
    held_out = [tensor[:48].cpu() for tensor in first]
    rehearse(*first, tiles)
    say("rehearsed")
    deadline = elapsed() + RENDERING_SHARE * (options.seconds - elapsed())
    inputs, targets = render_until(deadline, textures, batch)
    say(f"rendered {len(inputs)} scenes")

    trainers = [Trainer(task, inputs, targets, tiles) for task in TASKS]
    deadline = options.seconds - FINISHING_SECONDS
    if elapsed() >= deadline:
        raise SystemExit(f"--seconds: {options.seconds:g} leaves no time to train after {elapsed():.0f}")
    say("training")
    train(trainers, deadline, 20 if on_gpu else 2, held_out[0], options.output)

    report: dict[str, object] = {"scenes": len(inputs), "seconds": options.seconds, "device": options.device}
    for trainer in trainers:
        layers = save(trainer, held_out[0], options.output)
        report[trainer.task.name] = {
            "steps": int(trainer.optimiser.steps.item()),
            "cuda_graph": trainer.graph is not None,
            "figures": figures.measure(layers, trainer.average, *held_out),
        }
    (options.output / "figures.json").write_text(json.dumps(report, indent=2) + "\n")
    say(json.dumps(report))


if __name__ == "__main__":
    main()
