// The skeleton of a kernel for each shape of stage.
#pragma once

#include "cuda/device/byte_pass.cuh"
#include "cuda/device/tile_pass.cuh"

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
  with_codec(pass.input.format, [&](auto codec) {
    RawQuad<decltype(codec)> raw[kRowsPerThread];
    CUPOST_UNROLL
    for (int row = 0; row < kRowsPerThread; ++row) {
      raw[row].read(pass.input, at.x, min(at.y + row, pass.height - 1), pass.width);
    }
    CUPOST_UNROLL
    for (int row = 0; row < kRowsPerThread; ++row) rows[row] = raw[row].decode(codec);
  });
  if (pass.sanitizes) sanitize(rows);
  finish<Stages>(pass, at.x, at.y, rows);
}

/// A call of its own, so that other passes do not pay for it at each read.
__device__ __noinline__ Texel read_sanitized_texel(ImageView view, int x, int y) {
  Texel texel;
  with_codec(view.format, [&](auto codec) { texel = read_texel(codec, view, x, y); });
  return {sanitized(texel.color), texel.alpha};
}

template <bool Bytes>
struct ResampleSource {
  const PassArguments& pass;

  CUPOST_PORTABLE Texel texel(int column, int row) const {
    if (!Bytes && pass.sanitizes) return read_sanitized_texel(pass.input, column, row);
    if (!Bytes) return read_any_texel(pass.input, column, row);
    return read_texel(ByteCodec{pass.input.format == PixelFormat::bgra8}, pass.input, column, row);
  }
};

template <bool Bytes>
struct GatherSource {
  const PassArguments& pass;
  int x, y;

  CUPOST_PORTABLE Texel texel(int column, int row) const {
    return ResampleSource<Bytes>{pass}.texel(clamped(column, 0, pass.width - 1),
                                             clamped(row, 0, pass.height - 1));
  }
  CUPOST_PORTABLE Rgb pixel(int column, int row) const { return texel(column, row).color; }
  CUPOST_PORTABLE Rgb at(int dx, int dy) const { return pixel(x + dx, y + dy); }
};

template <class Stage, bool Bytes>
CUPOST_PORTABLE Texel gather(const PassArguments& pass, int x, int y) {
  if constexpr (Stage::shape == Shape::resample) {
    return Stage::apply(params_of<Stage>(pass.main), ResampleSource<Bytes>{pass},
                        pixel_at(pass, x, min(y, pass.height - 1)));
  } else {
    const GatherSource<Bytes> source{pass, x, y};
    return {Stage::apply(params_of<Stage>(pass.main), source, pixel_at(pass, x, y)),
            source.texel(x, y).alpha};
  }
}

/// Lanes take neighbouring pixels, 16 x 2 to a warp, so that their scattered reads fall into few sectors. A
/// thread's quad is every second pixel of a column.
template <class Stages, class Stage, int Width, int Height>
CUPOST_PORTABLE void gather_pass(const PassArguments& pass) {
  static_assert(Width == 32);
  const int x = blockIdx.x * Width + threadIdx.x % 16 + threadIdx.x / 32 % 2 * 16;
  const int y = blockIdx.y * Height + threadIdx.x / 16 % 2 + threadIdx.x / 64 * 2 * kQuad;
  if (x >= pass.width || y >= pass.height) return;
  Quad quad = {};
  Texel* const texels = quad.texels;
#pragma unroll 1
  for (int i = 0; i < kQuad; ++i) {
    // Shifting keeps the quad in registers, where an index would put it in memory.
    texels[0] = texels[1], texels[1] = texels[2], texels[2] = texels[3];
    texels[3] = pass.input.format <= PixelFormat::bgra8 ? gather<Stage, true>(pass, x, y + 2 * i)
                                                        : gather<Stage, false>(pass, x, y + 2 * i);
  }
  const auto place = [&pass](int column, int top, int i) { return pixel_at(pass, column, top + 2 * i); };
  apply_operations<Stages>(pass, 0, pass.count, x, y, place, quad);
  with_codec(pass.output.format, [&](auto codec) {
    constexpr int kWords = decltype(codec)::kWords;
    CUPOST_UNROLL
    for (int i = 0; i < kQuad; ++i) {
      Word words[kWords];
      codec.encode(texels[i], words);
      if (y + 2 * i < pass.height) write_words<kWords>(pass.output, x * kWords, y + 2 * i, words);
    }
  });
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
  if constexpr (Which != Variant::general && Stage::shape == Shape::pixel) {
    byte_pixel_pass<Stages, Width, Height>(arguments);
  } else if constexpr (Which != Variant::general) {
    byte_window_pass<Stages, Stage, Height, Which == Variant::bytes_alone>(arguments);
  } else if constexpr (Stage::shape == Shape::pixel) {
    pixel_pass<Stages, Width, Height>(arguments);
  } else if constexpr (Stage::shape == Shape::tile) {
    tile_pass<Stages, Stage>(arguments);
  } else if constexpr (Stage::shape == Shape::gather || Stage::shape == Shape::resample) {
    gather_pass<Stages, Stage, Width, Height>(arguments);
  } else if constexpr (Stage::shape == Shape::histogram) {
    histogram_pass<Stages, Stage, Width, Height>(arguments);
  } else {
    Stage::run(params_of<Stage>(arguments.main), pixel_at(arguments, 0, 0));
  }
}

}  // namespace cupost
