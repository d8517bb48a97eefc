// A stage is the part of a filter that touches pixels: a struct with a `Params` of plain data and a
// static function, derived from one of the shapes below. passes.cuh and host/stage_rows.hpp each hold
// one skeleton per shape, which loads, fuses, vectorises and stores around that function.
#pragma once

#include "cuda/device/bands.hpp"

namespace cupost {

enum class Shape { pixel, tile, separable, gather, resample, histogram, single };

/// Rgb apply(const Params&, Rgb, const Pixel&). Fused into a neighbouring pass, and so evaluated more
/// than once for some pixels: it writes to no Table.
struct PixelStage {
  static constexpr Shape shape = Shape::pixel;
  /// Set to true where four pixels at once would take more registers than a thread has to spare.
  static constexpr bool is_bulky = false;
};

/// template <class Source> Rgb apply(const Params&, const Source&, const Pixel&), where source.at(dx, dy)
/// is a neighbour within the reach, with edges clamped. Pixel stages fuse into it on both sides.
template <int ReachX, int ReachY>
struct TileStage {
  static constexpr Shape shape = Shape::tile;
  static constexpr int reach_x = ReachX;
  static constexpr int reach_y = ReachY;
  /// Set to true for the second half of a two-pass filter: source.original() is then this pixel as the
  /// first half got it.
  static constexpr bool reads_original = false;
  /// Set to true where each pixel has an entry in a Table. It takes more warps to hide those reads.
  static constexpr bool has_pixel_table = false;
};

/// Whether all that a source gives lies from 0 to 1, as it does straight from an 8-bit image.
template <class Source>
constexpr bool kIsInUnitRange = requires {
  Source::is_in_unit_range;
};

/// Makes own(v) + gain * (spread(v), convolved along rows and columns) of each channel v, with
/// float own(const Params&, float), float spread(const Params&, float) and `Convolution Params::convolution`.
/// A GPU convolves in half precision. The reach is a multiple of 8. Pixel stages fuse into its end only.
template <int Reach>
struct SeparableStage {
  static constexpr Shape shape = Shape::separable;
  static constexpr int reach_x = Reach;
  static constexpr int reach_y = Reach;
  static constexpr int bands = 2 * Reach / kBandSize + 1;
  /// Set to true where spread(v) is v.
  static constexpr bool is_linear = false;
  /// Set to true where the input always has 8 bits, so that both functions can be looked up.
  static constexpr bool takes_levels = false;
};

/// As a tile stage, but the source reaches everywhere: source.at(dx, dy), source.pixel(x, y), and
/// bilinear(source, x, y). Pixel stages fuse into its end only.
struct GatherStage {
  static constexpr Shape shape = Shape::gather;
  static constexpr int near = 0;
  /// Set to true for a few reads without loops or branches, which a GPU then overlaps for four pixels.
  static constexpr bool is_brief = false;
};

/// A gather stage that reads no further than `Near`, a multiple of 4 up to 20. A GPU serves pixels of up to
/// 10 bits from shared memory.
///
/// Of one that has float measure(float), a GPU keeps that function of the green channel there instead. Its
/// source then has that as measure(dx, dy), and measure_of(channel), and the pixel's own `color`.
template <int Near>
struct NearStage : GatherStage {
  static constexpr int near = Near;
};

template <class Source>
constexpr bool kKeepsMeasures = requires(Source source) {
  source.measure(0, 0);
};

/// template <class Source> Texel apply(const Params&, const Source&, const Pixel&) gives a pixel, with its
/// alpha, of a picture that may have another size. source.texel(x, y) must lie in the input, whose size is
/// for the Params to hold. Pixel stages fuse into its end only.
struct ResampleStage {
  static constexpr Shape shape = Shape::resample;
  /// As of a gather stage.
  static constexpr bool is_brief = false;
};

/// int bin(const Params&, Rgb, const Pixel&), from 0 to kBins - 1. Adds the frame's counts to
/// `Table<Word> Params::counts` and leaves the picture as it is.
struct HistogramStage {
  static constexpr Shape shape = Shape::histogram;
  static constexpr int kBins = 256;
};

/// void run(const Params&, const Pixel&), once a frame on one thread, to work on Tables.
struct SingleStage {
  static constexpr Shape shape = Shape::single;
};

/// What a stage is given in place of a float that it could not compute with: one NaN or infinity would spoil
/// every sum that it enters. Up to kLargest, no stage overflows within itself, not even by the sRGB curve.
/// The negative side becomes black, since a large negative value would darken all that it spreads to.
CUPOST_PORTABLE float sanitized(float value) {
  constexpr float kLargest = 1e15F;
  constexpr float kLargestHalf = 65504;
  const float substitute = value > 0 ? kLargestHalf : 0;
  return absolute(value) <= kLargest ? value : substitute;
}

CUPOST_PORTABLE Rgb sanitized(Rgb color) {
  return {sanitized(color.r), sanitized(color.g), sanitized(color.b)};
}

struct WeightedSum {
  Rgb color;
  float weight;
};

/// Gives `apply` to a tile or gather stage that sums over `int Params::taps` neighbours, with
/// WeightedSum term(const Params&, const Source&, const Pixel&, int tap) and
/// Rgb result(const Params&, const Source&, WeightedSum). The host vectorises it by swapping the two loops,
/// which compilers do not.
template <class Stage>
struct SumOfTaps {
  template <class Params, class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& pixel) {
    WeightedSum sum{};
    for (int tap = 0; tap < params.taps; ++tap) {
      const WeightedSum term = Stage::term(params, source, pixel, tap);
      sum = {sum.color + term.color, sum.weight + term.weight};
    }
    return Stage::result(params, source, sum);
  }
};

/// A stage that does no arithmetic on colours says so with a member `only_moves`. A pass of it alone hands
/// NaN and infinity on as they are.
template <class Stage>
constexpr bool kOnlyMoves = requires {
  Stage::only_moves;
};

/// A stage that simulated cameras use has a member `is_batched`, and its kernel gets a twin that runs many
/// small pictures in one launch. Each twin adds to the time of a build.
template <class Stage>
constexpr bool kIsBatched = requires {
  Stage::is_batched;
};

template <class... Stage>
struct StageList {
  static constexpr int kCount = sizeof...(Stage);
};

template <class... First, class... Second>
StageList<First..., Second...> operator+(StageList<First...>, StageList<Second...>);

/// The colour at a position in pixels, with pixel centres at whole numbers.
template <class Source>
CUPOST_PORTABLE Rgb bilinear(const Source& source, float x, float y) {
  // Bounded so that a wild or NaN position converts to an int safely.
  const Cell column(clamped(x, -1.0F, 32768.0F)), row(clamped(y, -1.0F, 32768.0F));
  const auto along = [&](int line) __attribute__((always_inline)) {
    return mix(source.pixel(column.index, line), source.pixel(column.index + 1, line), column.share);
  };
  return mix(along(row.index), along(row.index + 1), row.share);
}

}  // namespace cupost
