// NVIDIA's own image filters, as the peer to beat. NPP is opened at run time, so building needs none.
#pragma once

#include "cuda/driver/context.hpp"
#include "cuda/graph/frame_format.hpp"

namespace cupost::bench {

class Npp {
 public:
  /// Throws Error where it is not installed.
  Npp(const gpu::Context& context, CUstream stream);

  /// `side` is 5 or 15. Both queue work with a replicated border, and throw Error.
  void gaussian(const ImageView& from, const ImageView& to, const FrameFormat& format, int side) const;
  /// Radius 2, on three channels: NPP has no form for four.
  void bilateral(const ImageView& from, const ImageView& to, const FrameFormat& format) const;

 private:
  /// NppStreamContext.
  struct Stream {
    CUstream stream;
    int device, multiprocessors, threads_per_multiprocessor, threads_per_block;
    size_t shared_memory_per_block;
    int major, minor;
    unsigned flags;
    int reserved;
  };
  struct Pair {
    int x, y;
  };

  Stream stream_{};
  int (*gaussian_)(Address, int, Pair, Pair, Address, int, Pair, int mask, int border, Stream) = nullptr;
  int (*bilateral_)(Address, int, Pair, Pair, Address, int, Pair, int radius, int step, float color_variance,
                    float space_variance, int border, Stream) = nullptr;
};

}  // namespace cupost::bench
