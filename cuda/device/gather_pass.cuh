// The skeleton of gather and resample stages. Lanes take neighbouring pixels, 16 x 2 to a warp, so that their
// scattered reads fall into few sectors. A thread's quad is every sixteenth pixel of a row.
#pragma once

#include "cuda/device/fusion.cuh"
#include "cuda/device/gather_sources.cuh"

namespace cupost {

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
