#pragma once

#include "cuda/filters/authoring.hpp"

namespace cupost::filters::temporal {

struct Accumulate : TileStage<1, 1> {
  struct Params {
    Table<Texel> history;
    float strength;
    float inverse_threshold;
  };

  template <class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& pixel) {
    const Rgb color = source.at(0, 0);
    if (!pixel.inside) return color;
    Rgb low = color, high = color;
    CUPOST_UNROLL
    for (int i = 0; i < 9; ++i) {
      low = lesser(source.at(i % 3 - 1, i / 3 - 1), low);
      high = greater(source.at(i % 3 - 1, i / 3 - 1), high);
    }
    Texel& history = pixel[params.history][pixel.y * pixel.width + pixel.x];
    const Rgb past = history.color;
    const Rgb change = color - past;
    const float motion = greater(greater(absolute(change.r), absolute(change.g)), absolute(change.b));
    const float strength = pixel.frame.age == 0 ? 0 : params.strength;
    const Rgb result = mix(color, lesser(greater(past, low), high),
                           strength * saturated(2 - 2 * motion * params.inverse_threshold));
    history = {result, 0};
    return result;
  }
};

using Stages = StageList<Accumulate>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  if (filter.number("strength") == 0) return;
  const auto average = builder.history<Texel>("average", builder.format().size(), PixelFormat::rgba32f);
  builder.add<Accumulate>({average, filter.number("strength"), 1 / filter.number("threshold")});
}

inline FilterType declare() {
  return {
      .name = "temporal",
      .summary = "Averages noise away over frames, and lets go where the picture moves.",
      .details =
          "Let `c` be the display-encoded pixel, `h` its result in the frame before, and `d` the largest "
          "difference between their channels. The result is "
          "`c + strength * clamp(2 - 2 d / threshold, 0, 1) * (h' - c)`, where `h'` is `h` clamped to the "
          "range of the 3x3 pixels around `c`. That clamp, from Timothy Lottes's and Brian Karis's temporal "
          "anti-aliasing, keeps even faint objects from leaving a trail. The history takes 16 bytes a "
          "pixel, and starts anew on a resize or a toggle; new values keep it.",
      .parameters = {Parameter::number("strength", 0.8, 0, 0.98, "The history's share where nothing moves."),
                     Parameter::number("threshold", 0.15, 0.001, 2, "A larger change counts as motion.")},
      .light = Light::display,
      .plan = plan};
}
#endif

}  // namespace cupost::filters::temporal
