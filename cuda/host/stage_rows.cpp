// The host's skeleton for each shape of stage: a loop along a row, around the stage's own function.
#include <array>

#include "all_filters.hpp"
#include "cuda/host/codecs.hpp"
#include "cuda/host/rows.hpp"
#include "cuda/host/vectors.hpp"

namespace cupost::host {
namespace {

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

struct GatherSource {
  ImageView image;
  Pixel center;

  CUPOST_PORTABLE Rgb pixel(int x, int y) const {
    return read_texel(image, clamped(x, 0, center.width - 1), clamped(y, 0, center.height - 1)).color;
  }
  CUPOST_PORTABLE Rgb at(int dx, int dy) const { return pixel(center.x + dx, center.y + dy); }
};

/// Takes its arguments by value, so that the compiler knows that no store changes them.
template <class Stage>
CUPOST_PORTABLE void run_row(const RowWork work) {  // NOLINT(performance-unnecessary-value-param)
  const auto params = params_of<Stage>(*work.operation);
  const FrameValues frame = *work.pixel.frame;
  const auto pixel_at = [&](int i) __attribute__((always_inline)) {
    return Pixel{work.pixel.x + i, work.pixel.y,     work.pixel.width, work.pixel.height, true,
                 &frame,           work.pixel.memory};
  };
  if constexpr (Stage::shape == Shape::pixel) {
    CUPOST_INDEPENDENT
    for (int i = 0; i < work.count; ++i) work.row.set(i, Stage::apply(params, work.row.get(i), pixel_at(i)));
  } else if constexpr (Stage::shape == Shape::tile) {
    CUPOST_INDEPENDENT
    for (int i = 0; i < work.count; ++i) {
      work.row.set(i, Stage::apply(params, TileSource{work.window, work.row, work.stride, i}, pixel_at(i)));
    }
  } else if constexpr (Stage::shape == Shape::gather) {
    for (int i = 0; i < work.count; ++i) {
      work.row.set(i, Stage::apply(params, GatherSource{work.image, pixel_at(i)}, pixel_at(i)));
    }
  } else if constexpr (Stage::shape == Shape::histogram) {
    for (int i = 0; i < work.count; ++i) ++work.counts[Stage::bin(params, work.row.get(i), pixel_at(i))];
  } else {
    Stage::run(params, pixel_at(0));
  }
}

struct StageFunctions {
  void (*run)(const RowWork&);
  Word* (*histogram)(const Operation&, const Pixel&);
};

template <class Stage>
Word* find_histogram(const Operation& operation, const Pixel& pixel) {
  if constexpr (Stage::shape == Shape::histogram) return pixel[params_of<Stage>(operation).counts];
  return nullptr;
}

template <class... Stage>
constexpr std::array<StageFunctions, kStageCount> list_functions(StageList<Stage...> /*stages*/) {
  return {StageFunctions{run_vectorized<run_row<Stage>, RowWork>, find_histogram<Stage>}...};
}

constexpr auto kFunctions = list_functions(AllStages{});

}  // namespace

void run_stage(const RowWork& work) { kFunctions[work.operation->stage].run(work); }

Word* histogram_of(const Operation& operation, const Pixel& pixel) {
  return kFunctions[operation.stage].histogram(operation, pixel);
}

}  // namespace cupost::host
