"""The network that cupost's fused kernel runs: a chain of 3x3 convolutions that corrects its input.

All parameters are one tensor of layers x outputs x (taps x inputs, bias, PRelu slope). The first and last
layers are padded to the full width, so that the optimiser treats all layers in one batch.
"""

from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor
from torch.nn import functional

LAYERS = 7
WIDTH = 16
BIAS, SLOPE = 9 * WIDTH, 9 * WIDTH + 1
# With these, every parameter wants steps of a like size. They are powers of two, and folded in at export.
INPUT_GAIN, OUTPUT_GAIN, SLOPE_GAIN = 4.0, 0.125, 2.0

# The kernel, bias and slope of one layer. The last layer has no slope.
Layer = tuple[Tensor, Tensor, Tensor | None]


def kernels(parameters: Tensor) -> Tensor:
    """A view of layers x outputs x rows x columns x inputs."""
    return parameters[..., :BIAS].unflatten(-1, (3, 3, WIDTH))


def used(outputs: int) -> Tensor:
    """1 for a parameter, 0 for padding."""
    mask = torch.ones(LAYERS, WIDTH, SLOPE + 1)
    kernels(mask)[0, ..., 1:] = 0
    mask[-1, outputs:] = 0
    mask[-1, :, SLOPE] = 0
    return mask


def initial(outputs: int) -> Tensor:
    """Edge detectors, then layers that mostly pass them on, then no correction at all."""
    parameters = torch.zeros(LAYERS, WIDTH, SLOPE + 1)
    kernel = kernels(parameters)
    kernel[1:-1].normal_(0, 0.05)
    kernel[1:-1, :, 1, 1] += 0.8 * torch.eye(WIDTH)
    first = 0.4 * torch.randn(WIDTH, 3, 3)
    kernel[0, ..., 0] = first - first.mean((1, 2), keepdim=True)
    parameters[..., SLOPE] = 0.3 / SLOPE_GAIN
    # A constant channel, by which later layers tell the picture's border from an edge to black.
    kernel[0, 0] = 0
    parameters[0, 0, BIAS] = 0.5
    kernel[1, ..., 0] = 0
    return parameters * used(outputs)


def correction(parameters: Tensor, luma: Tensor, outputs: int) -> Tensor:
    """What to add to `luma`, of pictures x rows x columns x 1, for each output. Half precision on a GPU."""
    precision = torch.float16 if luma.is_cuda else torch.float32
    kernel, bias, slope = parameters.to(precision).split([BIAS, 1, 1], -1)
    # cuDNN wants each of these contiguous, with channels last.
    weights = kernel.contiguous().unflatten(-1, (3, 3, WIDTH)).permute(0, 1, 4, 2, 3).unbind()
    biases = bias.flatten(1).contiguous().unbind()
    slopes = (SLOPE_GAIN * slope.flatten(1)).contiguous().unbind()
    x = functional.pad((luma * INPUT_GAIN).to(precision), (0, WIDTH - 1)).permute(0, 3, 1, 2)
    for layer in range(LAYERS):
        x = functional.conv2d(x, weights[layer], biases[layer], padding=1)
        if layer < LAYERS - 1:
            x = functional.prelu(x, slopes[layer])
    return x.permute(0, 2, 3, 1)[..., :outputs].float() * OUTPUT_GAIN


def fold(parameters: Tensor, outputs: int, luma: Tensor) -> list[Layer]:
    """The plain layers, with each channel scaled so that it peaks near 2 on `luma`, pictures x 1 x h x w."""
    parameters = parameters.half().float()
    layers: list[Layer] = []
    scale = torch.tensor([1 / INPUT_GAIN])  # of the exported activations, over the trained ones

    def unscaled(layer: int, count: int, scale: Tensor) -> tuple[Tensor, Tensor]:
        kernel = kernels(parameters)[layer, :count, ..., : len(scale)] / scale
        return kernel.permute(0, 3, 1, 2).contiguous(), parameters[layer, :count, BIAS]

    for layer in range(LAYERS - 1):
        kernel, bias = unscaled(layer, WIDTH, scale)
        slope = parameters[layer, :, SLOPE] * SLOPE_GAIN
        luma = functional.prelu(functional.conv2d(luma, kernel, bias, padding=1), slope)
        scale = (2 / luma.abs().amax((0, 2, 3))).log2().round().clamp(-8, 2).exp2()
        luma = luma * scale[:, None, None]
        layers.append((kernel * scale[:, None, None, None], bias * scale, slope))
    kernel, bias = unscaled(LAYERS - 1, outputs, scale)
    return [*layers, (kernel * OUTPUT_GAIN, bias * OUTPUT_GAIN, None)]


def run_rounded(layers: list[Layer], luma: Tensor) -> Tensor:
    """As tensor cores with half accumulators would: rounded after every tap. Before DepthToSpace."""
    height, width = luma.shape[2:]
    x = luma.half()
    for kernel, bias, slope in layers:
        padded, kernel = functional.pad(x.float(), (1, 1, 1, 1)), kernel.half().float()
        x = bias.half()[:, None, None]
        for row in range(3):
            for column in range(3):
                window = padded[..., row : row + height, column : column + width]
                x = (x + functional.conv2d(window, kernel[..., row, column, None, None])).half()
        if slope is not None:
            x = functional.prelu(x.float(), slope).half()
    return x.float() + luma


def export(layers: list[Layer], path: Path) -> None:
    """Writes an ONNX file that takes luma of any size."""
    nodes, constants = [], []

    def append(operator: str, name: str, inputs: list[str], **attributes: Any) -> str:
        nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def constant(name: str, values: Tensor) -> str:
        constants.append(numpy_helper.from_array(values.contiguous().numpy(), name))
        return name

    x = "luma"
    for i, (kernel, bias, slope) in enumerate(layers):
        inputs = [x, constant(f"kernel{i}", kernel), constant(f"bias{i}", bias)]
        x = append("Conv", f"convolution{i}", inputs, kernel_shape=[3, 3], pads=[1, 1, 1, 1])
        if slope is not None:
            x = append("PRelu", f"rectifier{i}", [x, constant(f"slope{i}", slope[:, None, None])])
    x = append("Add", "corrected", [x, "luma"])
    size = ["height", "width"]
    if len(layers[-1][0]) == 4:
        x = append("DepthToSpace", "upscaled", [x], blocksize=2, mode="CRD")
        size = ["output_height", "output_width"]
    graph = helper.make_graph(
        nodes,
        path.stem,
        [helper.make_tensor_value_info("luma", onnx.TensorProto.FLOAT, [1, 1, "height", "width"])],
        [helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, [1, 1, *size])],
        constants,
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    path.write_bytes(model.SerializeToString())
