#pragma once

#include "cuda/filters/shared/random.hpp"

namespace cupost::filters::fixed_pattern_noise {

struct Pattern : PixelStage {
  static constexpr bool is_bulky = true;
  struct Params {
    float gain, offset, column_offset, row_offset;
    Word key;
  };

  static CUPOST_PORTABLE Rgb apply(const Params& params, Rgb color, const Pixel& pixel) {
    // Column and row -1 lie in no picture, so they are free to stand for a whole row and column.
    const auto bits = [&](int x, int y) __attribute__((always_inline)) {
      return random::fixed_bits_at(params.key, pixel.frame, x, y);
    };
    const Word own = bits(pixel.x, pixel.y);
    const float offset = params.offset * random::normal(random::next(own)) +
                         params.column_offset * random::normal(bits(pixel.x, -1)) +
                         params.row_offset * random::normal(bits(-1, pixel.y));
    return color * (1 + params.gain * random::normal(own)) + gray(offset);
  }
};

using Stages = StageList<Pattern>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  builder.add<Pattern>({filter.number("prnu"), filter.number("dsnu"), filter.number("column"),
                        filter.number("row"), random::key_of(filter)});
}

inline FilterType declare() {
  return {
      .name = "fixed_pattern_noise",
      .summary = "A sensor's pixels, columns and rows that differ in the same way in every frame.",
      .details =
          "The spatial nonuniformities of EMVA 1288. A pixel `v`, in linear light, becomes `v * (1 + prnu * "
          "a) + dsnu * b + column * c + row * d`. Here `a` and `b` are the pixel's own, `c` its column's "
          "and `d` its row's: standard normal numbers that depend on the seed and the camera, and not on "
          "the frame. The channels of a pixel share them, as they share a photosite before `bayer`.",
      .parameters = {Parameter::number("prnu", 0.01, 0, 1, "The deviation of the pixels' gains."),
                     Parameter::number("dsnu", 0.001, 0, 1, "The deviation of their offsets; white is 1."),
                     Parameter::number("column", 0.0005, 0, 1, "The deviation of the columns' offsets."),
                     Parameter::number("row", 0, 0, 1, "The deviation of the rows' offsets."),
                     random::seed_parameter()},
      .light = Light::linear,
      .plan = plan};
}
#endif

}  // namespace cupost::filters::fixed_pattern_noise
