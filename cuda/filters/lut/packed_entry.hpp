#pragma once

#include "cuda/device/portable.hpp"

namespace cupost::filters::lut {

/// An entry in half the bytes of a Texel, so that twice as much of a cube stays in the cache. A channel is 15
/// bits of the mantissa of a float from 2 to 4. Red and green are used as they are; their last bytes hold
/// blue.
struct alignas(8) PackedEntry {
  static constexpr float kBias = 2.5F;
  Word red, green;
};

}  // namespace cupost::filters::lut
