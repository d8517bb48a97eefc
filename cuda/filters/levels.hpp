#pragma once

#include "cuda/filters/shared/ramp.hpp"

namespace cupost::filters::levels {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline std::shared_ptr<const Asset> load(const Filter& filter) {
  const Rgb span = rgb_of(filter, "white") - rgb_of(filter, "black");
  if (std::min({span.r, span.g, span.b}) < 0.5F) fail(R"("white" must lie above "black")");
  return nullptr;
}

inline void plan(const Filter& filter, GraphBuilder& builder) {
  const auto shares = [](Rgb levels) { return Rgb{levels.r / 255, levels.g / 255, levels.b / 255}; };
  const Rgb black = shares(rgb_of(filter, "black")), floor = shares(rgb_of(filter, "output_black"));
  const Rgb slope = ramp::inverse_of(shares(rgb_of(filter, "white")) - black);
  ramp::add(builder, {slope, gray(0) - black * slope, ramp::inverse_of(rgb_of(filter, "gamma")),
                      shares(rgb_of(filter, "output_white")) - floor, floor});
}

inline FilterType declare() {
  return {
      .name = "levels",
      .summary = "Sets the black point, the white point and the mid-tones.",
      .details =
          "For each channel, in levels from 0 to 255 whatever the image's depth: "
          "`t = clamp((c - black) / (white - black), 0, 1)^(1 / gamma)`, and the result lies that share of "
          "the way from `output_black` to `output_white`. The defaults, as those of SweetFX's Levels, "
          "stretch the range of video. What an HDR value has past white is added back.",
      .parameters = {Parameter::triple("black", 16, 0, 255, "The level that becomes black."),
                     Parameter::triple("white", 235, 0, 255, "The level that becomes white."),
                     Parameter::triple("gamma", 1, 0.1, 10, "Above 1 lifts the mid-tones."),
                     Parameter::triple("output_black", 0, 0, 255, "The darkest result."),
                     Parameter::triple("output_white", 255, 0, 255, "The brightest result.")},
      .light = Light::display,
      .plan = plan,
      .load = load};
}
#endif

}  // namespace cupost::filters::levels
