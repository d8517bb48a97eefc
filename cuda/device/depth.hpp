// From a depth image's values to distances along the camera's axis, and back.
#pragma once

#include "cuda/device/portable.hpp"

namespace cupost {

/// The bits of every texel in a frame that has no depth: a NaN.
constexpr Word kNoDepth = 0xFFFFFFFF;

struct DepthEncoding {
  /// Metres for a stored 1, where the values are proportional to the distance.
  float scale = 1;
  /// Of a perspective z-buffer: 1 / far, and 1 / near - 1 / far. The second is 0 for any other image.
  float inverse_far = 0, inverse_span = 0;
  bool is_reversed = false;  ///< near is 1 and far is 0

  CUPOST_PORTABLE float metres(float stored) const {
    if (inverse_span == 0) return stored * scale;
    // Counted from the far plane, where 1 - stored is exact and the distance depends on it most.
    return 1 / (inverse_far + (is_reversed ? stored : 1 - stored) * inverse_span);
  }

  CUPOST_PORTABLE float stored(float metres) const {
    if (inverse_span == 0) return metres / scale;
    const float nearness = saturated((1 / metres - inverse_far) / inverse_span);
    return is_reversed ? nearness : 1 - nearness;
  }

  bool operator==(const DepthEncoding&) const = default;
};

}  // namespace cupost
