#include <cmath>
#include <limits>

#include "cuda/filters/network/onnx/call.hpp"
#include "cuda/filters/network/onnx/idioms.hpp"

namespace cupost::network::onnx {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

float finite(double value) { return Constant{.values = {value}}.weights().front(); }

/// A function of each value alone does not care how a view has arranged them.
View with_tensor(const Call& call, int tensor) { return {tensor, call.view().axes}; }

View mapped(const Call& call, Operation operation) {
  return with_tensor(call, call.builder.add(call.view().tensor, std::move(operation)));
}

template <Unary::Function kFunction>
View unary(const Call& call) {
  return mapped(call, Unary{kFunction});
}

View power(const Call& call, float exponent) {
  return exponent == 1 ? call.view() : mapped(call, Unary{Unary::Function::power, exponent});
}

Unary clipping(double low, double high) {
  if (std::isnan(low) || std::isnan(high)) fail("has a bound that is not a number");
  // Where the bounds cross, ONNX gives the upper one.
  return {Unary::Function::clip, static_cast<float>(std::min(low, high)), static_cast<float>(high)};
}

View clip(const Call& call) {
  const Operands operands = call.operands();
  const auto bound = [&](std::string_view attribute, size_t input, double otherwise) {
    return operands.has(input) ? operands[input].scalar() : call.node.number(attribute, otherwise);
  };
  return mapped(call, clipping(bound("min", 1, -kInfinity), bound("max", 2, kInfinity)));
}

View minimum_or_maximum(const Call& call) {
  if (call.inputs.size() != 2) fail("is supported only for a picture and one number");
  const size_t picture = call.is_picture(0) ? 0 : 1;
  const double bound = call.operands()[1 - picture].scalar();
  const Unary operation = call.node.type == "Min" ? clipping(-kInfinity, bound) : clipping(bound, kInfinity);
  return {call.builder.add(call.view(picture).tensor, operation), call.view(picture).axes};
}

View rectify(const Call& call, std::vector<float> slope) {
  const auto channels = static_cast<size_t>(call.builder.channels(call.view().tensor));
  if (slope.size() == 1) slope = std::vector(channels, slope.front());
  if (slope.size() != channels) fail("has {} slopes for {} channels", slope.size(), channels);
  return mapped(call, Rectifier{std::move(slope)});
}

View parametric_rectifier(const Call& call) {
  Layout layout = call.layout();
  return rectify(call, channel_values(call.operands()[1], layout));
}

View gelu(const Call& call) {
  const bool is_exact = call.node.choice("approximate", {"none", "tanh"}) == 0;
  return mapped(call, Unary{is_exact ? Unary::Function::gelu : Unary::Function::gelu_tanh});
}

int hard_gate(const Call& call, double alpha, double beta) {
  return call.builder.add(call.builder.affine(call.view().tensor, {finite(alpha)}, {finite(beta)}),
                          clipping(0, 1));
}

View hard_sigmoid(const Call& call) {
  return with_tensor(call, hard_gate(call, call.node.number("alpha", 0.2), call.node.number("beta", 0.5)));
}

View hard_swish(const Call& call) {
  return with_tensor(call, call.builder.binary(Binary::Function::multiply, call.view().tensor,
                                               hard_gate(call, 1.0 / 6, 0.5)));
}

View with_constant(const Call& call, Binary::Function function) {
  ModelBuilder& builder = call.builder;
  const bool is_picture_first = call.is_picture(0);
  const size_t picture = is_picture_first ? 0 : 1;
  Layout layout = call.layout(picture);
  std::vector<float> values = channel_values(call.operands()[1 - picture], layout);
  int tensor = call.view(picture).tensor;
  if (builder.channels(tensor) == 1) tensor = builder.gather({tensor}, std::vector<int>(values.size()));
  const auto result = [&](std::vector<float> scale, std::vector<float> bias) {
    return call.result(builder.affine(tensor, std::move(scale), std::move(bias)), layout);
  };
  if (function == Binary::Function::add) return result({1}, values);
  if (function == Binary::Function::subtract) {
    if (!is_picture_first) return result({-1}, values);
    for (float& value : values) value = -value;
    return result({1}, values);
  }
  if (function == Binary::Function::divide && is_picture_first) {
    for (float& value : values) value = 1 / value;
  } else if (function == Binary::Function::divide) {
    tensor = builder.add(tensor, Unary{Unary::Function::power, -1});
  }
  return result(values, {0});
}

template <Binary::Function kFunction>
View binary(const Call& call) {
  if (call.inputs.size() != 2) fail("has {} inputs, and needs 2", call.inputs.size());
  if (!call.is_picture(0) || !call.is_picture(1)) return with_constant(call, kFunction);
  const Layout layout = common_layout(call.layout(0), call.layout(1));
  return call.result(binary_or_idiom(call.builder, kFunction, call.view(0).tensor, call.view(1).tensor),
                     layout);
}

View sum(const Call& call) {
  Layout layout = call.layout();
  int tensor = call.view().tensor;
  for (size_t input = 1; input < call.inputs.size(); ++input) {
    layout = common_layout(layout, call.layout(input));
    tensor = call.builder.binary(Binary::Function::add, tensor, call.view(input).tensor);
  }
  return call.result(tensor, layout);
}

View cast(const Call& call) {
  const bool is_to_float = call.node.type == "Cast" ? is_float(DataType{call.node.integer("to")})
                                                    : call.is_picture(1) || is_float(call.operands()[1].type);
  if (!is_to_float) fail("casts the picture to a type that is not a float");
  return call.view();
}

View dropout(const Call& call) {
  const Operands operands = call.operands();
  if (operands.has(2) && operands[2].scalar() != 0)
    fail("is in training mode; call eval() before the export");
  return call.view();
}

}  // namespace

const Operators& arithmetic_operators() {
  static const Operators operators = {
      {"Abs", unary<Unary::Function::abs>},
      {"Add", binary<Binary::Function::add>},
      {"Cast", cast},
      {"CastLike", cast},
      {"Clip", clip},
      {"Div", binary<Binary::Function::divide>},
      {"Dropout", dropout},
      {"Erf", unary<Unary::Function::erf>},
      {"Exp", unary<Unary::Function::exp>},
      {"Gelu", gelu},
      {"HardSigmoid", hard_sigmoid},
      {"HardSwish", hard_swish},
      {"LeakyRelu",
       [](const Call& call) { return rectify(call, {finite(call.node.number("alpha", 0.01))}); }},
      {"Max", minimum_or_maximum},
      {"Min", minimum_or_maximum},
      {"Mul", binary<Binary::Function::multiply>},
      {"Neg",
       [](const Call& call) {
         return with_tensor(call, call.builder.affine(call.view().tensor, {-1}, {0}));
       }},
      {"Pow", [](const Call& call) { return power(call, finite(call.operands()[1].scalar())); }},
      {"PRelu", parametric_rectifier},
      {"Reciprocal", [](const Call& call) { return power(call, -1); }},
      {"Relu", [](const Call& call) { return rectify(call, {0}); }},
      {"Sigmoid", unary<Unary::Function::sigmoid>},
      {"Sqrt", [](const Call& call) { return power(call, 0.5F); }},
      {"Sub", binary<Binary::Function::subtract>},
      {"Sum", sum},
      {"Tanh", unary<Unary::Function::tanh>},
  };
  return operators;
}

}  // namespace cupost::network::onnx
