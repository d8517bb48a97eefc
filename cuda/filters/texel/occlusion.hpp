// The kernels of ambient_occlusion. All but the last work on a grid with a cell for every `shrink` pixels.
#pragma once

#include "cuda/filters/texel/depth_view.hpp"

namespace cupost::texel {

struct alignas(8) Occluded {
  float light;  ///< the share that is left
  float nearness;

  /// For mixing it into a texel of that nearness.
  CUPOST_PORTABLE float weight(float own, float tolerance) const {
    return saturated(1 - absolute(nearness - own) * tolerance);
  }
};

struct ShrinkDepth {
  static constexpr const char* kKernel = "cupost_shrink_depth";

  int width, height;
  DepthView depth;
  Table<float> grid;
  int shrink;

  CUPOST_PORTABLE void run(int x, int y) const {
    at(grid, y * width + x) = depth.is_missing() ? 0 : depth.nearness(x * shrink, y * shrink);
  }
};

struct FindOcclusion {
  static constexpr const char* kKernel = "cupost_find_occlusion";
  /// Each cell of a tile of kTile x kTile has its own turn of the spiral.
  static constexpr int kTile = 4, kSamples = 10;

  struct alignas(8) Offset {
    int x, y;
  };

  int width, height;
  DepthView depth;
  Table<float> grid;
  Table<Offset> spirals;
  Table<Occluded> result;
  float radius, focal_length;  ///< in cells

  CUPOST_PORTABLE float nearness(int x, int y) const {
    return at(grid, clamped(y, 0, height - 1) * width + clamped(x, 0, width - 1));
  }

  /// From the side that goes on as a plane, so that an edge does not tilt it.
  CUPOST_PORTABLE float slope(int x, int y, int across, int down, float own) const {
    const auto side = [&](int sign, float& bend) {
      const int far_x = x + 2 * sign * across, far_y = y + 2 * sign * down;
      const float far = nearness(far_x, far_y);
      const bool is_inside = far_x >= 0 && far_x < width && far_y >= 0 && far_y < height;
      bend = is_inside ? absolute(own + far - 2 * nearness(x + sign * across, y + sign * down)) : 1e30F;
      return (far - own) * (0.5F * static_cast<float>(sign));
    };
    float bend_before = 0, bend_after = 0;
    const float before = side(-1, bend_before), after = side(1, bend_after);
    return bend_before < bend_after ? before : after;
  }

  CUPOST_PORTABLE void run(int x, int y) const {
    const float own = nearness(x, y);
    float sum = 0;
    if (own > 0) {
      // Places and directions are in units of this texel's distance, with z in the third member.
      const float unit = 1 / focal_length;
      const Rgb place{(static_cast<float>(x) - 0.5F * static_cast<float>(width)) * unit,
                      (static_cast<float>(y) - 0.5F * static_cast<float>(height)) * unit, 1};
      const float across = slope(x, y, 1, 0, own) * focal_length,
                  down = slope(x, y, 0, 1, own) * focal_length;
      Rgb normal{-across, -down, across * place.r + down * place.g - own};
      normal = normal * inverse_root(dot(normal, normal));
      const float bias = 0.12F + 0.5F * focal_length * depth.rounding(own, nearness(x + 1, y + 1)) / own;
      const float reach = 2 * radius * unit, falloff = 1 / (reach * reach);
      const int first = (y % kTile * kTile + x % kTile) * kSamples;
      CUPOST_UNROLL
      for (int i = 0; i < kSamples; ++i) {
        const Offset offset = at(spirals, first + i);
        const int column = clamped(x + offset.x, 0, width - 1), row = clamped(y + offset.y, 0, height - 1);
        const Rgb ray{place.r + static_cast<float>(column - x) * unit,
                      place.g + static_cast<float>(row - y) * unit, 1};
        const Rgb way = ray * (own / greater(at(grid, row * width + column), 1e-3F * own)) - place;
        const float square = dot(way, way) + 1e-12F;
        sum += saturated(dot(way, normal) * inverse_root(square) - bias) * saturated(1 - square * falloff);
      }
    }
    at(result, y * width + x) = {1 - sum * (1.0F / kSamples), own};
  }
};

/// Over one tile, and so over every turn of the spiral.
struct BlurOcclusion {
  static constexpr const char* kKernel = "cupost_blur_occlusion";

  int width, height;
  Table<Occluded> from, to;

  CUPOST_PORTABLE void run(int x, int y) const {
    constexpr int kTile = FindOcclusion::kTile;
    const float own = at(from, y * width + x).nearness;
    const float tolerance = 16 / greater(own, 1e-20F);
    float sum = 0, weights = 0;
    CUPOST_UNROLL
    for (int i = 0; i < kTile * kTile; ++i) {
      const Occluded other = at(
          from, clamped(y + i / kTile - 1, 0, height - 1) * width + clamped(x + i % kTile - 1, 0, width - 1));
      const float weight = other.weight(own, tolerance);
      sum += other.light * weight;
      weights += weight;
    }
    at(to, y * width + x) = {sum / weights, own};
  }
};

struct ApplyOcclusion {
  static constexpr const char* kKernel = "cupost_apply_occlusion";

  ImageView input, output;
  int width, height;
  DepthView depth;
  Table<Occluded> grid;
  int columns, rows;
  float cells_per_pixel, exponent, highlights;
  Rgb luma;
  bool shows_alone;

  CUPOST_PORTABLE void run(int x, int y) const {
    Texel texel = load(input, x, y);
    if (depth.is_missing()) return store(output, x, y, texel);
    const float own = depth.nearness(x, y), tolerance = 16 / greater(own, 1e-20F);
    const Cell column(static_cast<float>(x) * cells_per_pixel), row(static_cast<float>(y) * cells_per_pixel);
    float sum = 1e-4F, weights = 1e-4F;
    CUPOST_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const int right = corner % 2, lower = corner / 2;
      const Occluded cell = at(grid, clamped(row.index + lower, 0, rows - 1) * columns +
                                         clamped(column.index + right, 0, columns - 1));
      const float weight = cell.weight(own, tolerance) * (right != 0 ? column.share : 1.01F - column.share) *
                           (lower != 0 ? row.share : 1.01F - row.share);
      sum += cell.light * weight;
      weights += weight;
    }
    const float left = signed_power(saturated(sum / weights), exponent);
    const Rgb color = sanitized(texel.color);
    texel.color =
        shows_alone ? gray(left) : color * mix(left, 1, highlights * smooth_step(0.55F, 1, dot(color, luma)));
    store(output, x, y, texel);
  }
};

}  // namespace cupost::texel
