// The arithmetic that filters are written in. It compiles with nvcc, with NVRTC (hence no standard
// headers) and for the host, where every function is branch-free so that loops over it vectorise.
#pragma once

#ifdef __CUDACC__
#define CUPOST_PORTABLE __device__ __forceinline__
#define CUPOST_UNROLL _Pragma("unroll")
#define CUPOST_ROLLED _Pragma("unroll 1")
#else
#define CUPOST_PORTABLE inline __attribute__((always_inline))
#define CUPOST_UNROLL _Pragma("GCC unroll 32")
#define CUPOST_ROLLED
#endif

namespace cupost {

using Word = unsigned int;
using Address = unsigned long long;

#ifdef __CUDACC__

CUPOST_PORTABLE Word bits_of(float value) { return __float_as_uint(value); }
CUPOST_PORTABLE float from_bits(Word bits) { return __uint_as_float(bits); }
CUPOST_PORTABLE float lesser(float a, float b) { return fminf(a, b); }
CUPOST_PORTABLE float greater(float a, float b) { return fmaxf(a, b); }
/// Floats that are not negative have the order of their bits, and Hopper compares three integers at once.
CUPOST_PORTABLE float lesser_unsigned(float a, float b) { return from_bits(min(bits_of(a), bits_of(b))); }
CUPOST_PORTABLE float greater_unsigned(float a, float b) { return from_bits(max(bits_of(a), bits_of(b))); }
CUPOST_PORTABLE float saturated(float value) { return __saturatef(value); }
CUPOST_PORTABLE float absolute(float value) { return fabsf(value); }
CUPOST_PORTABLE float with_sign(float value, float sign) { return copysignf(value, sign); }
CUPOST_PORTABLE float floored(float value) { return floorf(value); }
CUPOST_PORTABLE float root(float value) { return sqrtf(value); }
CUPOST_PORTABLE float inverse_root(float value) { return rsqrtf(value); }
CUPOST_PORTABLE float binary_log(float value) { return __log2f(value); }
CUPOST_PORTABLE float binary_exp(float value) { return exp2f(value); }

#else

CUPOST_PORTABLE Word bits_of(float value) { return __builtin_bit_cast(Word, value); }
CUPOST_PORTABLE float from_bits(Word bits) { return __builtin_bit_cast(float, bits); }
/// As on the GPU, a NaN in `a` gives `b`.
CUPOST_PORTABLE float lesser(float a, float b) { return a < b ? a : b; }
CUPOST_PORTABLE float greater(float a, float b) { return a > b ? a : b; }
CUPOST_PORTABLE float lesser_unsigned(float a, float b) { return lesser(a, b); }
CUPOST_PORTABLE float greater_unsigned(float a, float b) { return greater(a, b); }
CUPOST_PORTABLE float saturated(float value) { return lesser(greater(value, 0.0F), 1.0F); }
CUPOST_PORTABLE float absolute(float value) { return __builtin_fabsf(value); }
CUPOST_PORTABLE float with_sign(float value, float sign) { return __builtin_copysignf(value, sign); }
CUPOST_PORTABLE float floored(float value) { return __builtin_floorf(value); }
CUPOST_PORTABLE float root(float value) { return __builtin_sqrtf(value); }
CUPOST_PORTABLE float inverse_root(float value) { return 1.0F / __builtin_sqrtf(value); }

/// For positive values. Splits off the exponent, leaving m in [sqrt(1/2), sqrt(2)), and sums the series
/// ln m = 2 artanh((m - 1) / (m + 1)).
CUPOST_PORTABLE float binary_log(float value) {
  const int exponent = static_cast<int>(bits_of(value) - 0x3F3504F3U) >> 23;
  const float mantissa = from_bits(bits_of(value) - (static_cast<Word>(exponent) << 23));
  const float t = (mantissa - 1.0F) / (mantissa + 1.0F);
  const float s = t * t;
  const float series = 1.0F + s * (1.0F / 3 + s * (1.0F / 5 + s * (1.0F / 7 + s * (1.0F / 9))));
  return static_cast<float>(exponent) + 2.885390082F * t * series;
}

/// Splits off the nearest whole power and sums the Taylor series of the rest.
CUPOST_PORTABLE float binary_exp(float value) {
  const float bounded = lesser(greater(value, -127.0F), 127.0F);
  const int biased = static_cast<int>(bounded + 127.5F);  // NOLINT(bugprone-incorrect-roundings): positive
  const float t = (bounded - static_cast<float>(biased - 127)) * 0.6931471806F;
  const float tail = 1.0F / 24 + t * (1.0F / 120 + t * (1.0F / 720 + t * (1.0F / 5040)));
  return (1.0F + t * (1.0F + t * (0.5F + t * (1.0F / 6 + t * tail)))) * from_bits(Word(biased) << 23);
}

#endif

CUPOST_PORTABLE int clamped(int value, int low, int high) {
  const int raised = value < low ? low : value;
  return raised > high ? high : raised;
}
CUPOST_PORTABLE float clamped(float value, float low, float high) {
  return lesser(greater(value, low), high);
}
CUPOST_PORTABLE float mix(float a, float b, float share) { return a + (b - a) * share; }

/// A place among pixels or the entries of a table, of a magnitude below 2^22.
struct Cell {
  CUPOST_PORTABLE explicit Cell(float place) {
#ifdef __CUDACC__
    // Adding 1.5 * 2^23 leaves a whole number in the mantissa, several times faster than a conversion.
    constexpr float kRounder = 12582912;
    const float rounded = __fadd_rd(place, kRounder);
    index = static_cast<int>(bits_of(rounded) - bits_of(kRounder));
    share = place - (rounded - kRounder);
#else
    index = static_cast<int>(floored(place));
    share = place - floored(place);
#endif
  }

