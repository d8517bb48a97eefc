// The skeleton of a kernel for each shape of stage.
#pragma once

#include "cuda/device/byte_pass.cuh"
#include "cuda/device/gather_pass.cuh"
#include "cuda/device/separable_pass.cuh"
#include "cuda/device/tile_pass.cuh"
#include "cuda/device/window_pass.cuh"

namespace cupost {

/// The first pixel of this thread's first quad.
template <int Width, int Height, int Rows>
CUPOST_PORTABLE int2 thread_origin() {
  return {int(blockIdx.x * Width + threadIdx.x % (Width / kQuad) * kQuad),
          int(blockIdx.y * Height + threadIdx.x / (Width / kQuad) * Rows)};
}

template <class Stages, int Width, int Height>
CUPOST_PORTABLE void pixel_pass(const PassArguments& pass) {
  const int2 at = thread_origin<Width, Height, kRowsPerThread>();
  if (at.x >= pass.width || at.y >= pass.height) return;
  Quad rows[kRowsPerThread];
  read_two_quads<1>(pass, at.x, at.y, rows);
  if (pass.sanitizes) sanitize(rows);
  finish<Stages>(pass, at.x, at.y, rows);
}

template <class Stages, class Stage, int Width, int Height>
CUPOST_PORTABLE void histogram_pass(const PassArguments& pass) {
  __shared__ Word counts[Stage::kBins];
  counts[threadIdx.x] = 0;
  __syncthreads();
  const auto& params = params_of<Stage>(pass.main);
  const int2 at = thread_origin<Width, Height, 1>();
  const int end = at.x < pass.width ? min(int(blockIdx.y + 1) * Height, pass.height) : 0;
#pragma unroll 1
  for (int y = at.y; y < end; y += Stage::kBins / (Width / kQuad)) {
    Quad quad;
    with_codec(pass.input.format,
               [&](auto codec) { quad = read_quad(codec, pass.input, at.x, y, pass.width); });
    if (pass.sanitizes) sanitize(quad);
    prepare<Stages>(pass, at.x, y, quad);
    CUPOST_UNROLL
    for (int i = 0; i < kQuad; ++i) {
      const Pixel pixel = pixel_at(pass, at.x + i, y);
      if (pixel.inside) atomicAdd(&counts[Stage::bin(params, quad.texels[i].color, pixel)], 1);
    }
  }
  __syncthreads();
  if (counts[threadIdx.x] != 0) {
    atomicAdd(&pixel_at(pass, 0, 0)[params.counts][threadIdx.x], counts[threadIdx.x]);
  }
}

template <class Stages, class Stage, Variant Which, int Width, int Height>
CUPOST_PORTABLE void run_pass(const PassArguments& arguments) {
  if constexpr (Stage::shape == Shape::separable) {
    separable_pass<Stages, Stage, Which == Variant::bytes, Width, Height>(arguments);
  } else if constexpr (Stage::shape == Shape::gather || Stage::shape == Shape::resample) {
    GatherRow<Stages, Stage, Width, Height, Which == Variant::bytes_alone>{arguments}.run();
  } else if constexpr (Which != Variant::general && Stage::shape == Shape::pixel) {
    byte_pixel_pass<Stages, Width, Height>(arguments);
  } else if constexpr (Which != Variant::general) {
    byte_window_pass<Stages, Stage, Height, Which == Variant::bytes_alone>(arguments);
  } else if constexpr (Stage::shape == Shape::pixel) {
    pixel_pass<Stages, Width, Height>(arguments);
  } else if constexpr (kHasWindow<Stage>) {
    window_pass<Stages, Stage, Width, Height>(arguments);
  } else if constexpr (Stage::shape == Shape::tile) {
    tile_pass<Stages, Stage>(arguments);
  } else if constexpr (Stage::shape == Shape::histogram) {
    histogram_pass<Stages, Stage, Width, Height>(arguments);
  } else {
    Stage::run(params_of<Stage>(arguments.main), pixel_at(arguments, 0, 0));
  }
}

}  // namespace cupost
