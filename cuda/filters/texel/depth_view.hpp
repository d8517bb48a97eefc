// Depth as the filters read it.
#pragma once

#include "cuda/device/depth.hpp"
#include "cuda/filters/texel/access.hpp"

namespace cupost::texel {

/// Its unit is nearness: 1 over the distance in metres, and 0 for the sky. On a plane in space, that changes
/// evenly across the picture.
struct DepthView {
  /// A z-buffer does not tell where its near plane is.
  static constexpr float kUsualNear = 0.1F;
  enum Kind : int { z_buffer, reversed_z_buffer, metres };

  ImageView rows;
  int width, height;
  Kind kind;

  CUPOST_PORTABLE bool is_missing() const { return at<const Word>(rows.handle) == kNoDepth; }

  CUPOST_PORTABLE float nearness(int x, int y) const {
    const Address row = rows.handle + Address{rows.pitch} * Word(clamped(y, 0, height - 1));
    const float stored = (&at<const float>(row))[clamped(x, 0, width - 1)];
    if (kind == metres) return stored > 1e-6F ? 1 / stored : 0;
    return saturated(kind == z_buffer ? 1 - stored : stored) * (1 / kUsualNear);
  }

  /// What a z-buffer's rounding may have changed these by. Values of 16 bits give themselves away.
  CUPOST_PORTABLE float rounding(float one, float other) const {
    const auto error = [](float value) {
      const float level = value * (kUsualNear * 65535);
      return absolute(level - nearest_whole(level));
    };
    const bool is_coarse = kind != metres && greater(error(one), error(other)) < 0.01F;
    return (is_coarse ? 1.0F / 65535 : 1.0F / 8388608) * (1 / kUsualNear);
  }
};

/// The share of the way that a value goes toward its goal in this frame.
CUPOST_PORTABLE float easing(const FrameValues& frame, float seconds) {
  return frame.age == 0 || seconds == 0 ? 1 : 1 - binary_exp(-1.442695F * frame.delta / seconds);
}

}  // namespace cupost::texel
