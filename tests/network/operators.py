"""Models around each operator and option."""

import numpy as np
from model_cases import EVEN, ODD, around, case, channels_last, floats, node, scale_and_bias
from networks import END, onnx


def convolution(name, inputs, outputs, kernel, picture=ODD, **attributes):
    def middle(net, x):
        return net.conv(x, inputs, outputs, kernel, **attributes)

    around(f"conv_{name}", middle, inputs, outputs, picture=picture)


def transposed(name, kernel, **attributes):
    around(f"transposed_{name}", lambda net, x: net.transposed(x, 8, 6, kernel, **attributes), 8, 6)


for side in (1, 3, 5, 7, 9):
    convolution(f"{side}x{side}", 16, 16, side)
for inputs, outputs in [(1, 1), (5, 7), (13, 17), (24, 40), (33, 3), (64, 64), (100, 72)]:
    convolution(f"{inputs}_to_{outputs}", inputs, outputs, 3)
convolution("1x7", 8, 8, (1, 7))
convolution("5x1", 8, 8, (5, 1))
convolution("even_kernel", 8, 8, (2, 4), pads=[0, 2, 1, 1])
convolution("no_bias", 8, 8, 3, bias=None)
convolution("no_padding", 8, 8, 5, pads=[0] * 4)
convolution("wide_padding", 8, 8, 3, pads=[4, 0, 1, 3])
convolution("stride_2", 8, 16, 3, strides=[2, 2])
convolution("strides_differ", 8, 8, 5, strides=[3, 2])
convolution("stride_past_the_kernel", 8, 8, 1, strides=[2, 2])
convolution("dilated", 16, 16, 3, dilations=[2, 2])
convolution("dilated_and_strided", 8, 8, 3, dilations=[4, 3], strides=[1, 2])
convolution("groups", 12, 18, 3, group=3)
convolution("depthwise", 16, 16, 7, group=16)
convolution("depthwise_doubling", 5, 10, 3, group=5)
convolution("valid", 8, 8, 3, auto_pad="VALID")
convolution("same_upper", 8, 8, 4, auto_pad="SAME_UPPER")
convolution("same_lower", 8, 8, 4, auto_pad="SAME_LOWER")
convolution("same_lower_strided", 8, 8, 3, auto_pad="SAME_LOWER", strides=[2, 2])
convolution("same_upper_strided", 8, 8, 3, EVEN, auto_pad="SAME_UPPER", strides=[2, 2])

transposed("2x2", 2, strides=[2, 2])
transposed("4x4", 4, strides=[2, 2], pads=[1] * 4)
transposed("no_stride", 3)
transposed("output_padding", 3, strides=[2, 2], pads=[1] * 4, output_padding=[1, 1])
transposed("extended", 2, strides=[3, 3], output_padding=[2, 1])
transposed("uneven", (3, 5), strides=[2, 3], pads=[0, 2, 1, 0])
transposed("dilated", 3, strides=[2, 2], dilations=[2, 3])
transposed("groups", 4, strides=[2, 2], pads=[1] * 4, group=2)
transposed("same_upper", 5, strides=[2, 2], auto_pad="SAME_UPPER")
transposed("same_lower", 5, strides=[2, 2], auto_pad="SAME_LOWER")

for operator in (
    "Relu",
    "Sigmoid",
    "Tanh",
    "Erf",
    "Abs",
    "Neg",
    "HardSigmoid",
    "HardSwish",
    "Identity",
    "Dropout",
):
    node(operator.lower(), operator)
node("leaky_relu", "LeakyRelu", alpha=0.2)
node("prelu", "PRelu", np.linspace(-0.5, 1.5, 8, dtype=np.float32).reshape(8, 1, 1))
node("prelu_shared", "PRelu", floats(0.3))
node("gelu", "Gelu", opset=20)
node("gelu_tanh", "Gelu", opset=20, approximate="tanh")
node("clip", "Clip", -0.3, 0.6)
node("clip_above", "Clip", None, 0.2)
node("clip_by_attributes", "Clip", opset=9, min=-0.3, max=0.6)
node("max", "Max", 0.1)
node("min", "Min", 0.1)
node("softmax", "Softmax", axis=1)
around("exp", lambda net, x: net.Exp(net.Neg(net.Abs(x))))
around("cube", lambda net, x: net.Pow(net.Tanh(x), 3.0))
around("root", lambda net, x: net.Reciprocal(net.Sqrt(net.Add(net.Abs(x), 1.0))))
around("silu", lambda net, x: net.Mul(x, net.Sigmoid(x)))
around("casts", lambda net, x: net.CastLike(net.Cast(x, to=onnx.TensorProto.DOUBLE), x))


