#!/usr/bin/env python3
"""Measures simulated cameras and Python in the loop, and prints tables with the targets for an H100.

It needs an NVIDIA GPU, PyTorch, and an installed cupost on the PATH; the part `sapien` needs SAPIEN too.
"""

import argparse
import contextlib
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch

PACKAGE = str(Path(__file__).resolve().parents[1] / "python")
sys.path.insert(0, PACKAGE)

import cupost  # noqa: E402

NAME = f"bench-{os.getpid()}"
SIDE = 224
LENS = {"type": "lens", "fx": 150, "k1": -0.2, "k2": 0.05}
NOISE = {"type": "sensor_noise", "full_well": 2000}


def row(
    name: str, value: float, unit: str, *, at_most: float = math.inf, at_least: float = -math.inf
) -> None:
    limit = (
        f"at most {at_most:,.4g}"
        if at_most < math.inf
        else f"at least {at_least:,.4g}"
        if at_least > -math.inf
        else ""
    )
    verdict = limit and (": met" if at_least <= value <= at_most else ": missed")
    print(f"| {name} | {value:,.{0 if abs(value) >= 100 else 2}f} {unit} | {limit}{verdict} |", flush=True)


def require(condition: Any, what: str) -> None:
    if not condition:
        sys.exit(f"wrong output: {what}")


@contextlib.contextmanager
def started(config: dict[str, Any] | None, *command: object, headless: str = "") -> Iterator[Any]:
    """Yields a process whose `figures()` waits for its JSON."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        file.write(json.dumps(config or {}))
        file.flush()
        words = [
            "cupost",
            "run",
            "-c",
            file.name,
            "--log",
            "warn",
            *(["--headless", headless] if headless else []),
            "--",
        ]
        variables = os.environ | {
            "CUPOST_STATS": file.name + ".stats",
            "PYTHONPATH": PACKAGE + ":" + os.environ.get("PYTHONPATH", ""),
        }
        variables |= {"CUPOST_DISABLE": "1"} if config is None else {}
        process: Any = subprocess.Popen(
            [*words, *map(str, command)],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if config is None else None,
            env=variables,
        )
        stats = Path(variables["CUPOST_STATS"])

        def figures() -> dict[str, Any]:
            own = json.loads(process.communicate(timeout=200)[0].splitlines()[-1])
            layers = json.loads(stats.read_text()) if config else {"frames_passed": 0}
            require(layers["frames_passed"] == 0, "frames passed unfiltered")
            return {**layers, **own, "time": statistics.median(own["frame_times"])}

        process.figures = figures
        try:
            yield process
        finally:
            process.kill()
            process.wait()
            stats.unlink(missing_ok=True)


def rig_of_cameras(mode: str) -> dict[str, Any]:
    rule = {
        "name": "cameras",
        "match": {"format": "R8G8B8A8_UNORM"},
        "when": "submit",
        "depth": {"format": "D32_SFLOAT", "near": 1},
        "labels": {"format": "R32_UINT"},
        "filters": [
            LENS,
            NOISE,
            {"type": "tap", "name": NAME, "mode": mode, "buffers": 3, "timeout_ms": 60000},
        ],
    }
    return {"offscreen": [rule], "deadline_ms": 10000, "memory_limit_mib": 32768}


def simulator(count: int, config: dict[str, Any] | None, client: str = "plain") -> Any:
    return started(
        config, "cupost", "bench", "--client", client, "--cameras", count, "--size", f"{SIDE}x{SIDE}"
    )


def read_batches(count: int) -> int:
    """Returns how many there were."""
    steps, last = 0, None
    for batch in cupost.attach(NAME, batch=count, timeout=120):
        last = [torch.from_dlpack(array) for array in (batch, batch.depth, batch.labels)]
        steps += 1
    assert last
    colour, depth, labels = (array[:, SIDE // 2, SIDE // 2].cpu() for array in last)
    require(
        labels.view(torch.int32)[:, 0].tolist() == list(range(1, count + 1)) and (depth == 2).all(),
        "depth and labels",
    )
    require(
        0 < colour[:, 1].float().std() < 8 and abs(colour[:, 1].float().mean() - 204) < 4, "noise on green"
    )
    return steps


def cameras() -> None:
    added, memory = {}, {}
    for count in (64, 640):
        with simulator(count, None) as process:
            plain = process.figures()
        with simulator(count, rig_of_cameras("every")) as process:
            steps = read_batches(count)
            read = process.figures()
        require(steps * count == read["frames_filtered"], "a batch for every step")
        added[count], memory[count] = read["time"] - plain["time"], read["memory"] - plain["memory"]
        if count != 64:
            continue
        with simulator(count, None, "switch") as process:
            bare = process.figures()["time"] - plain["time"]
        with simulator(count, rig_of_cameras("latest")) as process:
            unread = process.figures()
        row("a step of 64 cameras, no layer", plain["time"], "µs")
        row("the bare switch adds", bare, "µs")
        row("lens, noise, depth and labels into a tap add", unread["time"] - plain["time"], "µs")
        row("of which the submit call takes", unread["submit_time"] - plain["submit_time"], "µs")
        row("with a reader that takes each step as one batch", added[64], "µs")
        row("that, over the bare switch", added[64] / bare, "times", at_most=1.5)
        row("switches in a step", read["switches"] / steps, "", at_most=1)
    row("640 cameras over 64, in time", added[640] / added[64], "times", at_most=10)
    row("640 cameras over 64, in Vulkan's memory", memory[640] / memory[64], "times", at_most=10)


def setting() -> None:
    with (
        simulator(64, rig_of_cameras("every")) as process,
        cupost.attach(NAME, batch=64, timeout=60) as reader,
    ):
        next(reader)  # the application now waits for this reader
        control, times = cupost.control(process.pid), []
        for value in range(200):
            start = time.perf_counter()
            control.set({"cameras/sensor_noise.full_well": 1000 + value})
            times.append(1e6 * (time.perf_counter() - start))
        require(
            any(batch.parameters[-1]["sensor_noise.full_well"] == 1199 for batch in reader), "the new value"
        )
    row("`set` on a rule with 64 cameras", statistics.median(times), "µs", at_most=1000)


def remote() -> None:
    def window(config: dict[str, Any] | None, client: str = "plain") -> Any:
        return started(
            config, "cupost", "bench", "--client", client, "--size", "1920x1080", headless="1920x1080"
        )

    with window(None) as process:
        plain = process.figures()["time"]
    with window(None, "switch") as process:
        bare = process.figures()["time"] - plain
    row("the bare switch adds to a 1080p frame", bare, "µs")
    for latency in (0, 1):
        with window(
            {"filters": [{"type": "remote", "name": NAME, "timeout_ms": 60000, "latency": latency}]}
        ) as process:
            served = 0
            for frame in cupost.serve(NAME, timeout=60):
                torch.from_dlpack(frame).bitwise_not_()
                frame.commit()
                served += 1
            figures = process.figures()
        require(served == figures["frames_filtered"] or (latency and served), "every frame served")
        row(f"a round trip that inverts every pixel adds, latency {latency}", figures["time"] - plain, "µs")
        if latency == 0:
            row("that, over the bare switch", (figures["time"] - plain) / bare, "times", at_most=2)


def microseconds(call: Callable[[int], Any]) -> float:
    times = []
    for _ in range(8):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for frame in range(50):
            call(frame)
        torch.cuda.synchronize()
        times.append(1e6 * (time.perf_counter() - start) / 50)
    return statistics.median(times[1:])


def chain() -> None:
    """PyTorch's sampling grid is made beforehand, and its arithmetic is in place."""
    ramp = torch.linspace(0, 1, SIDE, device="cuda")
    pictures = (
        255 * ramp[None, :, None, None] * ramp[None, None, :, None] * torch.rand(64, 1, 1, 3, device="cuda")
    ).byte()
    rays = torch.stack(torch.meshgrid(ramp, ramp, indexing="xy"), -1).sub(0.5).mul((SIDE - 1) / 150)
    ideal = rays.clone()
    for _ in range(50):
        square = ideal.square().sum(-1, keepdim=True)
        ideal = rays / (1 - 0.2 * square + 0.05 * square**2)
    grid = (ideal * 300 / (SIDE - 1)).expand(64, -1, -1, -1)

    def in_pytorch(noise: float = 2000**-0.5) -> Any:
        stored = torch.nn.functional.grid_sample(pictures.permute(0, 3, 1, 2) / 255, grid, align_corners=True)
        light = torch.where(stored < 0.04045, stored / 12.92, stored.add(0.055).div_(1.055).pow_(2.4))
        light.addcmul_(light.sqrt(), torch.randn_like(light), value=noise).mul_(2**0.5).clamp_(0, 1)
        stored = torch.where(light < 0.0031308, light * 12.92, light.pow(1 / 2.4).mul_(1.055).sub_(0.055))
        return stored.mul_(255).round_().byte().permute(0, 2, 3, 1)

    grade = {"type": "grade", "exposure": 0.5}
    inner = (slice(None), slice(40, -40), slice(40, -40))
    require(
        (cupost.Chain([LENS, grade])(pictures)[inner].int() - in_pytorch(0)[inner]).abs().max() <= 2,
        "the two agree",
    )
    own = cupost.Chain([LENS, NOISE, grade])
    ours, theirs = microseconds(lambda frame: own(pictures, frame)), microseconds(lambda _: in_pytorch())
    row("`Chain` with lens, noise and grade on 64 x 224 x 224 x 3", ours, "µs")
    row("the same in PyTorch operations", theirs, "µs")
    row("`Chain` is faster by", theirs / ours, "times", at_least=5)


