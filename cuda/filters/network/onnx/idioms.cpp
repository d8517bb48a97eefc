#include "cuda/filters/network/onnx/idioms.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cupost::network::onnx {
namespace {

/// A tensor as `source * scale + bias`, with the same numbers for all channels.
struct Scaled {
  int source;
  float scale = 1, bias = 0;
};

Scaled as_scaled(const ModelBuilder& builder, int tensor) {
  const auto* affine = builder.made_by<Affine>(tensor);
  const auto is_uniform = [](const std::vector<float>& values) {
    return std::ranges::min(values) == std::ranges::max(values);
  };
  if (affine == nullptr || !is_uniform(affine->scale) || !is_uniform(affine->bias)) return {tensor};
  return {builder.source(tensor), affine->scale.front(), affine->bias.front()};
}

template <class Kind>
bool is(const ModelBuilder& builder, int tensor, typename Kind::Function function) {
  const auto* operation = builder.made_by<Kind>(tensor);
  return operation != nullptr && operation->function == function;
}

bool is_power(const ModelBuilder& builder, int tensor, float exponent) {
  return is<Unary>(builder, tensor, Unary::Function::power) && builder.made_by<Unary>(tensor)->a == exponent;
}

bool is_channel_mean(const ModelBuilder& builder, int tensor) {
  return is<Reduce>(builder, tensor, Reduce::Function::mean) &&
         builder.made_by<Reduce>(tensor)->over_channels;
}

/// a * x times b * (1 + erf(x / sqrt(2)))
std::optional<int> gelu(ModelBuilder& builder, int first, int second) {
  const Scaled value = as_scaled(builder, first), gate = as_scaled(builder, second);
  if (gate.scale != gate.bias || !is<Unary>(builder, gate.source, Unary::Function::erf)) return {};
  const Scaled argument = as_scaled(builder, builder.source(gate.source));
  // Wide enough for a constant that was rounded to a half float.
  constexpr float kTolerance = 5e-4F;
  const bool is_over_root = std::abs(argument.scale * std::numbers::sqrt2_v<float> - 1) < kTolerance;
  if (!is_over_root || argument.source != value.source || argument.bias != 0 || value.bias != 0) return {};
  return builder.affine(builder.add(value.source, Unary{Unary::Function::gelu}),
                        {2 * value.scale * gate.scale}, {0});
}

/// The x of x - mean(x).
std::optional<int> centred_source(const ModelBuilder& builder, int tensor) {
  if (!is<Binary>(builder, tensor, Binary::Function::subtract)) return {};
  const int source = builder.source(tensor, 0), mean = builder.source(tensor, 1);
  if (!is_channel_mean(builder, mean) || builder.source(mean) != source) return {};
  return source;
}

/// x - mean(x) over sqrt(mean((x - mean(x))^2) + epsilon)
std::optional<int> normalization(ModelBuilder& builder, int numerator, int denominator) {
  const std::optional<int> source = centred_source(builder, numerator);
  if (!source || !is_power(builder, denominator, 0.5F)) return {};
  const Scaled variance = as_scaled(builder, builder.source(denominator));
  if (variance.scale != 1 || variance.bias < 0 || !is_channel_mean(builder, variance.source)) return {};
  const int square = builder.source(variance.source);
  const bool is_square =
      is_power(builder, square, 2) || (is<Binary>(builder, square, Binary::Function::multiply) &&
                                       builder.source(square, 0) == builder.source(square, 1));
  if (!is_square || centred_source(builder, builder.source(square)) != source) return {};
  return builder.add(*source, Normalize{variance.bias});
}

}  // namespace

int binary_or_idiom(ModelBuilder& builder, Binary::Function function, int first, int second) {
  std::optional<int> idiom;
  if (function == Binary::Function::divide) idiom = normalization(builder, first, second);
  if (function == Binary::Function::multiply) {
    idiom = gelu(builder, first, second);
    if (!idiom) idiom = gelu(builder, second, first);
  }
  return idiom ? *idiom : builder.binary(function, first, second);
}

}  // namespace cupost::network::onnx