  int index;
  float share;  ///< of the next one
};

/// |base| to a positive power, with the sign of `base`: out-of-gamut colours have negative channels.
CUPOST_PORTABLE float signed_power(float base, float exponent) {
  const float magnitude = binary_exp(exponent * binary_log(absolute(base)));
  return with_sign(absolute(base) > 1e-30F ? magnitude : 0.0F, base);
}

struct Rgb {
  float r, g, b;
};

CUPOST_PORTABLE Rgb gray(float value) { return {value, value, value}; }
CUPOST_PORTABLE Rgb operator+(Rgb a, Rgb b) { return {a.r + b.r, a.g + b.g, a.b + b.b}; }
CUPOST_PORTABLE Rgb operator-(Rgb a, Rgb b) { return {a.r - b.r, a.g - b.g, a.b - b.b}; }
CUPOST_PORTABLE Rgb operator*(Rgb a, Rgb b) { return {a.r * b.r, a.g * b.g, a.b * b.b}; }
CUPOST_PORTABLE Rgb operator*(Rgb a, float b) { return {a.r * b, a.g * b, a.b * b}; }
CUPOST_PORTABLE float dot(Rgb a, Rgb b) { return a.r * b.r + a.g * b.g + a.b * b.b; }
CUPOST_PORTABLE Rgb mix(Rgb a, Rgb b, float share) { return a + (b - a) * share; }
CUPOST_PORTABLE Rgb lesser(Rgb a, Rgb b) { return {lesser(a.r, b.r), lesser(a.g, b.g), lesser(a.b, b.b)}; }
CUPOST_PORTABLE Rgb greater(Rgb a, Rgb b) {
  return {greater(a.r, b.r), greater(a.g, b.g), greater(a.b, b.b)};
}
CUPOST_PORTABLE Rgb saturated(Rgb a) { return {saturated(a.r), saturated(a.g), saturated(a.b)}; }

/// A colour with the alpha that travels beside it, untouched, through the built-in filters.
struct alignas(16) Texel {
  Rgb color;
  float alpha;
};

}  // namespace cupost
