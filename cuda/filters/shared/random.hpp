// Random numbers that depend on nothing but a seed, the camera, the frame and the place, and so are the same
// on every route.
#pragma once

#include "cuda/filters/authoring.hpp"

namespace cupost::filters::random {

/// Chris Wellons's "lowbias32" integer hash.
CUPOST_PORTABLE Word scrambled(Word value) {
  value = (value ^ value >> 16) * 0x7FEB352DU;
  value = (value ^ value >> 15) * 0x846CA68BU;
  return value ^ value >> 16;
}

/// The same in every frame of a camera. All but the last step is shared by the pixels of a row.
CUPOST_PORTABLE Word fixed_bits_at(Word key, const FrameValues& frame, int x, int y) {
  return scrambled(scrambled(key + frame.salt + Word(y) * 0x632BE5ABU) ^ Word(x) * 0x85EBCA6BU);
}

CUPOST_PORTABLE Word bits_at(Word key, const Pixel& pixel) {
  return fixed_bits_at(key + pixel.frame.number * 0x9E3779B9U, pixel.frame, pixel.x, pixel.y);
}

/// For FrameValues::salt. It is 0 for camera 0 under seed 0.
CUPOST_PORTABLE Word salt_of(Word seed, Word camera) { return scrambled(scrambled(seed) + camera); }

CUPOST_PORTABLE Word next(Word bits) { return scrambled(bits + 0x9E3779B9U); }

/// With mean 0 and variance 1, and never past 2.45: the difference of the two halves.
CUPOST_PORTABLE float triangular(Word bits) {
  constexpr Word kWholeNumbers = 0x4B000000;  // 2^23, whose last mantissa bit is worth 1
  const float difference = from_bits(kWholeNumbers | bits >> 16) - from_bits(kWholeNumbers | (bits & 0xFFFF));
  return difference * (2.4494897F / 65536);
}

/// With mean 0 and variance 1, through Sergei Winitzki's approximation of the inverse error function.
CUPOST_PORTABLE float normal(Word bits) {
  constexpr float kFit = 0.147F;
  const float tail = 2 - from_bits(0x3F800000U | (bits & 0x7FFFFFU));  // in (0, 1]
  const float logarithm = lesser(binary_log(tail * (2 - tail)) * 0.69314718F, 0.0F);
  const float linear = 2 / (3.14159265F * kFit) + logarithm / 2;
  const float constant = logarithm * (-1 / kFit);
  const float magnitude = root(2 * constant / (root(linear * linear + constant) + linear));
  return with_sign(magnitude, from_bits(bits & 0x80000000U));
}

#ifdef CUPOST_DECLARE_FILTERS
inline Parameter seed_parameter() {
  return Parameter::integer("seed", 0, 0, 4294967295.0, "The same seed and frame give the same pixels.");
}

/// Two kinds of filter with one seed must not draw the same numbers.
inline Word key_of(const Filter& filter) {
  Word key = scrambled(static_cast<Word>(filter.precise("seed")));
  for (const char letter : filter.type->name) key = scrambled(key + static_cast<unsigned char>(letter));
  return key;
}
#endif

}  // namespace cupost::filters::random
