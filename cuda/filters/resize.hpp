#pragma once

#include "cuda/filters/shared/pick.hpp"

namespace cupost::filters::resize {

/// The pixels along one side, before and after.
struct Side {
  int from, to;
};

/// Where the centre of an output pixel lies in the input: `share` of the way from one centre to the next.
struct Position {
  CUPOST_PORTABLE Position(Side side, int i) {
    // In whole numbers, since a float would be a thousandth of a pixel off at the far edge.
    const Word halves = (2 * i + 1) * side.from + side.to, unit = 2 * side.to;
    first = static_cast<int>(halves / unit) - 1;
    share = static_cast<float>(halves % unit) / static_cast<float>(unit);
  }

  int first;
  float share;
};

CUPOST_PORTABLE Texel plus_weighted(Texel sum, Texel texel, float weight) {
  return {sum.color + texel.color * weight, sum.alpha + texel.alpha * weight};
}

struct Bilinear : ResampleStage {
  static constexpr bool is_brief = true;
  static constexpr bool is_batched = true;
  struct Params {
    Side across, down;
  };

  template <class Source>
  static CUPOST_PORTABLE Texel apply(const Params& params, const Source& source, const Pixel& pixel) {
    const Position x(params.across, pixel.x), y(params.down, pixel.y);
    Texel sum{};
    CUPOST_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const int right = corner % 2, lower = corner / 2;
      sum = plus_weighted(sum,
                          source.texel(clamped(x.first + right, 0, params.across.from - 1),
                                       clamped(y.first + lower, 0, params.down.from - 1)),
                          (right != 0 ? x.share : 1 - x.share) * (lower != 0 ? y.share : 1 - y.share));
    }
    return sum;
  }
};

/// The parameters of a stage that scales one side, and leaves the other to a second pass.
struct Line {
  Side side;
  bool is_vertical;

  CUPOST_PORTABLE int place(const Pixel& pixel) const { return is_vertical ? pixel.y : pixel.x; }

  template <class Source>
  CUPOST_PORTABLE Texel read(const Source& source, const Pixel& pixel, int i) const {
    const int inside = clamped(i, 0, side.from - 1);
    return source.texel(is_vertical ? pixel.x : inside, is_vertical ? inside : pixel.y);
  }
};

struct Area : ResampleStage {
  using Params = Line;

  /// Counts in units that make an input pixel `to` long, and an output pixel `from`.
  template <class Source>
  static CUPOST_PORTABLE Texel apply(const Line& line, const Source& source, const Pixel& pixel) {
    const int start = line.place(pixel) * line.side.from;
    const int end = start + line.side.from;
    Texel sum{};
    for (int i = start / line.side.to; i * line.side.to < end; ++i) {
      const int covered = clamped((i + 1) * line.side.to, start, end) - clamped(i * line.side.to, start, end);
      sum = plus_weighted(sum, line.read(source, pixel, i), static_cast<float>(covered));
    }
    return plus_weighted({}, sum, 1 / static_cast<float>(line.side.from));
  }
};

struct Lanczos : ResampleStage {
  static constexpr int kLobes = 4;
  using Params = Line;

  /// sin(x) / x by its series, from -pi to pi.
  static CUPOST_PORTABLE float sinc(float x) {
    float sum = 1;
    CUPOST_UNROLL
    for (int n = 16; n > 0; n -= 2) sum = 1 - sum * (x * x) * (1 / static_cast<float>(n * (n + 1)));
    return sum;
  }

  /// The weight at distance d is sinc(pi d) sinc(pi d / 4). The first one's sine is the same for all taps but
  /// for its sign, so it cancels when the weights are made to add up to 1.
  template <class Source>
  static CUPOST_PORTABLE Texel apply(const Line& line, const Source& source, const Pixel& pixel) {
    const Position position(line.side, line.place(pixel));
    const float share = greater(position.share, 1e-8F);
    Texel sum{};
    float total = 0;
    CUPOST_UNROLL
    for (int tap = 1 - kLobes; tap <= kLobes; ++tap) {
      const float distance = share - static_cast<float>(tap);
      const float weight = sinc(distance * (3.14159265F / kLobes)) / (tap % 2 == 0 ? distance : -distance);
      sum = plus_weighted(sum, line.read(source, pixel, position.first + tap), weight);
      total += weight;
    }
    return plus_weighted({}, sum, 1 / total);
  }
};

