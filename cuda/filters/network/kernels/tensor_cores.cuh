// The instructions that the convolutions are made of. Turing has only m16n8k8, and takes two of those.
#pragma once

#include "cuda/filters/network/kernels/convolution.hpp"

namespace cupost::network {

/// A lane's part of 16 pixels x 16 channels: the first half of its quad in its upper and its lower pixel,
/// then the second half. It serves as an operand and as a result.
struct Tile {
  Word words[4];

  static CUPOST_PORTABLE Tile of(HalfQuad upper, HalfQuad lower) {
    return {{upper.low, lower.low, upper.high, lower.high}};
  }
  CUPOST_PORTABLE HalfQuad pixel(int lower) const { return {words[lower], words[2 + lower]}; }
};

/// Volatile, or the compiler would move all of a strip's weights out of its loop, and spill them.
CUPOST_PORTABLE uint4 read_share(Address address) {
  uint4 share;
  asm volatile("ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(share.x), "=r"(share.y), "=r"(share.z), "=r"(share.w)
               : "l"(address));
  return share;
}

CUPOST_PORTABLE HalfQuad read_or_zeros(Address address, bool is_inside) {
  uint2 quad{};
  if (is_inside) quad = __ldg(reinterpret_cast<const uint2*>(address));
  return {quad.x, quad.y};
}

/// sums += pixels x one matrix of a Fragment, in single precision: two channels of the upper pixel, and two
/// of the lower.
CUPOST_PORTABLE void multiply_add(float (&sums)[4], const Tile& pixels, Word low, Word high) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
#else
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%8}, {%0, %1, %2, %3};"
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%6, %7}, {%9}, {%0, %1, %2, %3};"
#endif
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(pixels.words[0]), "r"(pixels.words[1]), "r"(pixels.words[2]), "r"(pixels.words[3]), "r"(low), "r"(high));
}

/// The same in half precision.
CUPOST_PORTABLE void multiply_add(Word& upper, Word& lower, const Tile& pixels, Word low, Word high) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3, %4, %5}, {%6, %7}, {%0, %1};"
#else
  asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3}, {%6}, {%0, %1};"
      "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0, %1}, {%4, %5}, {%7}, {%0, %1};"
#endif
      : "+r"(upper), "+r"(lower)
      : "r"(pixels.words[0]), "r"(pixels.words[1]), "r"(pixels.words[2]), "r"(pixels.words[3]), "r"(low), "r"(high));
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
