"""The filter `network` against onnxruntime."""

import numpy as np
import operators  # noqa: F401
import pytest
from architectures import stack
from model_cases import CASES, EVEN, ODD
from networks import assert_matches, build, onnx, run_reference

from rig import host, noise, read_png, shared_file


def picture_for(model, size):
    """Noise on a slope, so that no part has the mean of the whole. It is grey for a model of one channel."""
    slope = np.add.outer(np.linspace(0, 40, size[1]), np.linspace(0, 36, size[0]))
    picture = (0.7 * noise(*size)[..., :3] + slope[..., None]).astype(np.uint8)
    is_luma = model.graph.input[0].type.tensor_type.shape.dim[1].dim_value == 1
    return picture[..., [0, 0, 0]] if is_luma else picture


@pytest.fixture
def compare(engine, tmp_path):
    """Runs a model on a picture of some size; onnxruntime may get an equivalent one."""

    def compare(model, size=ODD, reference=None, **saving):
        picture = picture_for(model, size)
        expected = run_reference(reference or model, picture)
        onnx.save(model, tmp_path / "model.onnx", **saving)
        assert_matches(engine(f"network:file={tmp_path}/model.onnx", picture), expected)

    return compare


@pytest.mark.parametrize("name", CASES)
def test_a_model(compare, name):
    compare(CASES[name].model(), CASES[name].picture)


@pytest.mark.parametrize(
    "size", [(1, 1), (2, 9), (131, 1), (16, 16), (64, 32), (65, 33), (641, 359)], ids=str
)
@pytest.mark.parametrize("name", ["stack_16", "span"])
def test_any_size(compare, name, size):
    compare(CASES[name].model(), size)


def shuffled(net, height, width):
    x = net.Reshape(net.conv(net.head(8), 8, 27, gain=0.25, bias=0.5), [-1, 3, 3, 3, height, width])
    return net.Reshape(net.Transpose(x, perm=[0, 1, 4, 2, 5, 3]), [-1, 3, 3 * height, 3 * width])


def unshuffled(net, height, width):
    x = net.Reshape(net.input, [1, 3, height // 2, 2, width // 2, 2])
    x = net.Reshape(net.Transpose(x, perm=[0, 1, 3, 5, 2, 4]), [1, 12, height // 2, width // 2])
    return net.tail(x, 12, scale=2, gain=0.5)


def doubled(net, height, width):
    return net.tail(net.Resize(net.head(8), None, None, [1, 8, 2 * height, 2 * width], mode="linear"), 8)


def restored(net, height, width):
    x = net.head(8)
    small = net.conv(x, 8, 8, strides=[2, 2])
    return net.tail(net.Add(x, net.Resize(small, None, None, [1, 8, height, width], mode="linear")), 8)


def cropped(net, height, width):
    return net.tail(net.Slice(net.head(8), [2, 0], [height - 3, width], [2, 3]), 8)


def spread(net, height, width):
    return net.tail(
        net.transposed(net.head(8), 8, 8, 3, strides=[2, 2], output_shape=[2 * height, 2 * width]), 8
    )


@pytest.mark.parametrize("describe", [shuffled, unshuffled, doubled, restored, cropped, spread])
def test_a_model_of_a_fixed_size_runs_at_another(compare, describe):
    def declared_at(width, height):
        return build(lambda net: describe(net, height, width), size=(height, width))

    size = EVEN if describe is unshuffled else ODD
    compare(declared_at(32, 32), size, reference=declared_at(*size))


def small(net):
    return stack(net, 8)


@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_other_floats(compare, dtype):
    compare(build(small, dtype=dtype), reference=build(small))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_weights_as_lists_of_numbers(compare, dtype):
    model = build(small, dtype=dtype)
    for tensor in model.graph.initializer:
        values = onnx.numpy_helper.to_array(tensor)
        tensor.CopyFrom(onnx.helper.make_tensor(tensor.name, tensor.data_type, values.shape, values.ravel()))
    compare(model, reference=build(small))


def test_weights_listed_among_the_inputs(compare):
    model = build(small)
    for tensor in model.graph.initializer:
        model.graph.input.append(
            onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        )
    compare(model, reference=build(small))


@pytest.mark.parametrize("in_one_file", [True, False])
def test_weights_in_other_files(compare, in_one_file):
    options = {"all_tensors_to_one_file": in_one_file, "location": "model.onnx.data", "size_threshold": 100}
    compare(build(small), save_as_external_data=True, **options)


@pytest.mark.parametrize(
    "name",
    [
        "espcn/pytorch_super_resolution",
        "fsrcnn/FSRCNN_x2",
        "fsrcnn/FSRCNN-small_x2",
        "rt4ksr/rt4ksr_x2",
        "spanf/spanf_x4",
    ],
)
def test_a_published_model(engine, name):
    path = shared_file(f"models/{name}.onnx")
    model = onnx.load(path)
    picture = read_png(host.ROOT / "docs/filters/coffee.png")[:100, :150, :3]
    sides = model.graph.input[0].type.tensor_type.shape.dim
    if sides[1].dim_value == 1:
        picture = picture[..., [1, 1, 1]]
    if sides[2].dim_value:
        picture = np.pad(
            picture, [(0, sides[2].dim_value - 100), (0, sides[3].dim_value - 150), (0, 0)], "wrap"
        )
    assert_matches(engine(f"network:file={path}", picture), run_reference(model, picture))
