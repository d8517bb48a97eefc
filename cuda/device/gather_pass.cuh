// The skeleton of gather and resample stages. Lanes take neighbouring pixels, 16 x 2 to a warp, so that their
// scattered reads fall into few sectors. A thread's quad is every second pixel of a column.
#pragma once

#include "cuda/device/fusion.cuh"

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
  static constexpr int kStride = Width + 2 * Reach;
  static constexpr int kQuads = kStride / kQuad * (Height + 2 * Reach);
  static constexpr int kThreads = Width * Height / kQuad;
  static_assert(Reach % kQuad == 0);

  alignas(16) Word words[kQuads * kQuad];

  /// `word_of(words)` is what to keep of a pixel.
  template <class Codec, class WordOf>
  CUPOST_PORTABLE void fill(const PassArguments& pass, WordOf word_of) {
    constexpr int kRounds = (kQuads + kThreads - 1) / kThreads;
    RawQuad<Codec> raw[kRounds];
    CUPOST_UNROLL
    for (int i = 0; i < kRounds; ++i) {
      const Word index = threadIdx.x + i * kThreads;
      if (index >= kQuads) break;
      const int x = int(blockIdx.x * Width + index % (kStride / kQuad) * kQuad) - Reach;
      const int y = int(blockIdx.y * Height + index / (kStride / kQuad)) - Reach;
      raw[i].read(pass.input, x, clamped(y, 0, pass.height - 1), pass.width);
    }
    CUPOST_UNROLL
    for (int i = 0; i < kRounds; ++i) {
      const Word index = threadIdx.x + i * kThreads;
      if (index >= kQuads) break;
      const auto kept = [&](int place) { return word_of(raw[i].words + place * Codec::kWords); };
      reinterpret_cast<uint4*>(words)[index] = {kept(0), kept(1), kept(2), kept(3)};
    }
    __syncthreads();
  }

  CUPOST_PORTABLE const Word* at(int x, int y) const {
    return words +
           (y * kStride + x + (int(Reach - blockIdx.y * Height) * kStride + int(Reach - blockIdx.x * Width)));
  }
};

template <class Kept>
struct NearSource {
  const Kept& kept;
  ByteCodec codec;
  int x, y;

  CUPOST_PORTABLE Rgb pixel(int column, int row) const { return codec.decode(kept.at(column, row)).color; }
  CUPOST_PORTABLE Rgb at(int dx, int dy) const { return pixel(x + dx, y + dy); }
};

template <Input Kind, int Stride>
struct MeasuredSource : GatherSource<Kind> {
  const Word* own;

  CUPOST_PORTABLE float measure(int dx, int dy) const { return from_bits(own[dy * Stride + dx]); }
};

/// A thread's four pixels. Those past the picture's edge are computed as the edge is, and not stored.
template <class Stage, int Width, int Height>
struct GatherColumn {
  const PassArguments& pass;
  const int lane = threadIdx.x % kWarp;
  const int x = blockIdx.x * Width + threadIdx.x / kWarp % (Width / 16) * 16 + lane % 16;
  const int y = blockIdx.y * Height + threadIdx.x / kWarp / (Width / 16) * 2 * kQuad + lane / 16;

  /// `texel_at(x, y)` gives each.
  template <bool Unrolled, class TexelAt>
  CUPOST_PORTABLE Quad each(TexelAt texel_at) const {
    Quad quad = {};
    Texel* const texels = quad.texels;
#pragma unroll(Unrolled ? kQuad : 1)
    for (int i = 0; i < kQuad; ++i) {
      // Shifting keeps the quad in registers, where an index would put it in memory.
      texels[0] = texels[1], texels[1] = texels[2], texels[2] = texels[3];
      texels[3] = texel_at(min(x, pass.width - 1), min(y + 2 * i, pass.height - 1));
    }
    return quad;
  }

  template <class Source>
  CUPOST_PORTABLE auto apply(const Source& source, int column, int row) const {
    return Stage::apply(params_of<Stage>(pass.main), source, pixel_at(pass, column, row));
  }

