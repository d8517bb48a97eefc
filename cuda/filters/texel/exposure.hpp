// The kernel that mixes a frame with those before it, for motion blur and the rolling shutter.
#pragma once

#include "cuda/filters/texel/access.hpp"

namespace cupost::texel {

/// Time counts backwards, in frames. Frame k stands for the time from k to k + 1, and a row is exposed from
/// its delay on, for `length`. The history holds `frames` pictures, the newest on top.
struct Exposure {
  static constexpr const char* kKernel = "cupost_exposure";
  static constexpr int kMostFrames = 32;

  ImageView input, output, history;
  int width, height;
  FrameSlot frame;
  int frames;
  float first_delay, delay_per_row, length;

  CUPOST_PORTABLE void run(int x, int y) const {
    const float start = first_delay + delay_per_row * static_cast<float>(y);
    const bool is_first = frame.get().age == 0;
    const Texel own = load(input, x, y);
    const Rgb now = sanitized(own.color);
    Rgb sum{}, color = now;
    CUPOST_ROLLED
    for (int ago = 0; ago <= frames; ++ago) {
      const auto from = static_cast<float>(ago);
      sum = sum + color * greater(lesser(from + 1, start + length) - greater(from, start), 0.0F);
      if (ago == frames) break;
      const Rgb older = is_first ? now : load(history, x, ago * height + y).color;
      store(history, x, ago * height + y, {color, 1});
      color = older;
    }
    store(output, x, y, {sum * (1 / length), own.alpha});
  }
};

}  // namespace cupost::texel
