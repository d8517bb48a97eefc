#pragma once

#include "cuda/filters/authoring.hpp"

namespace cupost::filters::bayer {

/// Where red lies in each 2x2 cell.
struct Pattern {
  int x, y;

  CUPOST_PORTABLE bool is_red_column(int column) const { return ((column ^ x) & 1) == 0; }
  CUPOST_PORTABLE bool is_red_row(int row) const { return ((row ^ y) & 1) == 0; }
};

CUPOST_PORTABLE float sensed(Rgb color, bool red_column, bool red_row) {
  const float red_or_blue = red_row ? color.r : color.b;
  return red_column == red_row ? red_or_blue : color.g;
}

struct Mosaic : PixelStage {
  struct Params {
    Pattern pattern;
    float spill;  ///< into the other two channels
  };
  static CUPOST_PORTABLE Rgb apply(const Params& params, Rgb color, const Pixel& pixel) {
    const bool column = params.pattern.is_red_column(pixel.x);
    const bool row = params.pattern.is_red_row(pixel.y);
    const float value = sensed(color, column, row);
    const float other = value * params.spill;
    const float red_or_blue = column == row ? value : other;
    return {row ? red_or_blue : other, column == row ? other : value, row ? other : red_or_blue};
  }
};

/// Samples the mosaic from the full picture as it goes, so that clamped edges keep the pattern.
struct Demosaic : TileStage<2, 2> {
  static constexpr bool is_batched = true;
  struct Params {
    Pattern pattern;
    float correction;  ///< 0 is bilinear; 1 adds the gradient terms of Malvar, He and Cutler
  };

  template <class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& pixel) {
    const bool column = params.pattern.is_red_column(pixel.x);
    const bool row = params.pattern.is_red_row(pixel.y);
    const float own = sensed(source.at(0, 0), column, row);
    const float beside = sensed(source.at(-1, 0) + source.at(1, 0), !column, row) / 2;
    const float above = sensed(source.at(0, -1) + source.at(0, 1), column, !row) / 2;
    const Rgb corners = source.at(-1, -1) + source.at(1, -1) + source.at(-1, 1) + source.at(1, 1);
    const float diagonal = sensed(corners, !column, !row) / 4;
    const float bend_across = own - sensed(source.at(-2, 0) + source.at(2, 0), column, row) / 2;
    const float bend_down = own - sensed(source.at(0, -2) + source.at(0, 2), column, row) / 2;

    // At a red or blue pixel.
    const float green = (beside + above) / 2 + params.correction * (bend_across + bend_down) / 4;
    const float opposite = diagonal + params.correction * (bend_across + bend_down) * 3 / 8;
    // At a green one.
    const float of_row =
        beside + params.correction * (4 * (own - diagonal) + 2 * bend_across - bend_down) / 8;
    const float of_column =
        above + params.correction * (4 * (own - diagonal) + 2 * bend_down - bend_across) / 8;

    const float this_rows = column == row ? own : of_row;
    const float next_rows = column == row ? opposite : of_column;
    return {row ? this_rows : next_rows, column == row ? green : own, row ? next_rows : this_rows};
  }
};

using Stages = StageList<Mosaic, Demosaic>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  const auto red = static_cast<int>(filter.text("pattern").find('r'));
  const Pattern pattern{red % 2, red / 2};
  if (filter.text("demosaic") == "none") {
    builder.add<Mosaic>({pattern, filter.boolean("color") ? 0.0F : 1.0F});
  } else {
    builder.use(Light::display);
    builder.add<Demosaic>({pattern, filter.text("demosaic") == "malvar" ? 1.0F : 0.0F});
  }
}

inline FilterType declare() {
  return {
      .name = "bayer",
      .summary = "A camera's colour mosaic, raw or demosaiced.",
      .details =
          "Each pixel keeps the one channel that Bryce Bayer's pattern gives it. Without a demosaic, that "
          "value goes into all three channels: a raw frame. A demosaic rebuilds the other two from the "
          "display-encoded neighbours, with a real camera's zippers and false colours: `bilinear` as "
          "OpenCV does, `malvar` with the sharper 5x5 filters of Henrique Malvar, Li-wei He and Ross Cutler.",
      .parameters = {Parameter::choice("pattern", {"rggb", "bggr", "grbg", "gbrg"},
                                       "The top left 2x2 pixels, row by row."),
                     Parameter::choice("demosaic", {"none", "bilinear", "malvar"}, "How colour is rebuilt."),
                     Parameter::boolean("color", false,
                                        "Without a demosaic, leaves the other two channels black.")},
      .plan = plan};
}
#endif

}  // namespace cupost::filters::bayer