  /// `source_at(x, y)` gives the stage's source.
  template <Input Kind, class SourceAt>
  CUPOST_PORTABLE Quad gather(SourceAt source_at) const {
    if constexpr (Kind == Input::any) {
      return each<false>([&](int column, int row) {
        return Texel{apply(source_at(column, row), column, row),
                     read_any_texel(pass.input, column, row).alpha};
      });
    } else {
      // Each read costs the same, whatever its size, so the lanes read the warp's alphas by quads.
      RawQuad<ByteCodec> raw;
      raw.read(pass.input, x - lane % 16 + lane % 4 * kQuad, min(y - lane / 16 + lane / 4, pass.height - 1),
               pass.width);
      Quad quad = each<Kind == Input::byte_surface>([&](int column, int row) {
        return Texel{apply(source_at(column, row), column, row), 0};
      });
      CUPOST_UNROLL
      for (int i = 0; i < kQuad; ++i) {
        const Word alphas = __shfl_sync(~0U, alphas_of(raw.words), 8 * i + lane / 4);
        quad.texels[i].alpha = ByteCodec::channel(alphas, 0x7440 + lane % 4);
      }
      return quad;
    }
  }

  template <Input Kind>
  CUPOST_PORTABLE Quad gather() const {
    return gather<Kind>([&](int column, int row) { return GatherSource<Kind>{pass, column, row}; });
  }

  template <Input Kind>
  CUPOST_PORTABLE Quad resample() const {
    if (x >= pass.width || y >= pass.height) return {};
    return each<false>([&](int column, int row) { return apply(ResampleSource<Kind>{pass}, column, row); });
  }

  CUPOST_PORTABLE Quad gather_near() const {
    using Kept = Neighbourhood<Width, Height, Stage::near>;
    __shared__ Kept kept;
    kept.template fill<ByteCodec>(pass, [](const Word* words) { return words[0]; });
    const ByteCodec codec{pass.input.format == PixelFormat::bgra8};
    return each<true>([&](int column, int row) {
      return Texel{apply(NearSource<Kept>{kept, codec, column, row}, column, row),
                   codec.decode(kept.at(column, row)).alpha};
    });
  }

  CUPOST_PORTABLE Quad gather_measured(bool has_bytes) const {
    using Kept = Neighbourhood<Width, Height, Stage::near>;
    __shared__ Kept kept;
    with_codec(pass.input.format, [&](auto codec) {
      kept.template fill<decltype(codec)>(pass, [&](const Word* words) {
        const Rgb color = codec.decode(words).color;
        return bits_of(Stage::measure(codec.kWords > 1 && pass.sanitizes ? sanitized(color) : color));
      });
    });
    const auto from = [&]<Input Kind>() {
      return gather<Kind>([&](int column, int row) {
        return MeasuredSource<Kind, Kept::kStride>{{pass, column, row}, kept.at(column, row)};
      });
    };
    return has_bytes ? from.template operator()<Input::bytes>() : from.template operator()<Input::any>();
  }

  CUPOST_PORTABLE Quad compute() const {
    const bool has_bytes = pass.input.format <= PixelFormat::bgra8;
    if constexpr (Stage::shape == Shape::resample) {
      return has_bytes ? resample<Input::bytes>() : resample<Input::any>();
    } else if constexpr (requires { Stage::measure(Rgb{}); }) {
      return gather_measured(has_bytes);
    } else if constexpr (Stage::near > 0) {
      return has_bytes ? gather_near() : gather<Input::any>();
    } else {
      if constexpr (Stage::is_brief) {
        if (has_bytes && pass.input.pitch == 0) return gather<Input::byte_surface>();
      }
      return has_bytes ? gather<Input::bytes>() : gather<Input::any>();
    }
  }
};

template <class Stages, class Stage, int Width, int Height>
CUPOST_PORTABLE void gather_pass(const PassArguments& pass) {
  const GatherColumn<Stage, Width, Height> column{pass};
  Quad quad = column.compute();
  const int x = column.x, y = column.y;
  if (x >= pass.width || y >= pass.height) return;
  const auto place = [&pass](int left, int top, int i) { return pixel_at(pass, left, top + 2 * i); };
  apply_operations<Stages>(pass, 0, pass.count, x, y, place, quad);
  with_codec(pass.output.format, [&](auto codec) {
    constexpr int kWords = decltype(codec)::kWords;
    CUPOST_UNROLL
    for (int i = 0; i < kQuad; ++i) {
      Word words[kWords];
      codec.encode(quad.texels[i], words);
      if (y + 2 * i < pass.height) write_words<kWords>(pass.output, x * kWords, y + 2 * i, words);
    }
  });
}

}  // namespace cupost
