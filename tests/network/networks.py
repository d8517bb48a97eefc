"""Builds ONNX models with seeded weights, and says what onnxruntime makes of a picture."""

import numpy as np
import pytest

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

END = 2**63 - 1


class Net:
    """A graph in the making. `net.Relu(x)` adds a node and returns the name of its result.

    Inputs that are not names become initializers, and None is one that is left out.
    """

    def __init__(self, channels=3, opset=17, size=("height", "width"), dtype=np.float32, channels_last=False):
        self.channels, self.opset, self.dtype, self.channels_last = channels, opset, dtype, channels_last
        self.shape = [1, *size, channels] if channels_last else [1, channels, *size]
        self.input = "picture"
        self.nodes, self.initializers = [], []
        self.random = np.random.default_rng(1)

    def __getattr__(self, operator):
        def add(*inputs, outputs=1, name=None, **attributes):
            name = name or f"{operator}_{len(self.nodes)}"
            results = [f"{name}:{index}" for index in range(outputs)]
            names = [self._name_of(value) for value in inputs]
            self.nodes.append(onnx.helper.make_node(operator, names, results, name, **attributes))
            return results[0] if outputs == 1 else results

        return add

    def _name_of(self, value):
        if value is None or isinstance(value, str):
            return value or ""
        array = np.asarray(value)
        if array.dtype.kind == "f" and not isinstance(value, np.ndarray):
            array = array.astype(self.dtype)
        self.initializers.append(onnx.numpy_helper.from_array(array, f"constant_{len(self.initializers)}"))
        return self.initializers[-1].name

    def uniform(self, low, high, *shape):
        return self.random.uniform(low, high, shape).astype(self.dtype)

    def weights(self, fan_in, *shape, gain=1):
        """They keep the size of activations."""
        return self.uniform(-1, 1, *shape) * self.dtype(gain * (3 / fan_in) ** 0.5)

    def conv(self, x, inputs, outputs, kernel=3, gain=1, bias=0.0, **attributes):
        """Keeps the size, unless the attributes say otherwise. The biases lie around `bias`."""
        rows, columns = np.broadcast_to(kernel, 2).tolist()
        if "pads" not in attributes and "auto_pad" not in attributes:
            down, across = attributes.get("dilations", (1, 1))
            attributes["pads"] = [rows // 2 * down, columns // 2 * across] * 2
        each = inputs // attributes.get("group", 1)
        weights = self.weights(each * rows * columns, outputs, each, rows, columns, gain=gain)
        biases = None if bias is None else self.uniform(bias - 0.1, bias + 0.1, outputs)
        return self.Conv(x, weights, biases, **attributes)

    def transposed(self, x, inputs, outputs, kernel, gain=1, bias=0.0, **attributes):
        rows, columns = np.broadcast_to(kernel, 2).tolist()
        groups = attributes.get("group", 1)
        fan_in = inputs // groups * max(rows * columns / np.prod(attributes.get("strides", 1)), 1)
        weights = self.weights(fan_in, inputs, outputs // groups, rows, columns, gain=gain)
        return self.ConvTranspose(x, weights, self.uniform(bias - 0.1, bias + 0.1, outputs), **attributes)

    def head(self, channels, kernel=3):
        """Features of the picture, of either sign and of order 1."""
        return self.conv(self.input, self.channels, channels, kernel, gain=1.5)

    def tail(self, x, channels, kernel=3, scale=1, gain=0.25):
        """Makes a picture in which few values are clipped."""
        x = self.conv(x, channels, self.channels * scale**2, kernel, gain=gain, bias=0.5)
        return x if scale == 1 else self.DepthToSpace(x, blocksize=scale, mode="CRD")

    def sides(self, x):
        """The height and width of a tensor, computed in the graph."""
        return self.Slice(self.Shape(x), [2], [4])

    def model(self, output):
        kind = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(self.dtype))
        graph = onnx.helper.make_graph(
            self.nodes,
            "test",
            [onnx.helper.make_tensor_value_info(self.input, kind, self.shape)],
            [onnx.helper.make_tensor_value_info(output, kind, None)],
            self.initializers,
        )
        opsets = [onnx.helper.make_opsetid("", self.opset)]
        return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10)


def build(describe, **options):
    """`describe` takes a Net with these options, and returns its output."""
    net = Net(**options)
    return net.model(describe(net))


def run_reference(model, picture):
    """Takes RGB bytes, and returns levels from 0 to 255, not rounded. One channel needs a grey picture."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    (port,) = session.get_inputs()
    has_channels_last = port.shape[1] not in (1, 3)
    values = (picture[None, ..., : port.shape[3 if has_channels_last else 1]] / 255).astype(np.float32)
    (result,) = session.run(None, {port.name: values if has_channels_last else values.transpose(0, 3, 1, 2)})
    result = result[0] if has_channels_last else result[0].transpose(1, 2, 0)
    return np.broadcast_to(np.clip(result, 0, 1) * 255, (*result.shape[:2], 3))


def assert_matches(result, expected):
    assert result.shape == expected.shape
    # Or wrong values could hide behind the clipping, or in a flat picture.
    assert np.mean((expected > 0) & (expected < 255)) > 0.7
    assert expected.std() > 4
    errors = np.abs(result - np.rint(expected))
    assert errors.max() <= 3
    assert np.mean(errors <= 1) >= 0.999
