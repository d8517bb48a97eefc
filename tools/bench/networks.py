#!/usr/bin/env python3
"""Times ONNX models on the way to a 4K picture, in cupost and in PyTorch, and prints a table.

PyTorch runs in half precision with channels last, in one CUDA graph, with Conv and Relu fused by cuDNN where
that is faster. It is timed on tensors alone; cupost's time includes reading and writing the picture.
Two plain stacks of seven layers are always measured. It needs PyTorch with CUDA, and onnx.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor
from torch.nn import functional

WIDTH, HEIGHT = 3840, 2160
RUNS, LAUNCHES = 9, 10


def stack(width: int, folder: Path) -> Path:
    """Luma, with random weights that keep the size of activations."""
    random = np.random.default_rng(1)
    nodes, constants, x = [], [], "luma"
    for i, (inputs, outputs) in enumerate(pairwise([1, *[width] * 6, 4])):
        weights = random.normal(0, (1.5 / (9 * inputs)) ** 0.5, (outputs, inputs, 3, 3))
        for name, values in (f"weights{i}", weights), (f"bias{i}", random.uniform(0, 0.1, outputs)):
            constants.append(numpy_helper.from_array(values.astype(np.float32), name))
        nodes.append(helper.make_node("Conv", [x, f"weights{i}", f"bias{i}"], [f"sum{i}"], pads=[1] * 4))
        x = f"layer{i}"
        last = helper.make_node("DepthToSpace", [f"sum{i}"], [x], blocksize=2, mode="CRD")
        nodes.append(last if outputs == 4 else helper.make_node("Relu", [f"sum{i}"], [x]))
    ports = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 1, None, None])]
        for name in ("luma", x)
    ]
    path = folder / f"stack_{width}.onnx"
    graph = helper.make_graph(nodes, "stack", ports[0], ports[1], constants)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


class Peer:
    """Runs the operators that small upscalers use, each by PyTorch's usual call."""

    def __init__(self, path: Path, device: str) -> None:
        graph = onnx.load(path).graph
        self.nodes, self.input, self.output = graph.node, graph.input[0].name, graph.output[0].name
        self.channels = graph.input[0].type.tensor_type.shape.dim[1].dim_value
        self.constants: dict[str, Any] = {"": None}
        for constant in graph.initializer:
            self.add_constant(constant.name, constant, device)
        for node in self.nodes:
            if node.op_type == "Constant":
                self.add_constant(node.output[0], node.attribute[0].t, device)

    def add_constant(self, name: str, constant: onnx.TensorProto, device: str) -> None:
        array = numpy_helper.to_array(constant)
        if array.dtype.kind != "f" or array.ndim == 0:
            self.constants[name] = array.tolist()
            return
        tensor = torch.tensor(array).to(device, torch.float16)
        self.constants[name] = tensor.to(memory_format=torch.channels_last) if array.ndim == 4 else tensor

    def __call__(self, picture: Tensor, fuses: bool) -> Tensor:
        values = self.constants | {self.input: picture}
        for node, after in zip(self.nodes, [*self.nodes[1:], None], strict=True):
            if node.output[0] in values:
                continue
            inputs = [values[name] for name in node.input]
            given = {entry.name: helper.get_attribute_value(entry) for entry in node.attribute}
            if fuses and node.op_type == "Conv" and after and after.op_type == "Relu":
                values[after.output[0]] = torch.cudnn_convolution_relu(*inputs, *convolution_options(given))
            else:
                values[node.output[0]] = run_node(node.op_type, inputs, given)
        return values[self.output]


def convolution_options(given: dict[str, Any]) -> tuple[list[int], list[int], list[int], int]:
    return (
        given.get("strides", [1, 1]),
        given.get("pads", [0, 0])[:2],
        given.get("dilations", [1, 1]),
        given.get("group", 1),
    )


