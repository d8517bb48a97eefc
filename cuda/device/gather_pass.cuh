// The skeleton of gather and resample stages. Lanes take neighbouring pixels, 16 x 2 to a warp, so that their
// scattered reads fall into few sectors. A thread's quad is every sixteenth pixel of a row.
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

/// A thread's four pixels. Those past the picture's edge are computed as the edge is, and not stored.
/// `Alone` promises two 8-bit images and no pixel stages.
template <class Stages, class Stage, int Width, int Height, bool Alone>
struct GatherRow {
  static_assert(Width == 16 * kQuad);

  const PassArguments& pass;
  const FrameValues frame = pixel_at(pass, 0, 0).frame;
  const int x = blockIdx.x * Width + threadIdx.x % 16;
  const int y = blockIdx.y * Height + threadIdx.x / 16;
  const bool has_bytes = Alone || pass.input.format <= PixelFormat::bgra8;

  template <int Count, class Codec>
  CUPOST_PORTABLE void write(const Codec& codec, int first, const Texel* texels) const {
    constexpr int kWords = Codec::kWords;
    Word words[Count][kWords];
    CUPOST_UNROLL
    for (int i = 0; i < Count; ++i) codec.encode(texels[i], words[i]);
    const auto write_to = [&](const ImageView& view) {
      CUPOST_UNROLL
      for (int i = 0; i < Count; ++i) {
        const int column = x + 16 * (first + i);
        if (column < pass.width && y < pass.height) write_words<kWords>(view, column * kWords, y, words[i]);
      }
    };
    // Decided once, and not for each pixel.
    if (pass.output.pitch == 0) return write_to({pass.output.handle, 0});
    write_to(pass.output);
  }

  /// `texel_at(pixel)` gives each. A stage that is alone stores them at once.
  template <bool Unrolled, class TexelAt>
  CUPOST_PORTABLE Quad each(TexelAt texel_at) const {
    const ByteCodec output{pass.output.format == PixelFormat::bgra8};
    Quad quad = {};
    Texel* const texels = quad.texels;
#pragma unroll(Unrolled ? kQuad : 1)
    for (int i = 0; i < kQuad; ++i) {
      // Shifting keeps the quad in registers, where an index would put it in memory.
      texels[0] = texels[1], texels[1] = texels[2], texels[2] = texels[3];
      texels[3] = texel_at(Pixel{min(x + 16 * i, pass.width - 1), min(y, pass.height - 1), pass.width,
                                 pass.height, true, frame});
      if constexpr (Alone && !Unrolled) write<1>(output, i, texels + 3);
    }
    if constexpr (Alone && Unrolled) write<kQuad>(output, 0, texels);
    return quad;
  }

  template <class Source>
  CUPOST_PORTABLE auto apply(const Source& source, const Pixel& pixel) const {
    return Stage::apply(params_of<Stage>(pass.main), source, pixel);
  }

  template <Input Kind>
  CUPOST_PORTABLE Quad gather() const {
    if constexpr (Stage::shape == Shape::resample) {
      return each<Kind == Input::byte_surface>(
          [&](const Pixel& pixel) { return apply(ResampleSource<Kind>{pass}, pixel); });
    } else if constexpr (Kind == Input::any) {
      return each<false>([&](const Pixel& pixel) {
        return Texel{apply(GatherSource<Kind>{pass, pixel.x, pixel.y}, pixel),
                     read_any_texel(pass.input, pixel.x, pixel.y).alpha};
      });
    } else {
      // Each read costs the same, whatever its size, so the lanes read the warp's alphas by quads.
      const int lane = threadIdx.x % kWarp;
      RawQuad<ByteCodec> raw;
      raw.read(pass.input, blockIdx.x * Width + lane % 16 * kQuad, min(y, pass.height - 1), pass.width);
      int holder = lane / 16 * 16 + lane % 16 / kQuad;
      return each<Kind == Input::byte_surface>([&](const Pixel& pixel) {
        const Rgb color = apply(GatherSource<Kind>{pass, pixel.x, pixel.y}, pixel);
        const Word alphas = __shfl_sync(~0U, alphas_of(raw.words), holder);
        holder += 16 / kQuad;
        return Texel{color, ByteCodec::channel(alphas, 1 << lane % 4 * 8)};
      });
    }
  }

  CUPOST_PORTABLE Quad gather_near() const {
    using Kept = Neighbourhood<Width, Height, Stage::near>;
    __shared__ Kept kept;
    kept.template fill<ByteCodec>(pass, [](const Word* words) { return words[0]; });
    const auto with = [&](auto codec) {
      return each<true>([&](const Pixel& pixel) {
        return Texel{apply(NearSource<Kept, decltype(codec)>{kept, codec, pixel.x, pixel.y}, pixel),
                     codec.decode(kept.at(pixel.x, pixel.y)).alpha};
      });
    };
    return has_bytes ? with(ByteCodec{pass.input.format == PixelFormat::bgra8})
                     : with(TenBitCodec{pass.input.format == PixelFormat::bgr10a2});
  }

  CUPOST_PORTABLE Quad gather_measured() const {
    using Kept = Neighbourhood<Width, Height, Stage::near>;
    __shared__ Kept kept;
    __shared__ float levels[256];
    if (has_bytes) {
      if (threadIdx.x < 256) levels[threadIdx.x] = Stage::measure(ByteCodec::channel(threadIdx.x, 1));
      __syncthreads();
      kept.template fill<ByteCodec>(pass,
                                    [](const Word* words) { return bits_of(look_up(levels, words[0], 1)); });
    } else {
      with_codec(pass.input.format, [&](auto codec) {
        kept.template fill<decltype(codec)>(pass, [&](const Word* words) {
          const float green = codec.decode(words).color.g;
          return bits_of(Stage::measure(codec.kWords > 1 && pass.sanitizes ? sanitized(green) : green));
        });
      });
    }
    const auto from = [&]<Input Kind>() {
      return each<false>([&](const Pixel& pixel) {
        const Texel own = ResampleSource<Kind>{pass}.texel(pixel.x, pixel.y);
        const MeasuredSource<Stage, Kind, Kept::kStride> source{
            {pass, pixel.x, pixel.y}, kept.at(pixel.x, pixel.y), levels, own.color};
        return Texel{apply(source, pixel), own.alpha};
      });
    };
    if (!has_bytes) return from.template operator()<Input::any>();
    if (pass.input.pitch == 0) return from.template operator()<Input::byte_surface>();
    return from.template operator()<Input::bytes>();
  }

  CUPOST_PORTABLE Quad compute() const {
    if constexpr (requires { Stage::measure(0.0F); }) {
      return gather_measured();
    } else if constexpr (requires {
                           requires Stage::near >
                           0;
                         }) {
      return has_bytes || pass.input.format <= PixelFormat::bgr10a2 ? gather_near() : gather<Input::any>();
    } else {
      if constexpr (Stage::is_brief) {
        if (has_bytes && pass.input.pitch == 0) return gather<Input::byte_surface>();
      }
      return has_bytes ? gather<Input::bytes>() : gather<Input::any>();
    }
  }

  CUPOST_PORTABLE void run() const {
    Quad quad = compute();
    if constexpr (!Alone) {
      if (x >= pass.width || y >= pass.height) return;
      const auto place = [this](int left, int row, int i) { return pixel_at(pass, left + 16 * i, row); };
      apply_operations<Stages>(pass, 0, pass.count, x, y, place, &quad);
      with_codec(pass.output.format, [&](auto codec) { write<kQuad>(codec, 0, quad.texels); });
    }
  }
};

}  // namespace cupost