def erf_gate(net, x):
    return net.Add(net.Erf(net.Div(x, 2**0.5)), 1.0)


around("gelu_halved_last", lambda net, x: net.Mul(net.Mul(x, erf_gate(net, x)), 0.5))
around("gelu_halved_first", lambda net, x: net.Mul(net.Mul(0.5, erf_gate(net, x)), x))
around("gelu_lookalike", lambda net, x: net.Mul(x, erf_gate(net, net.Mul(x, 2.0))))


def arithmetic(operator):
    def apply(net, first, second):
        return getattr(net, operator)(first, second)

    def positive(net, x):
        return net.Add(net.Sigmoid(x), 0.5)

    def other(net, channels=8):
        return positive(net, net.head(channels))

    operands = {
        "number": lambda net: 1.25,
        "channels": lambda net: net.uniform(0.7, 1.5, 1, 8, 1, 1),
        "tensor": other,
        "one_channel": lambda net: other(net, 1),
        "one_pixel": lambda net: net.GlobalAveragePool(other(net)),
    }
    for name, operand in operands.items():
        around(
            f"{operator.lower()}_{name}",
            lambda net, x, operand=operand: apply(net, x, operand(net)),
            gain=0.12,
        )
        if operator in ("Sub", "Div"):
            around(
                f"{operator.lower()}_{name}_first",
                lambda net, x, operand=operand: apply(net, operand(net), positive(net, x)),
                gain=0.12,
            )


for operator in ("Add", "Sub", "Mul", "Div"):
    arithmetic(operator)
around("sum", lambda net, x: net.Sum(x, net.head(8), net.Tanh(x)))
around("one_channel_spread", lambda net, x: net.Mul(x, net.uniform(-1, 1, 5, 1, 1)), 1, 5)

around("concat", lambda net, x: net.Concat(x, net.input, net.Relu(x), axis=1), 5, 13)
around("concat_twice_the_same", lambda net, x: net.Concat(x, x, axis=-3), 8, 16)
node("slice_channels", "Slice", [1], [-2], [1], after=5)
node("slice_channels_backwards", "Slice", [-1], [-END], [1], [-3], after=3)
node("slice_border", "Slice", [2, 3], [-1, END], [2, 3])
node("slice_steps", "Slice", [0, 1, 1], [END, END, -2], [1, 2, 3], [2, 2, 3], after=4)
node("slice_by_attributes", "Slice", opset=9, starts=[2, 4], ends=[8, -4], axes=[1, 3], after=6)
node("gather_channels", "Gather", [7, 0, 0, -2], axis=1, after=4)
node("tile_channels", "Tile", [1, 3, 1, 1], after=24)
around("split_gate", lambda net, x: net.Mul(*net.Split(x, axis=1, outputs=2)), 16, 8)
around(
    "split_sizes", lambda net, x: net.Concat(*net.Split(x, [1, 4, 3], axis=1, outputs=3)[::-2], axis=1), 8, 4
)
around("split_uneven", lambda net, x: net.Split(x, axis=1, outputs=3, num_outputs=3)[2], 8, 2, opset=18)
around(
    "slice_to_computed_size",
    lambda net, x: net.Slice(net.Pad(x, [0, 0, 1, 2, 0, 0, 3, 1]), [0, 0], net.sides(x), [2, 3]),
)

for block in (2, 3):
    for mode in ("DCR", "CRD"):
        around(
            f"depth_to_space_{block}_{mode.lower()}",
            lambda net, x, block=block, mode=mode: net.DepthToSpace(x, blocksize=block, mode=mode),
            3 * block**2,
            3,
        )
    node(f"space_to_depth_{block}", "SpaceToDepth", blocksize=block, after=8 * block**2, picture=EVEN)


def resize(name, down, across, **attributes):
    node(f"resize_{name}", "Resize", None, floats(1, 1, down, across), **attributes)


