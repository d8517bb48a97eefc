// The host's skeleton for each shape of stage: a loop along a row, around the stage's own function.
// Whoever includes it must be compiled with the options of `host_loops` in cuda/meson.build.
#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "cuda/host/codecs.hpp"
#include "cuda/host/stage_pass.hpp"
#include "cuda/host/vectors.hpp"

namespace cupost::host {

template <class Stage>
CUPOST_PORTABLE typename Stage::Params params_of(const Operation& operation) {
  typename Stage::Params params;
  std::memcpy(static_cast<void*>(&params), operation.params, sizeof params);
  return params;
}

struct TileSource {
  Row window;
  Row originals;
  std::ptrdiff_t stride;
  std::ptrdiff_t i;

  CUPOST_PORTABLE Rgb at(int dx, int dy) const { return window.get(i + dy * stride + dx); }
  CUPOST_PORTABLE Rgb original() const { return originals.get(i); }
};

/// The usual formats are decoded in line, and the rest through a call.
template <bool Bytes>
struct GatherSource {
  ImageView image;
  Pixel center;

  CUPOST_PORTABLE Rgb pixel(int x, int y) const {
    const int column = clamped(x, 0, center.width - 1);
    const int row = clamped(y, 0, center.height - 1);
    if constexpr (!Bytes) return sanitized(read_texel(image, column, row).color);
    using Codec = PackedCodec<8, false>;
    const Rgb color = Codec::decode(pixel_address<Codec>(image, column, row)).color;
    return image.format == PixelFormat::bgra8 ? Rgb{color.b, color.g, color.r} : color;
  }
  CUPOST_PORTABLE Rgb at(int dx, int dy) const { return pixel(center.x + dx, center.y + dy); }
};

template <bool Bytes>
struct ResampleSource {
  ImageView image;
  bool sanitizes;

