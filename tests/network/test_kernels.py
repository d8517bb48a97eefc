"""Each kernel that a model can be given, and the layers that share one."""

import itertools

import pytest
from networks import assert_matches, build, onnx, run_reference

from rig import noise


@pytest.fixture
def passes_of(engine, tmp_path):
    """Checks a model against onnxruntime, and returns the kinds of its passes between the first and last."""

    def passes_of(describe, size=(131, 29)):
        model, picture = build(describe), noise(*size)[..., :3]
        onnx.save(model, tmp_path / "model.onnx")
        assert_matches(engine(f"network:file={tmp_path}/model.onnx", picture), run_reference(model, picture))
        return [name.removeprefix("network:") for name in engine.passes[1:-1]]

    return passes_of


@pytest.mark.parametrize("width, most", [(16, 5), (11, 2), (32, 3), (21, 2)])
@pytest.mark.parametrize("has_head, has_tail", list(itertools.product([True, False], repeat=2)))
def test_every_strip(passes_of, width, most, has_head, has_tail):
    for middle in range(1 if has_head or has_tail else 2, most + 1):

        def describe(net, middle=middle):
            x = net.head(width, 3 if has_head else 1)
            for _ in range(middle):
                x = net.PRelu(net.conv(x, width, width, gain=1.1), net.uniform(-0.2, 0.6, width, 1, 1))
            return net.tail(x, width, 3 if has_tail else 1)

        assert passes_of(describe) == ["convolution"] * (not has_head) + ["strip"] + ["convolution"] * (
            not has_tail
        )


def test_a_strip_whose_layers_differ_in_width(passes_of):
    def describe(net):
        x = net.head(7, 1)
        for inputs, outputs in [(7, 30), (30, 3), (3, 9)]:
            x = net.Relu(
                net.Mul(net.conv(x, inputs, outputs, gain=1.5), net.uniform(0.5, 1.5, outputs, 1, 1))
            )
        return net.tail(x, 9, 1)

    assert passes_of(describe) == ["convolution", "strip", "convolution"]


def test_a_tensor_that_is_read_again_ends_a_strip(passes_of):
    def describe(net):
        kept = net.Relu(net.conv(net.head(16), 16, 16))
        return net.tail(net.Relu(net.Add(net.conv(net.Relu(net.conv(kept, 16, 16)), 16, 16), kept)), 16)

    assert passes_of(describe) == ["strip", "convolution", "convolution", "convolution"]


@pytest.mark.parametrize("width", [1, 5, 32, 48, 64, 100])
def test_every_width_of_convolution(passes_of, width):
    assert passes_of(lambda net: net.tail(net.head(width, 5), width, 5, gain=0.4)) == ["convolution"] * 2


def test_more_inputs_than_one_gather_takes(passes_of):
    def describe(net):
        return net.tail(net.Concat(*(net.head(3, 1) for _ in range(17)), axis=1), 51)

    assert passes_of(describe).count("gather") == 3