def sapien() -> None:
    script = Path(__file__).with_name("sapien_steps.py")
    shape = {"width": SIDE, "height": SIDE}
    rule = {
        "match": shape | {"format": "R32G32B32A32_SFLOAT", "every": 14, "index": 0},
        "when": "submit",
        "color_space": "srgb",
        "depth": "auto",
        "labels": shape | {"format": "R32G32B32A32_UINT", "channel": 1},
        "filters": [LENS, NOISE, {"type": "tap", "name": NAME, "mode": "every"}],
    }
    for count in (1, 8):
        with started(None, sys.executable, script, count) as process:
            own = 1e6 / process.figures()["time"]
        with started({"offscreen": [rule]}, sys.executable, script, count, NAME) as process:
            tapped = 1e6 / process.figures()["time"]
        row(f"SAPIEN with {count} of its cameras, through `get_picture_cuda`", own, "steps/s")
        row("the same with lens and noise, through a tap", tapped, "steps/s", at_least=own)


def main() -> None:
    parts = {part.__name__: part for part in (cameras, setting, remote, chain, sapien)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"some of {', '.join(parts)}")
    chosen = parser.parse_args().parts
    if unknown := set(chosen) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    print(f"| on an {torch.cuda.get_device_name()} | | target |\n|---|--:|---|")
    for name in chosen:
        parts[name]()


if __name__ == "__main__":
    main()
