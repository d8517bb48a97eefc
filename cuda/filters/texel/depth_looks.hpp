// The kernels of show_depth, fog and outline.
#pragma once

#include "cuda/device/light.hpp"
#include "cuda/filters/texel/depth_view.hpp"

namespace cupost::texel {

/// Binary logarithms of nearness.
struct alignas(8) DepthRange {
  float nearest, farthest;
};

/// One thread follows the range of a grid of samples.
struct FindDepthRange {
  static constexpr const char* kKernel = "cupost_find_depth_range";
  static constexpr int kSide = 24;

  DepthView depth;
  FrameSlot frame;
  Table<DepthRange> range;
  int width = 1, height = 1;

  CUPOST_PORTABLE void run(int /*x*/, int /*y*/) const {
    float most = 0, least = 1e30F;
    CUPOST_ROLLED
    for (int row = 0; row < kSide; ++row) {
      CUPOST_UNROLL
      for (int column = 0; column < kSide; ++column) {
        const float nearness = depth.nearness((2 * column + 1) * depth.width / (2 * kSide),
                                              (2 * row + 1) * depth.height / (2 * kSide));
        most = greater(nearness, most);
        least = nearness > 0 ? lesser(nearness, least) : least;
      }
    }
    if (depth.is_missing() || most == 0) return;
    DepthRange& known = at(range, 0);
    const float share = known.nearest == known.farthest ? 1 : easing(frame.get(), 0.25F);
    known = {mix(known.nearest, binary_log(most), share),
             mix(known.farthest, binary_log(lesser(least, 0.95F * most)), share)};
  }
};

struct ShowDepth {
  static constexpr const char* kKernel = "cupost_show_depth";

  ImageView input, output;
  int width, height;
  DepthView depth;
  Table<DepthRange> range;
  float near, far;  ///< in metres; 0 follows the range

  CUPOST_PORTABLE void run(int x, int y) const {
    const Texel texel = load(input, x, y);
    if (depth.is_missing()) return store(output, x, y, texel);
    const DepthRange found = at(range, 0);
    const float black = near > 0 ? -binary_log(near) : found.nearest;
    // The farthest thing stays darker than the sky.
    const float span = far > 0 ? black + binary_log(far) : (black - found.farthest) / 0.9F;
    const float nearness = depth.nearness(x, y);
    const float level = nearness > 0 ? (black - binary_log(nearness)) / greater(span, 1e-3F) : 1;
    store(output, x, y, {gray(saturated(level)), texel.alpha});
  }
};

struct Fog {
  static constexpr const char* kKernel = "cupost_fog";

  ImageView input, output;
  int width, height;
  DepthView depth;
  Rgb color;
  float start, halvings_per_metre, strength, sky;

  CUPOST_PORTABLE void run(int x, int y) const {
    Texel texel = load(input, x, y);
    if (depth.is_missing()) return store(output, x, y, texel);
    const float nearness = depth.nearness(x, y);
    const float share =
        strength *
        (nearness > 0 ? 1 - binary_exp(-greater(1 / nearness - start, 0.0F) * halvings_per_metre) : sky);
    const auto mixed = [share](float own, float fog) {
      return light::linear_to_srgb(mix(light::srgb_to_linear(own), light::srgb_to_linear(fog), share));
    };
    const Rgb own = sanitized(texel.color);
    if (share > 0) texel.color = {mixed(own.r, color.r), mixed(own.g, color.g), mixed(own.b, color.b)};
    store(output, x, y, texel);
  }
};

struct Outline {
  static constexpr const char* kKernel = "cupost_outline";

  ImageView input, output;
  int width, height;
  DepthView depth;
  Rgb color;
  int reach;
  float strength, jump, creases;
  float focal_length;  ///< in pixels

  /// Along one direction. On a plane, a texel's nearness is the mean of its two neighbours'.
  CUPOST_PORTABLE float edge(int x, int y, int across, int down, float own) const {
    const int rise = down < 0 ? -down : down;
    const bool is_inside = x >= across && x + across < width && y >= rise && y + rise < height;
    if (!is_inside) return 0;
    const float before = depth.nearness(x - across, y - down), after = depth.nearness(x + across, y + down);
    const float bend = 2 * own - before - after;
    const float excess = absolute(bend) - 3 * depth.rounding(before, after);
    // A jump is drawn on its near side only.
    if (excess > jump * own) return bend > 0 ? 1 : 0;
    // Each side's slope is the tangent of its angle to the picture's plane.
    const float scale = focal_length / (own * root(static_cast<float>(across * across + down * down)));
    const float first = (own - before) * scale, second = (after - own) * scale;
    const float sine = excess * scale * inverse_root((1 + first * first) * (1 + second * second));
    return greater(creases * smooth_step(0.25F, 0.6F, sine),
                   bend > 0 ? smooth_step(jump / 2, jump, excess / own) : 0);
  }

  CUPOST_PORTABLE void run(int x, int y) const {
    Texel texel = load(input, x, y);
    if (const float own = depth.nearness(x, y); own > 0 && !depth.is_missing()) {
      // The diagonals alone give half, which softens the line's steps.
      const float straight = greater(edge(x, y, reach, 0, own), edge(x, y, 0, reach, own));
      const float slanted = greater(edge(x, y, reach, reach, own), edge(x, y, reach, -reach, own));
      texel.color = mix(sanitized(texel.color), color, strength * (straight + slanted) / 2);
    }
    store(output, x, y, texel);
  }
};

}  // namespace cupost::texel
