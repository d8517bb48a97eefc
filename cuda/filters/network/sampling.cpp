#include "cuda/filters/network/sampling.hpp"

#include <algorithm>
#include <cmath>

namespace cupost::network {
namespace {

/// In single precision, so that ties fall as they do in ONNX's runtimes.
float source_position(Resize::Coordinates coordinates, float scale, float from, float to, float i) {
  using enum Resize::Coordinates;
  if (coordinates == asymmetric) return i / scale;
  if (to == 1 && coordinates != half_pixel) return 0;
  return coordinates == align_corners ? i * (from - 1) / (to - 1) : (i + 0.5F) / scale - 0.5F;
}

float rounded(Resize::Rounding rounding, float position) {
  switch (rounding) {
    case Resize::Rounding::prefer_floor: return std::ceil(position - 0.5F);
    case Resize::Rounding::prefer_ceil: return std::floor(position + 0.5F);
    case Resize::Rounding::floor: return std::floor(position);
    default: return std::ceil(position);
  }
}

/// Keys's cubic convolution kernel.
float cubic(float a, float x) {
  return x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : ((x - 5) * x + 8) * x * a - 4 * a;
}

int modulo(int value, int period) { return (value % period + period) % period; }

}  // namespace

Taps resize_taps(const Resize& resize, std::optional<float> scale, int from, int to) {
  Taps taps;
  const auto add = [&](float index, float weight) {
    taps.push_back({std::clamp(static_cast<int>(index), 0, from - 1), weight});
  };
  const auto before = static_cast<float>(from), after = static_cast<float>(to);
  for (int i = 0; i < to; ++i) {
    const float position = source_position(resize.coordinates, scale.value_or(after / before), before, after,
                                           static_cast<float>(i));
    if (resize.mode == Resize::Mode::nearest) {
      add(rounded(resize.rounding, position), 1);
      continue;
    }
    const int reach = resize.mode == Resize::Mode::linear ? 1 : 2;
    for (int tap = 1 - reach; tap <= reach; ++tap) {
      const float index = std::floor(position) + static_cast<float>(tap),
                  distance = std::abs(position - index);
      add(index, reach == 1 ? 1 - distance : cubic(resize.cubic_a, distance));
    }
  }
  return taps;
}

Taps pad_taps(Pad::Mode mode, const Window& window, int from, int to) {
  Taps taps;
  for (int i = 0; i < to; ++i) {
    int index = i * window.stride - window.before;
    if (mode == Pad::Mode::reflect) index = from - 1 - std::abs(from - 1 - std::abs(index));
    if (mode == Pad::Mode::wrap) index = modulo(index, from);
    const int inside = std::clamp(index, 0, from - 1);
    taps.push_back({mode == Pad::Mode::constant && index != inside ? -1 : inside, 1});
  }
  return taps;
}

}  // namespace cupost::network
