"""Unsupported and damaged models get a quick message with the file, the node and the cause."""

import os
import re
import time

import numpy as np
import pytest
from architectures import stack
from model_cases import floats
from networks import build, onnx


@pytest.fixture
def refusal(rig, tmp_path):
    """What `cupost check` says of a model, of some bytes, or of a file."""

    def refusal(content=None, path=tmp_path / "bad.onnx"):
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.SerializeToString())
        start = time.monotonic()
        message = rig.cupost("check", "-f", f"network:file={path}", status=1).stderr
        assert time.monotonic() - start < 10
        assert path.name in message
        return message

    return refusal


def small_model(**options):
    return build(lambda net: stack(net, 4), **options)


def with_weight(value, dtype=np.float32):
    return lambda net, x: net.Conv(x, np.full((3, 3, 1, 1), value, dtype), name="bad")


def padded_to_a_multiple(net, x):
    missing = net.Mod(net.Neg(net.sides(x)), [8])
    return net.Pad(x, net.Concat([0] * 6, missing, axis=0), name="bad")


NODES = {
    "operator": (lambda net, x: net.GridSample(x, x, name="bad"), "GridSample.*not supported"),
    "domain": (lambda net, x: net.Relu(x, name="bad", domain="com.example"), "com.example"),
    "second result": (lambda net, x: net.Dropout(x, name="bad", outputs=2)[1], "only its first result"),
    "unknown input": (lambda net, x: net.Add(x, "nothing", name="bad"), 'no earlier node makes "nothing"'),
    "cycle": (lambda net, x: net.Add(x, "bad:0", name="bad"), "no earlier node makes"),
    "no weights": (lambda net, x: net.Conv(x, name="bad"), "lacks input 2"),
    "computed weights": (lambda net, x: net.Conv(x, x, name="bad"), "must be a constant"),
    "NaN": (with_weight(np.nan), "not a finite number"),
    "infinity": (with_weight(np.inf, np.float16), "not a finite number"),
    "past single precision": (with_weight(1e300, np.float64), "not a finite number"),
    "division by zero": (lambda net, x: net.Div(x, 0.0, name="bad"), "not finite"),
    "wrong channels": (lambda net, x: net.conv(x, 4, 3, name="bad"), "do not fit 3 channels"),
    "many channels": (lambda net, x: net.conv(x, 3, 5000, 1, name="bad"), "5000.*to 4096"),
    "three dimensions": (
        lambda net, x: net.Conv(x, net.uniform(0, 1, 3, 3, 1, 1, 1), name="bad"),
        "two dimensions",
    ),
    "stride": (lambda net, x: net.conv(x, 3, 3, strides=[0, 1], name="bad"), "stride is 0"),
    "padding": (lambda net, x: net.conv(x, 3, 3, pads=[2**62] * 4, name="bad"), "padding"),
    "blocks": (lambda net, x: net.DepthToSpace(x, blocksize=2, name="bad"), "2x2 from 3 channels"),
    "integers": (lambda net, x: net.Cast(x, to=onnx.TensorProto.UINT8, name="bad"), "not a float"),
    "constant picture": (
        lambda net, x: net.Add(x, net.uniform(0, 1, 8, 8), name="bad"),
        "one for each channel",
    ),
    "wide Pad": (lambda net, x: net.Pad(x, [0] * 7 + [10**6], name="bad"), "padding is 1000000"),
    "side by side": (lambda net, x: net.Concat(x, x, axis=3, name="bad"), "only along channels"),
    "padded channels": (lambda net, x: net.Pad(x, [0, 1] + [0] * 6, name="bad"), "only on rows and columns"),
    "flip": (lambda net, x: net.Slice(x, [-1], [-(2**62)], [3], [-1], name="bad"), "step"),
    "crop to a size": (
        lambda net, x: net.Slice(x, [0], [64], [3], name="bad"),
        "changes with the picture's size",
    ),
    "crop to a large size": (
        lambda net, x: net.Slice(x, [0], [3000], [3], name="bad"),
        "changes with the picture",
    ),
    "pad to a multiple": (padded_to_a_multiple, "changes with the picture's size"),
    "resize to a size": (
        lambda net, x: net.Resize(x, None, None, [1, 3, 64, 64], name="bad"),
        "neither a multiple",
    ),
    "scale": (lambda net, x: net.Resize(x, None, floats(1, 1, 1e9, 1), name="bad"), "scale"),
    "antialias": (
        lambda net, x: net.Resize(x, None, floats(1, 1, 0.5, 0.5), mode="linear", antialias=1, name="bad"),
        "antialias",
    ),
    "mode": (lambda net, x: net.Resize(x, None, floats(1, 1, 2, 2), mode="area", name="bad"), 'mode "area"'),
    "transposed": (lambda net, x: net.conv(net.Transpose(x, perm=[0, 1, 3, 2]), 3, 3, name="bad"), "NCHW"),
    "softmax of rows": (lambda net, x: net.Softmax(x, name="bad"), "only over the channels"),
    "sizes differ": (lambda net, x: net.Add(x, net.conv(x, 3, 3, pads=[0] * 4), name="bad"), "do not fit"),
    "huge constant": (
        lambda net, x: net.Add(x, net.ConstantOfShape([2**16, 2**16], name="bad")),
        "too much memory",
    ),
    "zeros like the picture": (
        lambda net, x: net.Add(x, net.ConstantOfShape(net.Shape(x), name="bad")),
        "as large as the picture",
    ),
}


