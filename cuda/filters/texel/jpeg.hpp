// The losses of baseline JPEG (ITU-T T.81), with the colour space of JFIF (T.871).
#pragma once

#include "cuda/filters/texel/access.hpp"

namespace cupost::texel {

/// Luma, and below it the two chroma planes, each in whole blocks of 8 x 8 bytes.
struct JpegPlanes {
  ImageView rows;
  int picture_width, picture_height;
  int step;  ///< a chroma sample covers this many pixels each way

  CUPOST_PORTABLE int step_of(int plane) const { return plane == 0 ? 1 : step; }
  CUPOST_PORTABLE int columns(int plane) const { return (picture_width - 1) / step_of(plane) + 1; }
  CUPOST_PORTABLE int lines(int plane) const { return (picture_height - 1) / step_of(plane) + 1; }
  CUPOST_PORTABLE int blocks_down(int plane) const { return (lines(plane) + 7) / 8; }

  CUPOST_PORTABLE unsigned char& sample(int plane, int x, int y) const {
    const int above = plane == 0 ? 0 : blocks_down(0) + (plane - 1) * blocks_down(1);
    return at<unsigned char>(rows.handle + Address{rows.pitch} * Word(8 * above + y) + x);
  }
};

/// A thread takes one block of one plane through the transform, the quantiser and back.
struct JpegBlocks {
  static constexpr const char* kKernel = "cupost_jpeg_blocks";

  ImageView input;
  int width, height;  ///< in blocks, of all planes
  JpegPlanes planes;
  Table<float> quantizers;  ///< 64 for luma, then 64 for chroma

  CUPOST_PORTABLE float level(int plane, int x, int y) const {
    const int step = planes.step_of(plane);
    const Rgb weights = plane == 0   ? Rgb{0.299F, 0.587F, 0.114F}
                        : plane == 1 ? Rgb{-0.168736F, -0.331264F, 0.5F}
                                     : Rgb{0.5F, -0.418688F, -0.081312F};
    float sum = 0;
    CUPOST_ROLLED
    for (int i = 0; i < step * step; ++i) {
      const Texel texel = load(input, clamped(x * step + i % step, 0, planes.picture_width - 1),
                               clamped(y * step + i / step, 0, planes.picture_height - 1));
      sum += dot(saturated(texel.color), weights);
    }
    return nearest_whole(sum * 255 / static_cast<float>(step * step)) - (plane == 0 ? 128.0F : 0.0F);
  }

  /// The orthonormal DCT-II's entry for frequency u at sample i.
  static CUPOST_PORTABLE float basis(int u, int i) {
    constexpr float kHalfCosines[] = {
        0.5F, 0.49039264F, 0.46193977F, 0.41573481F, 0.35355339F, 0.27778512F, 0.19134172F, 0.09754516F, 0};
    const int turn = (2 * i + 1) * u % 32, half = turn > 16 ? 32 - turn : turn;
    return u == 0 ? kHalfCosines[4] : half > 8 ? -kHalfCosines[16 - half] : kHalfCosines[half];
  }

  /// Transforms the rows, and leaves them as columns.
  template <bool Inverse>
  static CUPOST_PORTABLE void transform(const float (&from)[64], float (&to)[64]) {
    CUPOST_UNROLL
    for (int row = 0; row < 8; ++row) {
      CUPOST_UNROLL
      for (int k = 0; k < 8; ++k) {
        float sum = 0;
        CUPOST_UNROLL
        for (int i = 0; i < 8; ++i) sum += from[8 * row + i] * (Inverse ? basis(i, k) : basis(k, i));
        to[8 * k + row] = sum;
      }
    }
  }

  CUPOST_PORTABLE void run(int x, int y) const {
    int plane = 0;
    while (y >= planes.blocks_down(plane)) y -= planes.blocks_down(plane++);
    if (8 * x >= planes.columns(plane)) return;
    float block[64], other[64];
    CUPOST_ROLLED
    for (int i = 0; i < 64; ++i) block[i] = level(plane, 8 * x + i % 8, 8 * y + i / 8);
    transform<false>(block, other);
    transform<false>(other, block);
    const float* const steps = &at<const float>(quantizers.address) + (plane == 0 ? 0 : 64);
    for (int i = 0; i < 64; ++i) {
      block[i] = with_sign(floored(absolute(block[i]) / steps[i] + 0.5F), block[i]) * steps[i];
    }
    transform<true>(block, other);
    transform<true>(other, block);
    for (int i = 0; i < 64; ++i) {
      planes.sample(plane, 8 * x + i % 8, 8 * y + i / 8) =
          static_cast<unsigned char>(nearest_whole(clamped(block[i] + 128, 0.0F, 255.0F)));
    }
  }
};

/// Back to RGB, with the chroma interpolated bilinearly.
struct JpegMerge {
  static constexpr const char* kKernel = "cupost_jpeg_merge";

  ImageView input, output;
  int width, height;
  JpegPlanes planes;

  CUPOST_PORTABLE float chroma(int plane, int x, int y) const {
    const auto cell = [this](int i) {
      return Cell((static_cast<float>(i) + 0.5F) / static_cast<float>(planes.step) - 0.5F);
    };
    const Cell column = cell(x), row = cell(y);
    const auto sample = [&](int right, int lower) {
      return static_cast<float>(planes.sample(plane,
                                              clamped(column.index + right, 0, planes.columns(plane) - 1),
                                              clamped(row.index + lower, 0, planes.lines(plane) - 1)));
    };
    return mix(mix(sample(0, 0), sample(1, 0), column.share), mix(sample(0, 1), sample(1, 1), column.share),
               row.share) -
           128;
  }

  CUPOST_PORTABLE void run(int x, int y) const {
    const float blue = chroma(1, x, y), red = chroma(2, x, y);
    const Rgb color =
        gray(planes.sample(0, x, y)) + Rgb{1.402F * red, -0.344136F * blue - 0.714136F * red, 1.772F * blue};
    store(output, x, y, {saturated(color * (1.0F / 255)), load(input, x, y).alpha});
  }
};

}  // namespace cupost::texel
