// The skeleton of a separable stage, on tensor cores. A warp walks down a strip in squares of 16 x 16 pixels.
// It convolves the rows of each square, and keeps the last few results in registers, where they already have
// the layout that the convolution of the columns needs. A lane has two quads of a square, two rows apart.
#pragma once

#include "cuda/device/fusion.cuh"
#include "cuda/device/tensor_cores.cuh"

namespace cupost {

/// One quad as halves, two to a word.
struct HalfPlanes {
  Word channels[3][2];
};

/// By channel, the two products that make up a square.
struct SquareSums {
  float channels[3][2][4] = {};

  CUPOST_PORTABLE void add(const Convolution& convolution, int band, const HalfPlanes (&operands)[2]) {
    const uint4 share =
        read_share(convolution.bands.address + (band * kWarp + threadIdx.x % kWarp) * sizeof(BandShare));
    const Word weights[] = {share.x, share.y, share.z, share.w};
    CUPOST_UNROLL
    for (int i = 0; i < 6; ++i) {
      const Word* const operand = operands[i % 2].channels[i / 2];
      multiply_add(channels[i / 2][i % 2], weights, operand[0], operand[1]);
    }
  }

  /// The sums of rows, as the operands for the columns.
  CUPOST_PORTABLE void transpose(HalfPlanes (&operands)[2]) const {
    CUPOST_UNROLL
    for (int i = 0; i < 12; ++i) {
      const int channel = i / 4, side = i / 2 % 2, half = i % 2;
      const float* const pair = channels[channel][half] + 2 * side;
      operands[side].channels[channel][half] = HalfCodec::pack(pair[0], pair[1]);
    }
  }

  /// Of the sums of columns.
  CUPOST_PORTABLE Rgb color(int row, int place) const {
    const int side = place / 2, at = 2 * row + place % 2;
    return {channels[0][side][at], channels[1][side][at], channels[2][side][at]};
  }
};

/// The two ways to read have the same members. `x` and `y` are those of the lane's upper quad.
template <class Stage>
struct AnyReader {
  const PassArguments& pass;

  /// Makes halves of 10-bit levels exactly.
  CUPOST_PORTABLE float scale() const {
    const PixelFormat format = pass.input.format;
    return format == PixelFormat::rgb10a2 || format == PixelFormat::bgr10a2 ? 1023.0F / 1024 : 1;
  }

  CUPOST_PORTABLE void start(int /*x*/, int /*y*/) const {}

  CUPOST_PORTABLE void add_rows(int x, int y, SquareSums& sums) const {
    const auto& params = params_of<Stage>(pass.main);
#pragma unroll 1
    for (int band = 0; band < Stage::bands; ++band) {
      Quad quads[2];
      read_two_quads<2>(pass, x + band * kBandSize, y, quads);
      if (pass.sanitizes) sanitize(quads);
      const auto spread = [&](float value) { return Stage::spread(params, value) * scale(); };
      HalfPlanes operands[2];
      CUPOST_UNROLL
      for (int i = 0; i < 4; ++i) {
        const Rgb left = quads[i / 2].texels[i % 2 * 2].color,
                  right = quads[i / 2].texels[i % 2 * 2 + 1].color;
        operands[i / 2].channels[0][i % 2] = HalfCodec::pack(spread(left.r), spread(right.r));
        operands[i / 2].channels[1][i % 2] = HalfCodec::pack(spread(left.g), spread(right.g));
        operands[i / 2].channels[2][i % 2] = HalfCodec::pack(spread(left.b), spread(right.b));
      }
      sums.add(params.convolution, band, operands);
    }
  }

  CUPOST_PORTABLE void own(int x, int y, Quad (&quads)[2]) const {
    const auto& params = params_of<Stage>(pass.main);
    read_two_quads<2>(pass, x, y, quads);
    if (pass.sanitizes) sanitize(quads);
    CUPOST_UNROLL
    for (int i = 0; i < 2 * kQuad; ++i) {
      Rgb& color = quads[i / kQuad].texels[i % kQuad].color;
      color = {Stage::own(params, color.r), Stage::own(params, color.g), Stage::own(params, color.b)};
    }
  }
};

/// A stage's two functions, for every 8-bit level.
struct Levels {
  unsigned short spread[256];
  float own[256];
};

template <class Stage>
struct ByteReader {
  static constexpr int kBands = Stage::bands;

  const PassArguments& pass;
  const Levels* levels;  ///< unless the stage is linear
  bool is_whole;         ///< whether the input is a surface, and holds all columns that the warp reads
  RawQuad<ByteCodec> originals[2];

  CUPOST_PORTABLE float scale() const { return Stage::is_linear ? 255.0F / 256 : 1; }
  CUPOST_PORTABLE bool is_swapped() const { return pass.input.format == PixelFormat::bgra8; }

  template <int Count>
  CUPOST_PORTABLE void read(int x, int y, RawQuad<ByteCodec> (&raw)[Count]) const {
    const int rows[] = {clamped(y, 0, pass.height - 1), clamped(y + 2, 0, pass.height - 1)};
    if (is_whole) {
      CUPOST_UNROLL
      for (int i = 0; i < Count; ++i) {
        read_words<kQuad>({pass.input.handle, 0}, x + i / 2 * kBandSize, rows[i % 2], raw[i].words);
      }
    } else {
      CUPOST_UNROLL
      for (int i = 0; i < Count; ++i) raw[i].read(pass.input, x + i / 2 * kBandSize, rows[i % 2], pass.width);
    }
  }

