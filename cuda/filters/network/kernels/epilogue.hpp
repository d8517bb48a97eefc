// What a pass does to its results before it stores them, so that the layers that work on one value at a time
// need no trip through memory.
#pragma once

#include "cuda/filters/network/kernels/tensor.hpp"

namespace cupost::network {

struct Activation {
  enum class Function : int { none, sigmoid, silu, tanh, gelu, gelu_tanh, erf, exp, abs, clip, power };
  Function function;
  float a, b;  ///< as in Unary
};

CUPOST_PORTABLE float natural_exp(float x) { return binary_exp(x * 1.442695041F); }
CUPOST_PORTABLE float sigmoid(float x) { return 1 / (1 + natural_exp(lesser(-x, 80.0F))); }

/// Abramowitz and Stegun's formula 7.1.26, which is within 2e-7.
CUPOST_PORTABLE float error_function(float x) {
  const float t = 1 / (1 + 0.3275911F * absolute(x));
  const float series =
      0.254829592F + t * (-0.284496736F + t * (1.421413741F + t * (-1.453152027F + t * 1.061405429F)));
  return with_sign(1 - t * series * natural_exp(-x * x), x);
}

CUPOST_PORTABLE float power(float base, float exponent) {
  const float magnitude = binary_exp(exponent * binary_log(greater(absolute(base), 1e-30F)));
  const bool is_odd = floored(exponent * 0.5F) * 2 + 1 == exponent;
  return is_odd ? with_sign(magnitude, base) : magnitude;
}

template <class Function>
CUPOST_PORTABLE FloatQuad mapped(FloatQuad quad, Function function) {
  return {{function(quad[0]), function(quad[1]), function(quad[2]), function(quad[3])}};
}

/// Out of line, as a convolution's kernel would otherwise hold it 32 times.
#ifdef __CUDACC__
__device__ __noinline__
#endif
    inline FloatQuad
    activated(Activation activation, FloatQuad quad) {
  using Function = Activation::Function;
  switch (activation.function) {
    case Function::sigmoid: return mapped(quad, [](float x) { return sigmoid(x); });
    case Function::silu: return mapped(quad, [](float x) { return x * sigmoid(x); });
    case Function::tanh: return mapped(quad, [](float x) { return 2 * sigmoid(2 * x) - 1; });
    case Function::gelu:
      return mapped(quad, [](float x) { return 0.5F * x * (1 + error_function(x * 0.707106781F)); });
    case Function::gelu_tanh:
      return mapped(quad, [](float x) { return x * sigmoid(1.595769122F * (x + 0.044715F * x * x * x)); });
    case Function::erf: return mapped(quad, [](float x) { return error_function(x); });
    case Function::exp: return mapped(quad, [](float x) { return natural_exp(x); });
    case Function::abs: return mapped(quad, [](float x) { return absolute(x); });
    case Function::clip: return mapped(quad, [=](float x) { return clamped(x, activation.a, activation.b); });
    case Function::power: return mapped(quad, [=](float x) { return power(x, activation.a); });
    default: return quad;
  }
}

struct QuadConstants {
  FloatQuad scale, bias, slope;

  CUPOST_PORTABLE FloatQuad applied(FloatQuad values) const {
    CUPOST_UNROLL
    for (int i = 0; i < kQuad; ++i) {
      const float value = values[i] * scale[i] + bias[i];
      values[i] = value > 0 ? value : value * slope[i];
    }
    return values;
  }
};

/// In this order: scale and bias, the residual, the slope for negative values, and the activation.
struct Epilogue {
  Tensor output;
  Tensor residual;  ///< with no channels where there is none; else it has the output's shape
  Constants<QuadConstants> constants;
  Activation activation;

  CUPOST_PORTABLE void finish(int x, int y, int quad, QuadConstants own, FloatQuad values) const {
    const FloatQuad added = residual.channels != 0 ? residual.read(x, y, quad) : FloatQuad{};
    CUPOST_UNROLL
    for (int i = 0; i < kQuad; ++i) own.bias[i] += added[i];
    values = own.applied(values);
    if (activation.function != Activation::Function::none) values = activated(activation, values);
    output.write(x, y, quad, values);
  }
};

}  // namespace cupost::network
