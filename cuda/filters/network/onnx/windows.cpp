#include <algorithm>
#include <numeric>

#include "cuda/filters/network/onnx/call.hpp"

namespace cupost::network::onnx {
namespace {

constexpr int kLargestKernel = 64;
constexpr int kLargestStep = 64;
constexpr int kLargestPadding = 4096;

/// In the order of auto_pad's choices.
enum class AutoPad { none, valid, same_upper, same_lower };

/// Rows, then columns, as ONNX lists them.
using Windows = std::array<Window, 2>;

int reach(const Window& window) { return window.dilation * (window.size - 1) + 1; }

AutoPad auto_pad_of(const Node& node) {
  return static_cast<AutoPad>(node.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}));
}

bool is_same(AutoPad mode) { return mode == AutoPad::same_upper || mode == AutoPad::same_lower; }

/// The part of `total` that goes before the picture.
int share_before(int total, AutoPad mode) {
  return mode == AutoPad::same_upper ? total / 2 : total - total / 2;
}

Integers list_of(const Node& node, std::string_view attribute, size_t length, int64_t otherwise) {
  Integers list = node.integers(attribute, Integers(length, otherwise));
  if (list.size() != length)
    fail("has {} {}, and only two dimensions are supported", attribute, text_of(list));
  return list;
}

/// With the padding that the node lists, and none for auto_pad.
Windows windows_of(const Node& node, const Integers& kernel) {
  const Integers strides = list_of(node, "strides", 2, 1), dilations = list_of(node, "dilations", 2, 1);
  const Integers pads = auto_pad_of(node) == AutoPad::none ? list_of(node, "pads", 4, 0) : Integers(4);
  Windows windows;
  for (size_t axis = 0; axis < 2; ++axis) {
    windows[axis] = {within(kernel[axis], 1, kLargestKernel, "the kernel's size"),
                     within(strides[axis], 1, kLargestStep, "the stride"),
                     within(dilations[axis], 1, kLargestStep, "the dilation"),
                     within(pads[axis], 0, kLargestPadding, "the padding"),
                     within(pads[axis + 2], 0, kLargestPadding, "the padding")};
  }
  return windows;
}

/// Applies SAME_UPPER or SAME_LOWER, and returns the tensor to slide over.
int pad_to_same(const Call& call, int input, Windows& windows) {
  const AutoPad mode = auto_pad_of(call.node);
  if (!is_same(mode)) return input;
  const Probes& probes = call.builder.probes();
  const Extent declared = probes.size(input, probes.first());
  int multiple = 1;
  for (size_t axis = 0; axis < 2; ++axis) {
    Window& window = windows[axis];
    // The padding depends on how many pixels the last stride covers.
    const auto before = [&](int covered) { return share_before(std::max(reach(window) - covered, 0), mode); };
    const int side = static_cast<int>(axis == 0 ? declared.height : declared.width);
    window.before = before(probes.is_size_declared() ? (side - 1) % window.stride + 1 : window.stride);
    window.after = reach(window) - 1 - window.before;
    if (!probes.is_size_declared() && before(1) != window.before)
      multiple = std::lcm(multiple, window.stride);
  }
  // A Window cannot change with the size. These two layers refuse the sizes at which it would have to.
  return call.builder.depth_to_space(call.builder.space_to_depth(input, multiple), multiple);
}

void crop_transposed(const Call& call, int input, Windows& windows) {
  const AutoPad mode = auto_pad_of(call.node);
  const Integers extra = list_of(call.node, "output_padding", 2, 0);
  const Integers wanted = call.node.integers("output_shape");
  const Probes& probes = call.builder.probes();
  if (!wanted.empty() && (wanted.size() < 2 || !probes.is_size_declared())) {
    fail("has an output_shape, which needs a model of a fixed size");
  }
  const Extent declared = probes.size(input, probes.first());
  for (size_t axis = 0; axis < 2; ++axis) {
    Window& window = windows[axis];
    const int added =
        within(extra[axis], 0, std::max(window.stride, window.dilation) - 1, "the output padding");
    if (!wanted.empty() || is_same(mode)) {
      const int64_t side = axis == 0 ? declared.height : declared.width;
      const int64_t whole = (side - 1) * window.stride + reach(window) + added;
      const int64_t excess =
          whole - (wanted.empty() ? side * window.stride : wanted[wanted.size() - 2 + axis]);
      const int total = within(std::max<int64_t>(excess, 0), 0, kLargestPadding, "the padding");
      window.before = share_before(total, mode);
      window.after = total - window.before;
      if (!wanted.empty() && excess < 0) window.after = within(excess, -kLargestStep, 0, "the padding");
    }
    window.after -= added;
  }
}