  /// One channel of two pixels.
  CUPOST_PORTABLE Word halves(const Word* words, int channel) const {
    const int byte = is_swapped() ? 2 - channel : channel;
    if constexpr (Stage::is_linear) {
      // From 4 on, the last bit of a half is worth 1/256.
      constexpr Word kFours = 0x44004400;
      const Word biased = (__byte_perm(words[0], words[1], 0x400 + 0x101 * byte) & 0x00FF00FF) | kFours;
      Word result;
      asm("sub.f16x2 %0, %1, %2;" : "=r"(result) : "r"(biased), "r"(kFours));
      return result;
    } else {
      return __byte_perm(look_up(levels->spread, words[0], byte), look_up(levels->spread, words[1], byte),
                         0x5410);
    }
  }

  CUPOST_PORTABLE void start(int x, int y) { read(x, y, originals); }

  CUPOST_PORTABLE void add_rows(int x, int y, SquareSums& sums) const {
    constexpr int kBatch = kBands <= 4 ? kBands : 3;
    static_assert(kBands % kBatch == 0);
#pragma unroll 1
    for (int first = 0; first < kBands; first += kBatch) {
      RawQuad<ByteCodec> raw[2 * kBatch];
      read(x + first * kBandSize, y, raw);
      CUPOST_UNROLL
      for (int band = 0; band < kBatch; ++band) {
        HalfPlanes operands[2];
        CUPOST_UNROLL
        for (int i = 0; i < 12; ++i) {
          const int row = i / 6, channel = i / 2 % 3, pair = i % 2;
          operands[row].channels[channel][pair] = halves(raw[2 * band + row].words + 2 * pair, channel);
        }
        sums.add(params_of<Stage>(pass.main).convolution, first + band, operands);
      }
    }
  }

  CUPOST_PORTABLE void own(int /*x*/, int /*y*/, Quad (&quads)[2]) const {
    CUPOST_UNROLL
    for (int i = 0; i < 2 * kQuad; ++i) {
      const Word word = originals[i / kQuad].words[i % kQuad];
      const Texel texel = ByteCodec{is_swapped()}.decode(&word);
      const auto own = [&](float value, int channel) {
        if constexpr (Stage::is_linear)
          return Stage::own(params_of<Stage>(pass.main), value);
        else
          return look_up(levels->own, word, is_swapped() ? 2 - channel : channel);
      };
      quads[i / kQuad].texels[i % kQuad] = {
          {own(texel.color.r, 0), own(texel.color.g, 1), own(texel.color.b, 2)}, texel.alpha};
    }
  }
};

template <class Stages, class Stage, int Height, class Reader>
CUPOST_PORTABLE void walk_strip(const PassArguments& pass, int left, Reader reader) {
  constexpr int kReach = Stage::reach_x;
  constexpr int kBands = Stage::bands;
  const Convolution& convolution = params_of<Stage>(pass.main).convolution;
  const int lane = threadIdx.x % kWarp;
  const int x = left + lane % 4 * kQuad;
  const int top = blockIdx.y * Height;
  const int bottom = min(top + Height, pass.height);

  HalfPlanes squares[kBands][2] = {};
#pragma unroll 1
  for (int square = top - 2 * kReach; square < bottom; square += kBandSize) {
    const int y = square + pixel_in_band(lane / 4);
    reader.start(x, max(y, top));
    CUPOST_UNROLL
    for (int i = 0; i < 2 * (kBands - 1); ++i) squares[i / 2][i % 2] = squares[i / 2 + 1][i % 2];
    SquareSums across;
    reader.add_rows(x - kReach, y + kReach, across);
    across.transpose(squares[kBands - 1]);
    if (square < top) continue;

    SquareSums down;
    CUPOST_UNROLL
    for (int band = 0; band < kBands; ++band) down.add(convolution, band, squares[band]);
    Quad quads[2];
    reader.own(x, y, quads);
    const float gain = convolution.gain * (1 / reader.scale());
    CUPOST_UNROLL
    for (int i = 0; i < 2 * kQuad; ++i) {
      Rgb& color = quads[i / kQuad].texels[i % kQuad].color;
      color = color + down.color(i / kQuad, i % kQuad) * gain;
    }
    finish<Stages, 2, (kBands <= 4)>(pass, x, y, quads);
    __syncwarp();
  }
}

template <class Stages, class Stage, bool Bytes, int Width, int Height>
CUPOST_PORTABLE void separable_pass(const PassArguments& pass) {
  const Levels* filled = nullptr;
  if constexpr (Bytes && !Stage::is_linear) {
    __shared__ Levels levels;
    for (Word level = threadIdx.x; level < 256; level += blockDim.x) {
      const float value = ByteCodec::channel(level, 1);
      levels.spread[level] = HalfCodec::pack(Stage::spread(params_of<Stage>(pass.main), value), 0);
      levels.own[level] = Stage::own(params_of<Stage>(pass.main), value);
    }
    __syncthreads();
    filled = &levels;
  }
  const int left = blockIdx.x * Width + threadIdx.x / kWarp * kBandSize;
  if (left >= pass.width) return;
  if constexpr (Bytes) {
    const bool is_whole =
        pass.input.pitch == 0 && left >= Stage::reach_x && left + kBandSize + Stage::reach_x <= pass.width;
    walk_strip<Stages, Stage, Height>(pass, left, ByteReader<Stage>{pass, filled, is_whole});
  } else {
    walk_strip<Stages, Stage, Height>(pass, left, AnyReader<Stage>{pass});
  }
}

}  // namespace cupost