  CUPOST_PORTABLE Texel texel(int x, int y) const {
    if constexpr (Bytes) {
      using Codec = PackedCodec<8, false>;
      const auto [color, alpha] = Codec::decode(pixel_address<Codec>(image, x, y));
      return {image.format == PixelFormat::bgra8 ? Rgb{color.b, color.g, color.r} : color, alpha};
    }
    const Texel texel = read_texel(image, x, y);
    return {sanitizes ? sanitized(texel.color) : texel.color, texel.alpha};
  }
};

/// SumOfTaps::apply with the pixels as the inner loop.
template <class Stage, class PixelAt>
CUPOST_PORTABLE void sum_taps(const typename Stage::Params& params, const RowWork& work, PixelAt pixel_at) {
  constexpr int kRun = 128;
  for (int first = 0; first < work.count; first += kRun) {
    const int count = std::min(kRun, work.count - first);
    std::array<float, size_t{4} * kRun> floats{};
    const Row sums{floats.data(), kRun};
    const Row window = work.window + first;
    const Row row = work.row + first;
    for (int tap = 0; tap < params.taps; ++tap) {
      CUPOST_INDEPENDENT
      for (int i = 0; i < count; ++i) {
        const WeightedSum term =
            Stage::term(params, TileSource{window, row, work.stride, i}, pixel_at(first + i), tap);
        sums.set(i, sums.get(i) + term.color);
        sums.alpha()[i] += term.weight;
      }
    }
    CUPOST_INDEPENDENT
    for (int i = 0; i < count; ++i) {
      row.set(i,
              Stage::result(params, TileSource{window, row, work.stride, i}, {sums.get(i), sums.alpha()[i]}));
    }
  }
}

/// The taps lie `step` floats apart, around each of `count` values from `first` on.
CUPOST_PORTABLE std::array<float, kLongestRow> convolved(const Convolution& convolution, const float* first,
                                                         std::ptrdiff_t step, int count) {
  std::array<float, kLongestRow> sums{};
  for (int tap = 0; tap < convolution.taps; ++tap) {
    const float weight = pointer_to<const float>(convolution.weights.address)[tap];
    const float* const values = first + (tap - convolution.taps / 2) * step;
    CUPOST_INDEPENDENT
    for (int i = 0; i < count; ++i) sums[i] += values[i] * weight;
  }
  return sums;
}

template <class Stage>
CUPOST_PORTABLE void run_across(const RowWork work) {  // NOLINT(performance-unnecessary-value-param)
  const auto params = params_of<Stage>(*work.operation);
  const int radius = params.convolution.taps / 2;
  for (float* values = work.row.red; values != work.row.alpha(); values += work.row.plane) {
    CUPOST_INDEPENDENT
    for (int i = -radius; i < work.count + radius; ++i) values[i] = Stage::spread(params, values[i]);
    std::copy_n(convolved(params.convolution, values, 1, work.count).begin(), work.count, values);
  }
}

template <class Stage>
CUPOST_PORTABLE void run_down(const typename Stage::Params& params, const RowWork& work) {
  for (int channel = 0; channel < 3; ++channel) {
    const auto sums =
        convolved(params.convolution, work.window.red + channel * work.window.plane, work.stride, work.count);
    float* const values = work.row.red + channel * work.row.plane;
    CUPOST_INDEPENDENT
    for (int i = 0; i < work.count; ++i)
      values[i] = Stage::own(params, values[i]) + sums[i] * params.convolution.gain;
  }
}

/// Takes its arguments by value, so that the compiler knows that no store changes them.
template <class Stage>
CUPOST_PORTABLE void run_row(const RowWork work) {  // NOLINT(performance-unnecessary-value-param)
  const auto params = params_of<Stage>(*work.operation);
  const auto pixel_at = [&](int i) __attribute__((always_inline)) {
    return Pixel{work.pixel.x + i, work.pixel.y, work.pixel.width, work.pixel.height, true, work.pixel.frame};
  };
  if constexpr (Stage::shape == Shape::pixel) {
    CUPOST_INDEPENDENT
    for (int i = 0; i < work.count; ++i) work.row.set(i, Stage::apply(params, work.row.get(i), pixel_at(i)));
  } else if constexpr (Stage::shape == Shape::tile && std::is_base_of_v<SumOfTaps<Stage>, Stage>) {
    sum_taps<Stage>(params, work, pixel_at);
  } else if constexpr (Stage::shape == Shape::tile) {
    CUPOST_INDEPENDENT
    for (int i = 0; i < work.count; ++i) {
      work.row.set(i, Stage::apply(params, TileSource{work.window, work.row, work.stride, i}, pixel_at(i)));
    }
  } else if constexpr (Stage::shape == Shape::separable) {
    run_down<Stage>(params, work);
  } else if constexpr (Stage::shape == Shape::gather) {
    const bool has_bytes = work.image.format <= PixelFormat::bgra8;
    for (int i = 0; i < work.count; ++i) {
      const Pixel pixel = pixel_at(i);
      work.row.set(i, has_bytes ? Stage::apply(params, GatherSource<true>{work.image, pixel}, pixel)
                                : Stage::apply(params, GatherSource<false>{work.image, pixel}, pixel));
    }
  } else if constexpr (Stage::shape == Shape::resample) {
    for (int i = 0; i < work.count; ++i) {
      const Texel texel =
          is_8_bit(work.image.format)
              ? Stage::apply(params, ResampleSource<true>{work.image, false}, pixel_at(i))
              : Stage::apply(params, ResampleSource<false>{work.image, work.sanitizes}, pixel_at(i));
      work.row.set(i, texel.color);
      work.row.alpha()[i] = texel.alpha;
    }
  } else if constexpr (Stage::shape == Shape::histogram) {
    for (int i = 0; i < work.count; ++i) ++work.counts[Stage::bin(params, work.row.get(i), pixel_at(i))];
  } else {
    Stage::run(params, pixel_at(0));
  }
}

template <class Stage>
Word* find_histogram(const Operation& operation, const Pixel& pixel) {
  if constexpr (Stage::shape == Shape::histogram) return pixel[params_of<Stage>(operation).counts];
  return nullptr;
}

template <class Stage>
constexpr HostStage compile_stage() {
  HostStage stage{Stage::shape, run_vectorized<run_row<Stage>, RowWork>, find_histogram<Stage>};
  if constexpr (Stage::shape == Shape::tile || Stage::shape == Shape::separable) {
    stage.reach_x = Stage::reach_x;
    stage.reach_y = Stage::reach_y;
  }
  if constexpr (Stage::shape == Shape::tile) stage.reads_original = Stage::reads_original;
  if constexpr (Stage::shape == Shape::separable)
    stage.run_across = run_vectorized<run_across<Stage>, RowWork>;
  return stage;
}

template <class... Stage>
constexpr std::array<HostStage, sizeof...(Stage)> compile_stages(StageList<Stage...> /*stages*/) {
  return {compile_stage<Stage>()...};
}

}  // namespace cupost::host