for mode in ("nearest", "linear", "cubic"):
    for coordinates in ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"):
        resize(f"{mode}_{coordinates}", 2, 2, mode=mode, coordinate_transformation_mode=coordinates)
    resize(f"{mode}_fraction", 1.25, 2.5, mode=mode)
    resize(f"{mode}_down", 0.5, 0.25, mode=mode)
for rounding in ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"):
    resize(rounding, 2, 4, coordinate_transformation_mode="asymmetric", nearest_mode=rounding)
resize("cubic_coefficient", 3, 3, mode="cubic", cubic_coeff_a=-0.5)
node("resize_axes", "Resize", None, floats(3, 2), axes=[3, 2], mode="linear")
node("resize_opset_10", "Resize", floats(1, 1, 2, 3), opset=10, mode="linear")
node("resize_opset_10_down", "Resize", floats(1, 1, 0.75, 0.5), opset=10)
node("resize_opset_11", "Resize", floats(), floats(1, 1, 2, 2), opset=11, mode="linear")
node("upsample", "Upsample", floats(1, 1, 2, 2), opset=9)
node("upsample_by_attribute", "Upsample", opset=7, scales=[1.0, 1.0, 3.0, 2.0], mode="linear")


def resized_to(net, x, sides):
    return net.Resize(
        x, None, None, net.Concat(net.Slice(net.Shape(x), [0], [2]), sides, axis=0), mode="linear"
    )


def times(net, sides, factor):
    product = net.Mul(net.Cast(sides, to=onnx.TensorProto.FLOAT), factor)
    return net.Cast(net.Floor(product), to=onnx.TensorProto.INT64)


around("resize_to_a_multiple", lambda net, x: resized_to(net, x, net.Mul(net.sides(x), [2, 3])))
around("resize_to_a_rounded_size", lambda net, x: resized_to(net, x, times(net, net.sides(x), 1.5)))
around(
    "resize_to_another_tensor",
    lambda net, x: resized_to(net, net.conv(x, 8, 8, strides=[3, 2]), net.sides(x)),
)
around(
    "expand_one_pixel",
    lambda net, x: net.Concat(x, net.Expand(net.GlobalMaxPool(x), net.Shape(x)), axis=1),
    4,
    8,
    0.1,
)

for operator, name in [("MaxPool", "max_pool"), ("AveragePool", "average_pool")]:
    node(name, operator, kernel_shape=[2, 2], strides=[2, 2])
    node(f"{name}_padded", operator, kernel_shape=[3, 5], pads=[1, 2, 1, 2])
    node(f"{name}_ceil", operator, kernel_shape=[2, 3], strides=[2, 3], ceil_mode=1)
    node(f"{name}_dilated", operator, kernel_shape=[3, 2], dilations=[2, 3])
    node(f"{name}_same", operator, kernel_shape=[2, 2], strides=[2, 2], auto_pad="SAME_UPPER")
node("average_pool_counting_padding", "AveragePool", kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1)
node(
    "average_pool_counting_padding_ceil",
    "AveragePool",
    kernel_shape=[4, 4],
    strides=[3, 3],
    pads=[1] * 4,
    count_include_pad=1,
    ceil_mode=1,
)
around("global_max_pool", lambda net, x: net.Sub(x, net.Mul(net.GlobalMaxPool(x), 0.3)))
around("mean_of_pixels", lambda net, x: net.Sub(x, net.ReduceMean(x, axes=[2, 3])))
around("mean_of_all", lambda net, x: net.Sub(x, net.ReduceMean(x)))
for operator in ("ReduceMean", "ReduceMax", "ReduceSum"):
    around(
        f"{operator.lower()}_of_channels",
        lambda net, x, name=operator: getattr(net, name)(x, [1]),
        3,
        1,
        opset=18,
    )

for mode in ("constant", "reflect", "edge", "wrap"):
    node(f"pad_{mode}", "Pad", [0, 0, 1, 4, 0, 0, 3, 2], mode=mode)
node("pad_value", "Pad", [0, 0, 2, 2, 0, 0, 2, 2], 0.7)
node("pad_negative", "Pad", [0, 0, -2, 1, 0, 0, 3, -4])
node("pad_wrap_negative", "Pad", [0, 0, 1, 4, 0, 0, 3, -2], mode="wrap")
node("pad_axes", "Pad", [1, 2, 3, 4], None, [-1, 2], mode="edge")
node("pad_by_attributes", "Pad", opset=9, pads=[0, 0, 1, 2, 0, 0, 3, 4], value=0.5)


