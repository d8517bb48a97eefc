"""Whole networks, shaped like published ones."""

import functools

from model_cases import EVEN, case, channels_last, floats, scale_and_bias


def stack(net, width, scale=2):
    x = net.Relu(net.head(width))
    for _ in range(5):
        x = net.Relu(net.conv(x, width, width, gain=1.3))
    return net.tail(x, width, scale=scale)


for width in (16, 32):
    case(functools.partial(stack, width=width), f"stack_{width}", picture=(263, 139), channels=1)
case(functools.partial(stack, width=24, scale=1), "stack_24_rgb")


@case(channels=1)
def espcn(net):
    x = net.Tanh(net.conv(net.Tanh(net.head(64, 5)), 64, 32))
    return net.tail(x, 32, scale=3)


@case(channels=1)
def fsrcnn(net):
    def activated(x, channels):
        return net.PRelu(x, net.uniform(0, 0.5, channels, 1, 1))

    x = activated(net.conv(activated(net.head(56, 5), 56), 56, 12, 1), 12)
    for _ in range(4):
        x = activated(net.conv(x, 12, 12, gain=1.3), 12)
    x = activated(net.conv(x, 12, 56, 1), 56)
    return net.transposed(x, 56, 1, 9, 0.25, 0.5, strides=[2, 2], pads=[4] * 4, output_padding=[1, 1])


@case(picture=EVEN, opset=20)
def rt4ksr(net):
    x = net.conv(net.SpaceToDepth(net.input, blocksize=2), 12, 24)
    for _ in range(4):
        x = channels_last(net, x, lambda x: net.LayerNormalization(x, *scale_and_bias(net, 24)))
        x = net.Gelu(net.conv(x, 24, 24))
    return net.tail(x, 24, scale=4)


@case
def span(net):
    def silu(x):
        return net.Mul(x, net.Sigmoid(x))

    kept = [net.head(28)]
    for _ in range(3):
        x = net.conv(silu(net.conv(silu(net.conv(kept[-1], 28, 28)), 28, 28, gain=2)), 28, 28, gain=2)
        kept.append(net.Mul(net.Add(x, kept[-1]), net.Sub(net.Sigmoid(x), 0.5)))
    return net.tail(net.conv(net.Concat(*kept, axis=1), 112, 28, 1), 28, scale=4)


@case
def residual_over_bilinear(net):
    detail = net.conv(net.Relu(net.head(16)), 16, 12, gain=0.1)
    base = net.Resize(net.input, None, floats(1, 1, 2, 2), mode="linear")
    return net.Clip(net.Add(base, net.DepthToSpace(detail, blocksize=2, mode="CRD")), 0.0, 1.0)


@case(picture=EVEN)
def unet(net):
    top = net.Relu(net.head(8))
    middle = net.Relu(net.conv(net.MaxPool(top, kernel_shape=[2, 2], strides=[2, 2]), 8, 16))
    bottom = net.Relu(net.conv(middle, 16, 32, strides=[2, 2]))
    x = net.Add(net.transposed(bottom, 32, 16, 2, strides=[2, 2]), middle)
    return net.tail(net.Concat(net.Resize(x, None, floats(1, 1, 2, 2)), top, axis=1), 24)


@case
def squeeze_and_excitation(net):
    x = net.head(16)
    gate = net.Relu(
        net.Gemm(
            net.Flatten(net.GlobalAveragePool(x)), net.weights(16, 4, 16), net.uniform(0, 1, 4), transB=1
        )
    )
    gate = net.Sigmoid(net.MatMul(gate, net.weights(4, 4, 16)))
    return net.tail(net.Mul(x, net.Reshape(gate, [1, 16, 1, 1])), 16)


@case(opset=20)
def convnext_block(net):
    def mix(x):
        x = net.LayerNormalization(x, *scale_and_bias(net, 12))
        x = net.Gelu(net.Add(net.MatMul(x, net.weights(12, 12, 48)), net.uniform(-0.1, 0.1, 48)))
        return net.Mul(net.MatMul(x, net.weights(48, 48, 12)), net.uniform(0.2, 0.6, 12))

    x = net.head(12)
    return net.tail(net.Add(x, channels_last(net, net.conv(x, 12, 12, 7, group=12), mix)), 12)
