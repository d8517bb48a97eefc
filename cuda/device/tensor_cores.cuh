// The matrix products of a warp: 16 x 16 halves times 16 x 8, each spread over the lanes as NVIDIA's PTX
// manual has it for mma.m16n8k16. Turing has only m16n8k8, and takes two of those. All lanes must take part.
#pragma once

#include "cuda/device/portable.hpp"

namespace cupost {

/// sums += left x right, in single precision. `low` and `high` are the lane's part of `right`.
CUPOST_PORTABLE void multiply_add(float (&sums)[4], const Word (&left)[4], Word low, Word high) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
#else
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%8}, {%0, %1, %2, %3};"
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%6, %7}, {%9}, {%0, %1, %2, %3};"
#endif
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(low), "r"(high));
}

/// The same in half precision.
CUPOST_PORTABLE void multiply_add(Word& upper, Word& lower, const Word (&left)[4], Word low, Word high) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3, %4, %5}, {%6, %7}, {%0, %1};"
#else
  asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3}, {%6}, {%0, %1};"
      "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0, %1}, {%4, %5}, {%7}, {%0, %1};"
#endif
      : "+r"(upper), "+r"(lower)
      : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(low), "r"(high));
}

/// Volatile, or the compiler would move all of a loop's weights out of it, and spill them.
CUPOST_PORTABLE uint4 read_share(Address address) {
  uint4 share;
  asm volatile("ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(share.x), "=r"(share.y), "=r"(share.z), "=r"(share.w)
               : "l"(address));
  return share;
}

}  // namespace cupost