/// From [group][input][output][tap] to [group][output][input][tap].
std::vector<float> outputs_first(const std::vector<float>& weights, size_t inputs, size_t outputs,
                                 size_t taps) {
  std::vector<float> result(weights.size());
  for (size_t kernel = 0; kernel < weights.size() / taps; ++kernel) {
    const size_t output = kernel % outputs, input = kernel / outputs % inputs,
                 group = kernel / outputs / inputs;
    std::copy_n(&weights[kernel * taps], taps, &result[((group * outputs + output) * inputs + input) * taps]);
  }
  return result;
}

/// Layers may share a constant, but each has its own copy of it.
std::vector<float> weights_of(const Call& call, const Constant& constant) {
  call.budget.spend(constant.values.size());
  return constant.weights();
}

View convolution(const Call& call) {
  int input = call.nchw_tensor();
  const Operands operands = call.operands();
  const Integers& shape = operands[1].shape;
  if (shape.size() != 4)
    fail("has weights of shape {}, and only two dimensions are supported", text_of(shape));
  const Integers kernel = {shape[2], shape[3]};
  if (call.node.integers("kernel_shape", kernel) != kernel)
    fail("its kernel_shape is not that of its weights, {}", text_of(shape));
  const bool is_transposed = call.node.type == "ConvTranspose";
  const int groups = within(call.node.integer("group", 1), 1, Model::kMostChannels, "the number of groups");
  const int inputs = call.builder.channels(input);
  if ((is_transposed ? shape[0] : shape[1] * groups) != inputs || shape[0] % groups != 0) {
    fail("its weights of shape {} do not fit {} channels in {} groups", text_of(shape), inputs, groups);
  }
  const int outputs =
      within(is_transposed ? shape[1] * groups : shape[0], 1, Model::kMostChannels, "the number of channels");

  Windows windows = windows_of(call.node, kernel);
  std::vector<float> weights = weights_of(call, operands[1]);
  if (is_transposed) {
    crop_transposed(call, input, windows);
    weights = outputs_first(weights, inputs / groups, outputs / groups, kernel[0] * kernel[1]);
  } else {
    input = pad_to_same(call, input, windows);
  }
  std::vector<float> bias = operands.is_given(2) ? operands[2].weights() : std::vector<float>(outputs);
  if (std::ssize(bias) != outputs) fail("has {} biases for {} channels", bias.size(), outputs);
  return call.result(call.builder.add(
      {input}, outputs,
      Convolution{windows[1], windows[0], groups, is_transposed, std::move(weights), std::move(bias)}));
}

/// MatMul or Gemm on the channels of each pixel, which is a convolution of 1x1.
View linear(const Call& call) {
  Layout layout = call.layout();
  const Operands operands = call.operands();
  const Integers& shape = operands[1].shape;
  if (layout.rank == 0 || !layout.claim_for_channels(-1) || shape.size() != 2 ||
      call.node.integer("transA", 0) != 0) {
    fail("is supported only on the channels of each pixel, with a constant matrix");
  }
  const bool has_outputs_first = call.node.integer("transB", 0) != 0;
  const int inputs = call.builder.channels(call.view().tensor);
  if (shape[has_outputs_first ? 1 : 0] != inputs)
    fail("its weights of shape {} do not fit {} channels", text_of(shape), inputs);
  const int outputs =
      within(shape[has_outputs_first ? 0 : 1], 1, Model::kMostChannels, "the number of channels");
  Convolution operation{.weights = weights_of(call, operands[1]), .bias = std::vector<float>(outputs)};
  if (!has_outputs_first) operation.weights = outputs_first(operation.weights, inputs, outputs, 1);
  std::vector<float> bias = operands.is_given(2) ? channel_values(operands[2], layout) : std::vector{0.0F};
  for (float& value : bias) value *= static_cast<float>(call.node.number("beta", 1));
  const int product = call.builder.add({call.view().tensor}, outputs, std::move(operation));
  return call.result(call.builder.affine(product, {static_cast<float>(call.node.number("alpha", 1))}, bias),
                     layout);
}

View pool(const Call& call) {
  Windows windows = windows_of(call.node, list_of(call.node, "kernel_shape", 2, 0));
  for (const Window& window : windows) {
    if (std::max(window.before, window.after) >= window.size)
      fail("its padding must be smaller than its kernel");
  }
  const int input = pad_to_same(call, call.nchw_tensor(), windows);
  const Pool::Function function = call.node.type == "MaxPool" ? Pool::Function::maximum
                                  : call.node.integer("count_include_pad", 0) != 0
                                      ? Pool::Function::average_with_padding
                                      : Pool::Function::average;
  const bool rounds_up = call.node.integer("ceil_mode", 0) != 0 && !is_same(auto_pad_of(call.node));
  return call.result(call.builder.add(input, Pool{function, windows[1], windows[0], rounds_up}));
}

}  // namespace

const Operators& window_operators() {
  static const Operators operators = {
      {"AveragePool", pool}, {"Conv", convolution}, {"ConvTranspose", convolution},
      {"Gemm", linear},      {"MatMul", linear},    {"MaxPool", pool},
  };
  return operators;
}

}  // namespace cupost::network::onnx
