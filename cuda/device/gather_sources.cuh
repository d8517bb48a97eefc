// What gather and resample stages read from: the input itself, or a block's part of it in shared memory.
#pragma once

#include "cuda/device/geometry.hpp"
#include "cuda/device/image_access.cuh"

namespace cupost {

/// A call of its own, so that other passes do not pay for it at each read.
__device__ __noinline__ Texel read_sanitized_texel(ImageView view, int x, int y) {
  Texel texel;
  with_codec(view.format, [&](auto codec) { texel = read_texel(codec, view, x, y); });
  return {sanitized(texel.color), texel.alpha};
}

/// What is known of the input.
enum class Input { any, bytes, byte_surface };

template <Input Kind>
struct ResampleSource {
  const PassArguments& pass;

  CUPOST_PORTABLE Texel texel(int column, int row) const {
    if constexpr (Kind == Input::any) {
      return pass.sanitizes ? read_sanitized_texel(pass.input, column, row)
                            : read_any_texel(pass.input, column, row);
    } else {
      const ImageView view{pass.input.handle, Kind == Input::bytes ? pass.input.pitch : 0};
      return read_texel(ByteCodec{pass.input.format == PixelFormat::bgra8}, view, column, row);
    }
  }
};

template <Input Kind>
struct GatherSource {
  const PassArguments& pass;
  int x, y;

  CUPOST_PORTABLE Rgb pixel(int column, int row) const {
    return ResampleSource<Kind>{pass}
        .texel(clamped(column, 0, pass.width - 1), clamped(row, 0, pass.height - 1))
        .color;
  }
  CUPOST_PORTABLE Rgb at(int dx, int dy) const { return pixel(x + dx, y + dy); }
};

/// A word for each pixel of a block and of its margin, in shared memory.
template <int Width, int Height, int Reach>
struct Neighbourhood {
  static constexpr int kQuadsInRow = (Width + 2 * Reach) / kQuad;
  static constexpr int kQuads = kQuadsInRow * (Height + 2 * Reach);
  /// A warp's two rows then lie in different banks.
  static constexpr int kStride = (kQuadsInRow * kQuad + 15) / 32 * 32 + 16;
  static constexpr int kThreads = Width * Height / kQuad;
  static_assert(Reach % kQuad == 0);

  alignas(16) Word words[kStride * (Height + 2 * Reach)];

  /// `word_of(words)` is what to keep of a pixel.
  template <class Codec, class WordOf>
  CUPOST_PORTABLE void fill(const PassArguments& pass, WordOf word_of) {
    constexpr int kRounds = (kQuads + kThreads - 1) / kThreads;
    const int left = int(blockIdx.x * Width) - Reach, top = int(blockIdx.y * Height) - Reach;
    const auto for_each_quad = [](auto body) {
      CUPOST_UNROLL
      for (int i = 0; i < kRounds; ++i) {
        const Word index = threadIdx.x + i * kThreads;
        if (i + 1 < kRounds || index < kQuads)
          body(i, int(index % kQuadsInRow * kQuad), int(index / kQuadsInRow));
      }
    };
    const auto row = [&](int y) { return clamped(top + y, 0, pass.height - 1); };
    RawQuad<Codec> raw[kRounds];
    if (Codec::kWords == 1 && pass.input.pitch == 0 && left >= 0 &&
        left + kQuadsInRow * kQuad <= pass.width) {
      for_each_quad([&](int i, int x, int y) {
        read_words<kQuad>({pass.input.handle, 0}, left + x, row(y), raw[i].words);
      });
    } else {
      for_each_quad([&](int i, int x, int y) { raw[i].read(pass.input, left + x, row(y), pass.width); });
    }
    for_each_quad([&](int i, int x, int y) {
      const auto kept = [&](int place) { return word_of(raw[i].words + place * Codec::kWords); };
      *reinterpret_cast<uint4*>(words + y * kStride + x) = {kept(0), kept(1), kept(2), kept(3)};
    });
    __syncthreads();
  }

  CUPOST_PORTABLE const Word* at(int x, int y) const {
    return words +
           (y * kStride + x + (int(Reach - blockIdx.y * Height) * kStride + int(Reach - blockIdx.x * Width)));
  }
};

template <class Kept, class Codec>
struct NearSource {
  const Kept& kept;
  Codec codec;
  int x, y;

  CUPOST_PORTABLE Rgb pixel(int column, int row) const { return codec.decode(kept.at(column, row)).color; }
  CUPOST_PORTABLE Rgb at(int dx, int dy) const {
    return codec.decode(kept.at(x, y) + (dy * Kept::kStride + dx)).color;
  }
};

template <class Stage, Input Kind, int Stride>
struct MeasuredSource : GatherSource<Kind> {
  const Word* own;
  const float* levels;  ///< the measure of each 8-bit level
  Rgb color;

  CUPOST_PORTABLE float measure(int dx, int dy) const { return from_bits(own[dy * Stride + dx]); }

  /// The same after `count` steps, in one instruction more: the compiler is kept from multiplying it out.
  CUPOST_PORTABLE float measure(int dx, int dy, int step_x, int step_y, int count) const {
    const auto bytes = [](int columns, int rows) {
      int offset = (rows * Stride + columns) * int{sizeof(Word)};
      asm("" : "+r"(offset));
      return offset;
    };
    const char* const start = reinterpret_cast<const char*>(own) + bytes(dx, dy);
    return *reinterpret_cast<const float*>(start + bytes(step_x, step_y) * count);
  }

  /// Of a channel as it was read.
  CUPOST_PORTABLE float measure_of(float value) const {
    if constexpr (Kind == Input::any) return Stage::measure(value);
    const Word offset =
        bits_of(fmaf(value, 255 * sizeof(float), ByteCodec::kBias)) - bits_of(ByteCodec::kBias);
    return *reinterpret_cast<const float*>(reinterpret_cast<const char*>(levels) + offset);
  }
};

}  // namespace cupost
