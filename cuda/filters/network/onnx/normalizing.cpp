#include <cmath>

#include "cuda/filters/network/onnx/call.hpp"

namespace cupost::network::onnx {
namespace {

int over_channels(ModelBuilder& builder, int input, Reduce::Function function) {
  return builder.add({input}, 1, Reduce{function, true});
}

int over_pixels(ModelBuilder& builder, int input, Reduce::Function function) {
  return builder.add(input, Reduce{function, false});
}

float epsilon_of(const Node& node) {
  const double epsilon = node.number("epsilon", 1e-5);
  if (!(epsilon >= 0 && epsilon <= 1e9)) fail("has an epsilon of {}", epsilon);
  return static_cast<float>(epsilon);
}

/// The layout of the input, whose channels must be its one axis that counts from `first` to `last`.
Layout with_channels_in(const Call& call, size_t first, size_t last) {
  const Layout layout = call.layout();
  const auto is_inside = [&](int axis) {
    return axis >= layout.from_end(first) && axis <= layout.from_end(last);
  };
  if (is_inside(layout.rows) || is_inside(layout.columns) ||
      (layout.channels != Layout::kNone && !is_inside(layout.channels))) {
    fail("is supported only over the channels of each pixel");
  }
  return layout;
}

template <Reduce::Function kFunction>
View global_pool(const Call& call) {
  return call.result(over_pixels(call.builder, call.nchw_tensor(), kFunction));
}

View reduce(const Call& call) {
  ModelBuilder& builder = call.builder;
  const Layout layout = call.layout();
  const Integers axes = call.operands().list("axes", 1);
  if (axes.empty() && call.node.integer("noop_with_empty_axes", 0) != 0) return call.view();
  std::vector<bool> named = axis_mask(axes, call.view().axes.size());
  if (axes.empty()) named.flip();
  const auto is_named = [&](int axis) { return axis != Layout::kNone && named.end()[axis]; };
  if (is_named(layout.rows) != is_named(layout.columns)) fail("is not supported over rows or columns alone");

  const bool is_sum = call.node.type == "ReduceSum";
  const auto function = call.node.type == "ReduceMax" ? Reduce::Function::maximum : Reduce::Function::mean;
  int tensor = call.view().tensor;
  if (is_named(layout.rows)) {
    if (is_sum) fail("is supported only over channels");
    tensor = over_pixels(builder, tensor, function);
  }
  if (is_named(layout.channels)) {
    const float factor = is_sum ? static_cast<float>(builder.channels(tensor)) : 1;
    tensor = builder.affine(over_channels(builder, tensor, function), {factor}, {0});
  }
  View result = call.result(tensor, layout);
  if (call.node.integer("keepdims", 1) != 0) return result;
  for (size_t axis = named.size(); axis-- > 0;) {
    if (named[axis]) result.axes.erase(result.axes.begin() + static_cast<ptrdiff_t>(axis));
  }
  return result;
}

View batch_normalization(const Call& call) {
  if (call.node.integer("training_mode", 0) != 0) fail("is in training mode; call eval() before the export");
  const Layout layout = with_channels_in(call, 1, 1);
  const Operands operands = call.operands();
  const int input = call.view().tensor;
  for (size_t list = 1; list <= 4; ++list) {
    if (std::ssize(operands[list].values) != call.builder.channels(input)) {
      fail("has {} weights for {} channels", operands[list].values.size(), call.builder.channels(input));
    }
  }
  std::vector<float> scale = operands[1].weights(), bias = operands[2].weights();
  const std::vector<float> mean = operands[3].weights(), variance = operands[4].weights();
  const float epsilon = epsilon_of(call.node);
  for (size_t channel = 0; channel < scale.size(); ++channel) {
    scale[channel] /= std::sqrt(variance[channel] + epsilon);
    bias[channel] -= mean[channel] * scale[channel];
  }
  return call.result(call.builder.affine(input, std::move(scale), std::move(bias)), layout);
}

View layer_normalization(const Call& call) {
  const size_t rank = call.view().axes.size();
  Layout layout = with_channels_in(call, axis_index(call.node.integer("axis", -1), rank), rank - 1);
  const Operands operands = call.operands();
  const std::vector<float> scale = channel_values(operands[1], layout);
  const std::vector<float> bias =
      operands.is_given(2) ? channel_values(operands[2], layout) : std::vector{0.0F};
  const int normalized = call.builder.add(call.view().tensor, Normalize{epsilon_of(call.node)});
  return call.result(call.builder.affine(normalized, scale, bias), layout);
}

View instance_normalization(const Call& call) {
  ModelBuilder& builder = call.builder;
  const Operands operands = call.operands();
  const int input = call.nchw_tensor();
  const int centred =
      builder.binary(Binary::Function::subtract, input, over_pixels(builder, input, Reduce::Function::mean));
  const int square = builder.binary(Binary::Function::multiply, centred, centred);
  const int variance =
      builder.affine(over_pixels(builder, square, Reduce::Function::mean), {1}, {epsilon_of(call.node)});
  const int deviation = builder.add(variance, Unary{Unary::Function::power, 0.5F});
  const int normalized = builder.binary(Binary::Function::divide, centred, deviation);
  return call.result(builder.affine(normalized, operands[1].weights(), operands[2].weights()));
}

View softmax(const Call& call) {
  ModelBuilder& builder = call.builder;
  // Before opset 13 it runs over all axes from the named one on.
  const bool is_one_axis = call.opset >= 13;
  const size_t rank = call.view().axes.size();
  const size_t axis = axis_index(call.node.integer("axis", is_one_axis ? -1 : 1), rank);
  const Layout layout = with_channels_in(call, axis, is_one_axis ? axis : rank - 1);
  const int input = call.view().tensor;
  const int largest = over_channels(builder, input, Reduce::Function::maximum);
  const int weight =
      builder.add(builder.binary(Binary::Function::subtract, input, largest), Unary{Unary::Function::exp});
  const int total = builder.affine(over_channels(builder, weight, Reduce::Function::mean),
                                   {static_cast<float>(builder.channels(input))}, {0});
  return call.result(builder.binary(Binary::Function::divide, weight, total), layout);
}

}  // namespace

const Operators& normalizing_operators() {
  static const Operators operators = {
      {"BatchNormalization", batch_normalization},
      {"GlobalAveragePool", global_pool<Reduce::Function::mean>},
      {"GlobalMaxPool", global_pool<Reduce::Function::maximum>},
      {"InstanceNormalization", instance_normalization},
      {"LayerNormalization", layer_normalization},
      {"ReduceMax", reduce},
      {"ReduceMean", reduce},
      {"ReduceSum", reduce},
      {"Softmax", softmax},
  };
  return operators;
}

}  // namespace cupost::network::onnx