def run_node(operator: str, inputs: list[Any], given: dict[str, Any]) -> Tensor:
    x, *rest = inputs
    calls: dict[str, Callable[[], Tensor]] = {
        "Add": lambda: x + rest[0],
        "Clip": lambda: x.clamp(*rest),
        "Concat": lambda: torch.cat(inputs, given["axis"]),
        "Conv": lambda: torch.conv2d(*(*inputs, None)[:3], *convolution_options(given)),
        "DepthToSpace": lambda: functional.pixel_shuffle(x, given["blocksize"]),
        "Gelu": lambda: functional.gelu(x),
        "LayerNormalization": lambda: functional.layer_norm(x, x.shape[-1:], *rest),
        "Mul": lambda: x * rest[0],
        "PRelu": lambda: functional.prelu(x, rest[0].flatten()),
        "Relu": lambda: x.relu(),
        "Reshape": lambda: x.reshape(free_sides(rest[0], x)),
        "Sigmoid": lambda: x.sigmoid(),
        "SpaceToDepth": lambda: functional.pixel_unshuffle(x, given["blocksize"]),
        "Sub": lambda: x - rest[0],
        "Transpose": lambda: x.permute(given["perm"]),
    }
    if operator not in calls:
        raise SystemExit(f"this script has no PyTorch call for {operator}")
    return calls[operator]()


def free_sides(shape: list[int], x: Tensor) -> list[int]:
    """For the two reshapes of a pixel shuffle that was exported at a fixed size."""
    if x.ndim == 4:
        return [*shape[:4], *x.shape[2:]]
    return [*shape[:2], x.shape[2] * x.shape[3], x.shape[4] * x.shape[5]]


def time_in_pytorch(peer: Peer, picture: Tensor, fuses: bool) -> float:
    for _ in range(2):
        peer(picture, fuses)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        peer(picture, fuses)
    samples = []
    for _ in range(RUNS):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        graph.replay()
        start.record()
        for _ in range(LAUNCHES):
            graph.replay()
        end.record()
        end.synchronize()
        samples.append(1000 * float(start.elapsed_time(end)) / LAUNCHES)
    return statistics.median(samples)


def time_in_cupost(path: Path, width: int, height: int) -> dict[str, Any]:
    """The benchmark also checks the result against the cpu route."""
    command = [
        "cupost",
        "bench",
        "--json",
        "--kernels",
        "--only",
        "photograph",
        "--size",
        f"{width}x{height}",
    ]
    report = subprocess.run([*command, "-f", f"network:file={path}"], stdout=subprocess.PIPE, check=False)
    if report.returncode != 0:
        raise SystemExit(f"cupost bench failed on {path}:\n{report.stdout.decode()}")
    return dict(json.loads(report.stdout)["measurements"][-1])


def row(path: Path) -> str:
    peer = Peer(path, "cuda")

    def picture(width: int, height: int) -> Tensor:
        values = torch.rand(1, peer.channels, height, width, device="cuda", dtype=torch.float16)
        return values.to(memory_format=torch.channels_last)

    scale = peer(picture(32, 32), False).shape[-1] // 32
    width, height = WIDTH // scale, HEIGHT // scale
    theirs = min(time_in_pytorch(peer, picture(width, height), fuses) for fuses in (False, True))
    ours = time_in_cupost(path, width, height)
    kinds: dict[str, float] = {}
    for entry in ours["profile"]:
        kind = entry["name"].removeprefix("network:")
        kinds[kind] = kinds.get(kind, 0) + entry["microseconds"]
    profile = ", ".join(f"{kind} {time:.0f}" for kind, time in kinds.items())
    time = ours["microseconds"]
    return (
        f"| {path.stem} | {width}x{height} | {time:,.0f} | {theirs:,.0f} | {time / theirs:.2f} | {profile} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="*")
    models = parser.parse_args().models
    torch.backends.cudnn.benchmark = True
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
    print(
        "| model | from | cupost, µs | PyTorch, µs | ratio | cupost's passes, µs |\n|---|---|--:|--:|--:|---|"
    )
    with tempfile.TemporaryDirectory() as folder, torch.inference_mode():
        for path in [stack(16, Path(folder)), stack(32, Path(folder)), *models]:
            print(row(path), flush=True)


if __name__ == "__main__":
    main()