@pytest.mark.parametrize("name", NODES)
def test_a_node_is_named_with_its_fault(refusal, name):
    describe, cause = NODES[name]
    assert re.search(f'"bad".*{cause}', refusal(build(lambda net: describe(net, net.input))))


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"channels": 4}, "1 or 3 channels"),
        ({"size": ["length"]}, "1 or 3 channels"),
        ({"size": [8, 2**40]}, "a side of its input"),
        ({"dtype": np.uint8}, "must be of floats"),
        ({"opset": 6}, "opset 6"),
    ],
)
def test_an_input_that_is_no_picture(refusal, options, cause):
    assert cause in refusal(build(lambda net: net.Relu(net.input), **options))


@pytest.mark.parametrize(
    "describe, cause",
    [
        (lambda net: net.head(5), "has 5 channels"),
        (lambda net: net.Flatten(net.input), "is not a picture"),
        (lambda net: net.GlobalAveragePool(net.input), "is not a picture"),
        (lambda net: net.Identity([1.0]), "does not depend on the picture"),
    ],
)
def test_an_output_that_is_no_picture(refusal, describe, cause):
    assert cause in refusal(build(describe))


@pytest.mark.parametrize("ports", ["input", "output"])
def test_two_inputs_or_outputs(refusal, ports):
    model = small_model()
    getattr(model.graph, ports).add().name = "another"
    assert f"2 {ports}s" in refusal(model)


def test_only_nodes_on_the_picture_count_towards_the_limit(rig, refusal, tmp_path):
    def chain(net, length):
        x = net.input
        for _ in range(length):
            x = net.Add(x, net.Neg(net.Constant(value_float=0.001)))
        return x

    assert "more than 512 nodes" in refusal(build(lambda net: chain(net, 513)))
    onnx.save(build(lambda net: chain(net, 512)), tmp_path / "good.onnx")
    rig.cupost("check", "-f", f"network:file={tmp_path}/good.onnx")


def test_names_stay_text(refusal):
    message = refusal(build(lambda net: net.Unknown(net.input, name="a{}\x1b[2J\nb" + "c" * 100_000)))
    assert "a{}\\u001b[2J\\nb" in message
    assert len(message) < 1000


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "not an ONNX model"),
        (b"<!DOCTYPE html><html></html>", "not an ONNX model"),
        (b"PK\x03\x04" + bytes(30), "torch.onnx.export"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ],
)
def test_another_kind_of_file(refusal, content, cause):
    assert cause in refusal(content)


def test_a_file_that_is_cut_short(refusal):
    whole = small_model().SerializeToString()
    for length in (9, len(whole) // 2, len(whole) - 6, len(whole) - 1):
        assert "cut short" in refusal(whole[:length])


def test_weights_that_are_fewer_than_their_shape(refusal):
    model = small_model()
    model.graph.initializer[0].dims[0] = 2**30
    assert re.search('"Conv_0".*does not have', refusal(model))


def test_a_file_past_the_limit(refusal, tmp_path):
    (tmp_path / "bad.onnx").touch()
    os.truncate(tmp_path / "bad.onnx", 65 << 20)
    assert "64 MiB" in refusal()


def test_external_data(refusal, tmp_path):
    path = tmp_path / "model" / "bad.onnx"
    path.parent.mkdir()
    onnx.save(small_model(), path, save_as_external_data=True, location="weights", size_threshold=0)
    model = onnx.load(path, load_external_data=False)

    def with_weights_in(location):
        for tensor in model.graph.initializer:
            next(entry for entry in tensor.external_data if entry.key == "location").value = location
        return refusal(model, path)

    outside = (path.parent / "weights").rename(tmp_path / "weights")
    (path.parent / "link").symlink_to(outside)
    for location in ("../weights", str(outside), "link", ""):
        assert "not a file in the model's folder" in with_weights_in(location)
    assert re.search("weights.*No such file", with_weights_in("weights"))
    (path.parent / "weights").write_bytes(outside.read_bytes()[:-1])
    assert "too short" in with_weights_in("weights")
    os.truncate(path.parent / "weights", 64 << 20)
    assert "64 MiB" in with_weights_in("weights")
    os.mkfifo(path.parent / "pipe")
    assert "pipe" in with_weights_in("pipe")