using Stages = StageList<Bilinear, Area, Lanczos>;

#ifdef CUPOST_DECLARE_FILTERS
inline Side side(uint32_t from, uint32_t to) { return {static_cast<int>(from), static_cast<int>(to)}; }

template <class Stage>
void add_lines(GraphBuilder& builder, Extent to) {
  const Extent from = builder.format().size();
  if (to.width != from.width)
    builder.add<Stage>({side(from.width, to.width), false}, {to.width, from.height});
  if (to.height != from.height) builder.add<Stage>({side(from.height, to.height), true}, to);
}

inline void add(GraphBuilder& builder, Extent to, std::string_view method) {
  const Extent from = builder.format().size();
  if (from == to) return;
  if (method == "area") return add_lines<Area>(builder, to);
  if (method == "lanczos") return add_lines<Lanczos>(builder, to);
  const Side across = side(from.width, to.width), down = side(from.height, to.height);
  if (method == "nearest") {
    return builder.add<pick::Pick>({pick::nearest(across.from, across.to), pick::nearest(down.from, down.to)},
                                   to);
  }
  builder.add<Bilinear>({across, down}, to);
}

/// For GraphOptions::fit. Shrinking by areas leaves no pixel out.
inline void fit(GraphBuilder& builder, Extent to) {
  const Extent from = builder.format().size();
  add(builder, {std::min(from.width, to.width), std::min(from.height, to.height)}, "area");
  add(builder, to, "bilinear");
}

inline std::shared_ptr<const Asset> load(const Filter& filter) {
  if (filter.precise("scale") != 1 && (filter.integer("width") != 0 || filter.integer("height") != 0)) {
    fail("give either scale, or width and height");
  }
  return nullptr;
}

inline void plan(const Filter& filter, GraphBuilder& builder) {
  const Extent from = builder.format().size();
  const double width = filter.precise("width"), height = filter.precise("height");
  const double scale = width != 0    ? width / from.width
                       : height != 0 ? height / from.height
                                     : filter.precise("scale");
  const auto length = [scale](double given, uint32_t before) {
    return static_cast<uint32_t>(given != 0 ? given : std::max(1.0, std::nearbyint(before * scale)));
  };
  const Extent to{length(width, from.width), length(height, from.height)};
  if (std::max(to.width, to.height) > kLargestSide) {
    fail("filter resize: a {}x{} picture would become {}x{}, past the limit of {} pixels a side", from.width,
         from.height, to.width, to.height, kLargestSide);
  }
  add(builder, to, filter.text("method"));
}

inline FilterType declare() {
  return {
      .name = "resize",
      .summary = "Scales the picture to another size.",
      .details =
          "Give `scale`, or `width` and `height`; one of those two alone keeps the proportions. The filters "
          "after it see the new size; see [Sizes](#sizes). It works on the stored values, alpha included, "
          "and edges repeat. As in OpenCV, the centre of pixel `x` lies at `(x + 0.5) * old / new - 0.5` in "
          "the input.\n\n"
          "| Method | Takes | OpenCV's name |\n|---|---|---|\n"
          "| `bilinear` | 2x2 pixels | `INTER_LINEAR` |\n"
          "| `nearest` | the pixel under the centre | `INTER_NEAREST_EXACT` |\n"
          "| `area` | all that the new pixel covers, so it alone does not alias when shrinking | "
          "`INTER_AREA` |\n"
          "| `lanczos` | 8x8 pixels; the sharpest for enlarging | `INTER_LANCZOS4` |",
      .parameters =
          {Parameter::integer("width", 0, 0, kLargestSide, "In pixels; 0 follows the height or the scale."),
           Parameter::integer("height", 0, 0, kLargestSide, "In pixels; 0 follows the width or the scale."),
           Parameter::number("scale", 1, 0.001, 64, "Multiplies both sides, which are then rounded."),
           Parameter::choice("method", {"bilinear", "nearest", "area", "lanczos"}, "How pixels are mixed.")},
      .plan = plan,
      .load = load};
}
#endif

}  // namespace cupost::filters::resize
