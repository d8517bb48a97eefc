// How a frame is cut into thread blocks. The kernels and whoever launches them both read it here.
#pragma once

#include "cuda/device/stage.hpp"

namespace cupost {

/// A thread works on quads, four pixels side by side: 16 bytes of an 8-bit image.
constexpr int kQuad = 4;
constexpr int kRowsPerThread = 2;
constexpr int kWarp = 32;
/// In a block whose warps each walk down a strip of their own.
constexpr int kStripThreads = 128;

struct BlockGeometry {
  int width, height;  ///< in pixels
  int threads;
  /// The blocks that share a multiprocessor's registers: as many as can have them without spilling.
  int resident_blocks;
};

constexpr int whole_quads(int pixels) { return (pixels + kQuad - 1) / kQuad * kQuad; }

/// A launch from Vulkan gets 48 KiB, less the 1 KiB that recent GPUs reserve, and a kernel that wants more
/// loses the device.
constexpr unsigned kMostSharedBytesInline = 47 * 1024;

/// The block that wastes least on its margin, among those whose tile fits in shared memory.
constexpr BlockGeometry tile_geometry(int reach_x, int reach_y) {
  constexpr int kMostTexels = kMostSharedBytesInline / sizeof(Texel);
  BlockGeometry best{};
  double best_yield = 0;
  for (int threads = 256; threads >= 96; threads -= 32) {
    for (int width = 16; width <= 256; width *= 2) {
      const int height = threads * kQuad * kRowsPerThread / width;
      const int texels = (width + 2 * whole_quads(reach_x)) * (height + 2 * reach_y);
      if (threads % (width / kQuad) != 0 || texels > kMostTexels) continue;
      // Rows of 16 texels collide in the shared memory's banks.
      const double yield = (width == 16 ? 0.5 : 1.0) * width * height / texels;
      if (yield <= best_yield) continue;
      best = {width, height, threads, 768 / (threads < 128 ? 128 : threads)};
      best_yield = yield;
    }
  }
  return best;
}

/// Whether a thread has room in its registers for all the neighbours that a stage reads.
template <class Stage>
constexpr bool kHasWindow = requires {
  requires Stage::shape == Shape::tile&& Stage::reach_x == Stage::reach_y&& Stage::reach_x <= 2 &&
      !Stage::reads_original;
};

/// Each strip convolves the rows of its margins again, so a longer reach wants a longer strip.
constexpr BlockGeometry separable_geometry(int reach, bool reads_bytes) {
  constexpr int kWidth = kStripThreads / kWarp * kBandSize;
  if (reach <= 8) return {kWidth, 64, kStripThreads, 4};
  if (reach <= 24) return {kWidth, 128, kStripThreads, reads_bytes ? 4 : 3};
  return {kWidth, 176, kStripThreads, 2};
}

/// A launch from Vulkan leaves a multiprocessor about 32 KiB of shared memory, unless one block asks for
/// more. So blocks that use it are large, and 1,024 threads are resident on either route.
constexpr BlockGeometry gather_geometry(int near) {
  if (near == 0) return {64, 16, 256, 4};
  return near <= 8 ? BlockGeometry{64, 32, 512, 2} : BlockGeometry{64, 64, 1024, 1};
}

template <class Stage>
constexpr BlockGeometry general_geometry() {
  if constexpr (kHasWindow<Stage>) {
    return {(kWarp - 2) * kQuad, 48, kStripThreads, Stage::reach_x == 1 ? 4 : 3};
  } else if constexpr (Stage::shape == Shape::tile) {
    constexpr BlockGeometry geometry = tile_geometry(Stage::reach_x, Stage::reach_y);
    static_assert(geometry.threads != 0, "this reach needs too much shared memory: use a gather stage");
    return geometry;
  } else if constexpr (Stage::shape == Shape::separable) {
    return Stage::takes_levels ? BlockGeometry{} : separable_geometry(Stage::reach_x, false);
  } else if constexpr (Stage::shape == Shape::pixel) {
    return {128, 16, 256, 3};
  } else if constexpr (Stage::shape == Shape::gather) {
    return gather_geometry(Stage::near);
  } else if constexpr (Stage::shape == Shape::resample) {
    return gather_geometry(0);
  } else if constexpr (Stage::shape == Shape::histogram) {
    return {128, 64, HistogramStage::kBins, 4};
  } else {
    return {1 << 20, 1 << 20, 1, 8};
  }
}

/// Which of a stage's kernels. The two byte variants go from one 8-bit image to another, and the last of
/// them has no room for pixel stages. A separable stage's `bytes` may write any format.
enum class Variant { general, bytes, bytes_alone };

/// It has no threads where there is no such kernel.
template <class Stage>
constexpr BlockGeometry geometry_of(Variant variant) {
  if (variant == Variant::general) return general_geometry<Stage>();
  if constexpr (Stage::shape == Shape::pixel) {
    if (variant == Variant::bytes) return {128, 8, kStripThreads, 8};
  } else if constexpr (Stage::shape == Shape::separable) {
    if (variant == Variant::bytes && (Stage::is_linear || Stage::takes_levels))
      return separable_geometry(Stage::reach_x, true);
  } else if constexpr (Stage::shape == Shape::gather) {
    if (variant == Variant::bytes_alone)
      return Stage::near == 0 ? BlockGeometry{64, 8, 128, 10} : gather_geometry(Stage::near);
  } else if constexpr (kHasWindow<Stage>) {
    // A longer slide loads fewer rows twice, but takes registers that pixel stages need more.
    if (Stage::reach_x == 2) return {128, 32, kStripThreads, 4};
    if (variant == Variant::bytes_alone && !Stage::has_pixel_table) return {128, 16, kStripThreads, 5};
    return {128, 8, kStripThreads, 6};
  }
  return {};
}

}  // namespace cupost
