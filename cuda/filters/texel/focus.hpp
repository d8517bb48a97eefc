// The kernels of depth_of_field. Wide blurs are made on a grid with a cell for every `shrink` pixels, whose
// colours are squared, as light nearly is, and whose alpha is the blur's radius in cells.
#pragma once

#include "cuda/filters/texel/depth_view.hpp"

namespace cupost::texel {

/// One thread follows the median nearness around a point.
struct FindFocus {
  static constexpr const char* kKernel = "cupost_find_focus";
  static constexpr int kSide = 5;

  DepthView depth;
  FrameSlot frame;
  Table<float> focus;
  int column, row, spacing;
  float seconds;
  float fixed;  ///< the nearness to take instead, unless it is 0
  int width = 1, height = 1;

  CUPOST_PORTABLE void run(int /*x*/, int /*y*/) const {
    if (depth.is_missing()) return;
    constexpr int kCount = kSide * kSide;
    float samples[kCount];
    CUPOST_UNROLL
    for (int i = 0; i < kCount; ++i)
      samples[i] =
          depth.nearness(column + (i % kSide - kSide / 2) * spacing, row + (i / kSide - kSide / 2) * spacing);
    float median = 0;
    CUPOST_UNROLL
    for (const float sample : samples) {
      int below = 0;
      CUPOST_UNROLL
      for (const float other : samples) below += other < sample ? 1 : 0;
      if (below <= kCount / 2) median = greater(median, sample);
    }
    at(focus, 0) = fixed > 0 ? fixed : mix(at(focus, 0), median, easing(frame.get(), seconds));
  }
};

struct ThinLens {
  Table<float> focus;
  float radius;  ///< the largest, in pixels
  float range, foreground;

  /// Below 0 in front of the focus.
  CUPOST_PORTABLE float radius_at(float nearness) const {
    // A focus on the sky would blur all else.
    constexpr float kFarFocus = 1.0F / 50;
    const float sharpest = at(focus, 0);
    const float defocus = (sharpest - nearness) / (sharpest + kFarFocus);
    return radius * saturated((absolute(defocus) - range) / (1 - range)) * (defocus < 0 ? -foreground : 1);
  }
};

CUPOST_PORTABLE Rgb squared(Rgb color) {
  return color * Rgb{absolute(color.r), absolute(color.g), absolute(color.b)};
}

CUPOST_PORTABLE Rgb rooted(Rgb color) {
  const auto one = [](float value) { return with_sign(root(absolute(value)), value); };
  return {one(color.r), one(color.g), one(color.b)};
}

struct ShrinkForFocus {
  static constexpr const char* kKernel = "cupost_shrink_for_focus";

  ImageView input;
  int width, height;
  DepthView depth;
  ThinLens lens;
  Table<Texel> grid;
  int shrink;

  CUPOST_PORTABLE void run(int x, int y) const {
    Texel sum{};
    float weights = 0;
    for (int row = y * shrink; row < (y + 1) * shrink && row < depth.height; ++row) {
      for (int column = x * shrink; column < (x + 1) * shrink && column < depth.width; ++column) {
        const float radius = lens.radius_at(depth.nearness(column, row));
        // What is sharp must not bleed into what is not.
        const float weight = absolute(radius) + 0.01F;
        sum = {sum.color + squared(sanitized(load(input, column, row).color)) * weight,
               sum.alpha + radius * weight};
        weights += weight;
      }
    }
    at(grid, y * width + x) = {sum.color * (1 / weights), sum.alpha / (weights * static_cast<float>(shrink))};
  }
};

/// Each cell spreads its light evenly over its disc. The result's alpha is the share that has come from in
/// front.
struct SpreadDiscs {
  static constexpr const char* kKernel = "cupost_spread_discs";
  static constexpr int kReach = 4;

  int width, height;
  Table<Texel> from, to;

  CUPOST_PORTABLE void run(int x, int y) const {
    const float own = at(from, y * width + x).alpha;
    Texel sum{};
    float weights = 0;
    CUPOST_ROLLED
    for (int down = -kReach; down <= kReach; ++down) {
      const int row = clamped(y + down, 0, height - 1) * width;
      CUPOST_UNROLL
      for (int across = -kReach; across <= kReach; ++across) {
        const Texel other = at(from, row + clamped(x + across, 0, width - 1));
        // What lies behind this cell is hidden by it.
        const float radius =
            other.alpha > own ? lesser(absolute(other.alpha), absolute(own)) : absolute(other.alpha);
        const float distance = root(static_cast<float>(across * across + down * down));
        const float weight = saturated(radius - distance + 1) / (radius * radius + radius + 0.33F);
        sum = {sum.color + other.color * weight,
               sum.alpha + (other.alpha < lesser(own, 0.0F) - 0.5F ? weight : 0)};
        weights += weight;
      }
    }
    at(to, y * width + x) = {sum.color * (1 / weights), sum.alpha / weights};
  }
};

struct ApplyFocus {
  static constexpr const char* kKernel = "cupost_apply_focus";

  ImageView input, output;
  int width, height;
  DepthView depth;
  ThinLens lens;
  Table<Texel> grid;
  int columns, rows;
  float cells_per_pixel;

  CUPOST_PORTABLE Texel wide_blur(int x, int y) const {
    const Cell column((static_cast<float>(x) + 0.5F) * cells_per_pixel - 0.5F);
    const Cell row((static_cast<float>(y) + 0.5F) * cells_per_pixel - 0.5F);
    Texel sum{};
    CUPOST_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const int right = corner % 2, lower = corner / 2;
      const Texel cell = at(grid, clamped(row.index + lower, 0, rows - 1) * columns +
                                      clamped(column.index + right, 0, columns - 1));
      const float weight =
          (right != 0 ? column.share : 1 - column.share) * (lower != 0 ? row.share : 1 - row.share);
      sum = {sum.color + cell.color * weight, sum.alpha + cell.alpha * weight};
    }
    return sum;
  }

  /// For radii that are finer than the grid.
  CUPOST_PORTABLE Rgb slight_blur(int x, int y, Rgb own, float radius) const {
    const int reach = static_cast<int>(0.6F * radius) + 1;
    Rgb sum = own;
    CUPOST_ROLLED
    for (int side = 0; side < 4; ++side) {
      const int step = side % 2 == 0 ? reach : -reach;
      sum = sum + sanitized(load(input, clamped(x + (side < 2 ? step : 0), 0, width - 1),
                                 clamped(y + (side < 2 ? 0 : step), 0, height - 1))
                                .color);
    }
    return mix(own, sum * 0.2F, saturated(radius / static_cast<float>(reach)));
  }

  CUPOST_PORTABLE void run(int x, int y) const {
    Texel texel = load(input, x, y);
    if (depth.is_missing()) return store(output, x, y, texel);
    const float radius = absolute(lens.radius_at(depth.nearness(x, y)));
    const Texel wide = wide_blur(x, y);
    const float share = greater(smooth_step(0.3F, 1.1F, radius * cells_per_pixel), saturated(8 * wide.alpha));
    if (radius > 0 && share < 1) texel.color = slight_blur(x, y, sanitized(texel.color), radius);
    if (share > 0) texel.color = mix(sanitized(texel.color), rooted(wide.color), share);
    store(output, x, y, texel);
  }
};

}  // namespace cupost::texel
