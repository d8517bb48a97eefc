// The tap's kernels.
#pragma once

#include "cuda/device/image_access.cuh"
#include "cuda/filters/tap/store_arguments.hpp"

namespace cupost::tap {

/// One thread fetches the destination from the host's memory, which would be slow for them all.
extern "C" __global__ void cupost_tap_fetch(const volatile Address* from, Address* to) { *to = *from; }

extern "C" __global__ void cupost_tap_store(const StoreArguments arguments) {
  const int x = (blockIdx.x * StoreArguments::kThreadsAcross + threadIdx.x) * 4;
  const int y = blockIdx.y * StoreArguments::kThreadsDown + threadIdx.y;
  ImageView output = arguments.output;
  if (output.handle == 0) output.handle = *global_pointer<const Address>(arguments.chosen);
  if (output.handle == 0 || x >= arguments.width || y >= arguments.height) return;

  Quad quad;
  with_codec(arguments.input.format,
             [&](auto codec) { quad = read_quad(codec, arguments.input, x, y, arguments.width); });
  with_codec(output.format, [&](auto codec) {
    if (output.pitch % 16 == 0) return write_quad(codec, output, x, y, arguments.width, quad);
    // Readers get rows without padding, which at some widths rules out 16-byte stores.
    constexpr int kWords = decltype(codec)::kWords;
    CUPOST_UNROLL
    for (int i = 0; i < 4; ++i) {
      Word words[kWords];
      codec.encode(quad.texels[i], words);
      if (x + i < arguments.width) write_words<kWords>(output, (x + i) * kWords, y, words);
    }
  });
}

}  // namespace cupost::tap