@case
def pad_as_pytorch_computes_it(net):
    filler = net.ConstantOfShape([4], value=onnx.numpy_helper.from_array(np.array([0])))
    pairs = net.Reshape(net.Concat(net.Constant(value_ints=[1, 2, 3, 4]), filler, axis=0), [-1, 2])
    pads = net.Reshape(net.Transpose(net.Slice(pairs, [-1], [-END], [0], [-1])), [-1])
    return net.tail(net.Pad(net.head(8), net.Cast(pads, to=onnx.TensorProto.INT64), mode="reflect"), 8)


@case
def batch_normalization(net):
    statistics = net.uniform(-0.3, 0.3, 7), net.uniform(0.5, 2, 7)
    return net.tail(net.BatchNormalization(net.head(7), *scale_and_bias(net, 7), *statistics, epsilon=0.1), 7)


@case
def layer_normalization(net):
    x = channels_last(net, net.head(20), lambda x: net.LayerNormalization(x, *scale_and_bias(net, 20)))
    return net.tail(x, 20)


def spelled_out_normalization(net, x, axis):
    centred = net.Sub(x, net.ReduceMean(x, axes=[axis]))
    return net.Div(centred, net.Sqrt(net.Add(net.ReduceMean(net.Pow(centred, 2.0), axes=[axis]), 1e-6)))


around("layer_normalization_spelled_out", lambda net, x: spelled_out_normalization(net, x, 1), 16)
around(
    "layer_normalization_spelled_out_channels_last",
    lambda net, x: channels_last(net, x, lambda x: spelled_out_normalization(net, x, -1)),
    16,
)
around("instance_normalization", lambda net, x: net.InstanceNormalization(x, *scale_and_bias(net, 8)))


@case
def shuffle_by_reshapes(net):
    x = net.Reshape(net.Unsqueeze(net.head(12), [2, 3]), [0, -1, 2, 2, 0, 0])
    x = net.Reshape(net.Transpose(x, perm=[0, 1, 4, 2, 5, 3]), [0, 0, -1, 1, 0, 0])
    return net.tail(net.Squeeze(net.Reshape(x, [0, 0, 0, 0, -1, 1]), [3, 5]), 3)


@case(picture=EVEN)
def unshuffle_by_computed_shapes(net):
    x = net.head(3)
    height, width = (net.Unsqueeze(net.Div(net.Gather(net.Shape(x), axis), 3), [0]) for axis in (2, 3))
    x = net.Reshape(x, net.Concat([-1, 3], height, [3], width, [3], axis=0))
    x = net.Reshape(net.Transpose(x, perm=[0, 1, 3, 5, 2, 4]), net.Concat([1, -1], height, width, axis=0))
    return net.tail(x, 27)


@case
def channel_shuffle(net):
    x = net.head(12)
    grouped = net.Reshape(x, net.Concat([1, 3, 4], net.sides(x), axis=0))
    return net.tail(net.Reshape(net.Transpose(grouped, perm=[0, 2, 1, 3, 4]), net.Shape(x)), 12)


@case
def repeated_channels_as_an_anchor(net):
    repeated = net.Tile(net.Unsqueeze(net.input, [2]), [1, 1, 4, 1, 1])
    anchor = net.Reshape(repeated, net.Concat([1, -1], net.sides(net.input), axis=0))
    return net.DepthToSpace(net.Add(anchor, net.conv(net.head(8), 8, 12, gain=0.05)), blocksize=2, mode="CRD")


case(lambda net: net.Identity(net.input), "nothing")
case(lambda net: net.Sub(1.0, net.input), "no_convolution")
case(lambda net: net.tail(net.input, 3, gain=0.5), "one_convolution")
case(lambda net: net.tail(net.input, 1, 5, gain=0.5), "one_convolution_on_luma", channels=1)


@case
def dead_nodes(net):
    x = net.head(8)
    net.NonZero(net.Relu(x))
    return net.tail(x, 8)


@case(channels_last=True)
def picture_with_channels_last(net):
    x = net.conv(net.Transpose(net.input, perm=[0, 3, 1, 2]), 3, 8)
    return net.Transpose(net.tail(net.Relu(x), 8), perm=[0, 2, 3, 1])
