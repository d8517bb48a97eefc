// The skeleton of a tile stage of reach 1 or 2, in any format. A thread slides down the picture with its own
// quads in registers, and has their neighbours from the next lanes. A warp's first and last lanes only serve
// as margins.
#pragma once

#include "cuda/device/fusion.cuh"

namespace cupost {

template <int Reach>
struct FloatWindow {
  static constexpr int kRows = 2 * Reach + kRowsPerThread;

  Quad rows[kRows];
  Rgb margins[kRows][Reach];  ///< on one side at a time, to spare registers

  CUPOST_PORTABLE void fetch_margins(bool is_left) {
    const auto from_next_lane = [&](float value) {
      return is_left ? __shfl_up_sync(~0U, value, 1) : __shfl_down_sync(~0U, value, 1);
    };
    CUPOST_UNROLL
    for (int i = 0; i < kRows * Reach; ++i) {
      const Rgb own = rows[i / Reach].texels[(is_left ? kQuad - Reach : 0) + i % Reach].color;
      margins[i / Reach][i % Reach] = {from_next_lane(own.r), from_next_lane(own.g), from_next_lane(own.b)};
    }
  }
};

template <int Reach>
struct FloatWindowSource {
  const FloatWindow<Reach>& window;
  int place, row;

  CUPOST_PORTABLE Rgb at(int dx, int dy) const {
    const int column = place + dx;
    if (column < 0) return window.margins[row + dy][Reach + column];
    if (column >= kQuad) return window.margins[row + dy][column - kQuad];
    return window.rows[row + dy].texels[column].color;
  }
};

template <class Stages, class Stage, int Width, int Height>
CUPOST_PORTABLE void window_pass(const PassArguments& pass) {
  constexpr int kReach = Stage::reach_x;
  constexpr int kStripHeight = Height * kWarp / kStripThreads;
  const int lane = threadIdx.x % kWarp;
  const bool is_margin = lane == 0 || lane == kWarp - 1;
  const int x = int(blockIdx.x * Width) + (lane - 1) * kQuad;
  const int top = blockIdx.y * Height + threadIdx.x / kWarp * kStripHeight;
  const int bottom = min(top + kStripHeight, pass.height);

  FloatWindow<kReach> window = {};
#pragma unroll 1
  for (int y = top - 2 * kReach; y < bottom; y += kRowsPerThread) {
    Quad quads[kRowsPerThread];
    read_two_quads<1>(pass, x, y + kReach, quads);
    if (pass.sanitizes) sanitize(quads);
    if (pass.before_count > 0) {
      for_both_rows(quads, [&](int row, Quad& quad) { prepare<Stages>(pass, x, y + kReach + row, quad); });
    }
    CUPOST_UNROLL
    for (int i = 0; i < window.kRows; ++i) {
      window.rows[i] = i < 2 * kReach ? window.rows[i + kRowsPerThread] : quads[i - 2 * kReach];
    }
    if (y < top) continue;

    CUPOST_UNROLL
    for (int i = 0; i < kRowsPerThread * kQuad; ++i) {
      const int place = i / 2, row = i % 2;
      if (i % kQuad == 0) window.fetch_margins(i == 0);
      Pixel pixel = pixel_at(pass, x + place, y + row);
      pixel.inside &= !is_margin;
      const FloatWindowSource<kReach> source{window, place, kReach + row};
      quads[row].texels[place] = {Stage::apply(params_of<Stage>(pass.main), source, pixel),
                                  window.rows[kReach + row].texels[place].alpha};
    }
    if (!is_margin) finish<Stages>(pass, x, y, quads);
  }
}

}  // namespace cupost
