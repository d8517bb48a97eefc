// The operands of the convolutions' matrix products.
#pragma once

#include "cuda/device/tensor_cores.cuh"
#include "cuda/filters/network/kernels/convolution.hpp"

namespace cupost::network {

/// A lane's part of 16 pixels x 16 channels: the first half of its quad in its upper and its lower pixel,
/// then the second half. It serves as an operand and as a result.
struct Tile {
  Word words[4];

  static CUPOST_PORTABLE Tile of(HalfQuad upper, HalfQuad lower) {
    return {{upper.low, lower.low, upper.high, lower.high}};
  }
  /// An operand needs four registers in a row, and loads and shuffles leave its words elsewhere. The compiler
  /// would move them again for each product, unless they come of some operation: here one with a `zero` that
  /// it cannot know.
  CUPOST_PORTABLE Tile pinned(Word zero) const {
    return {{words[0] | zero, words[1] | zero, words[2] | zero, words[3] | zero}};
  }
  CUPOST_PORTABLE HalfQuad pixel(int lower) const { return {words[lower], words[2 + lower]}; }
};

CUPOST_PORTABLE HalfQuad read_or_zeros(Address address, bool is_inside) {
  uint2 quad{};
  if (is_inside) quad = __ldg(reinterpret_cast<const uint2*>(address));
  return {quad.x, quad.y};
}

/// As StripConstants has it, for two halves.
CUPOST_PORTABLE Word rectified(Word values, Word bends) {
  Word result;
  asm("{ .reg .b32 t; abs.f16x2 t, %1; sub.f16x2 t, t, %1; fma.rn.f16x2 %0, %2, t, %1; }"
      : "=r"(result)
      : "r"(values), "r"(bends));
  return result;
}

}  // namespace cupost::network
