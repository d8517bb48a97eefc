#pragma once

#include "cuda/filters/shared/ramp.hpp"

namespace cupost::filters::lift_gamma_gain {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  const Rgb black = (rgb_of(filter, "lift") - gray(1)) * 0.5F, gain = rgb_of(filter, "gain");
  ramp::add(builder, {(gray(1) - black) * gain, black * gain, ramp::inverse_of(rgb_of(filter, "gamma")),
                      gray(1), gray(0)});
}

inline FilterType declare() {
  return {
      .name = "lift_gamma_gain",
      .summary = "Tints or brightens the shadows, the mid-tones and the highlights.",
      .details =
          "For each channel, with `b = (lift - 1) / 2`: `clamp(gain * (b + (1 - b) * c), 0, 1)^(1 / gamma)`. "
          "The values are those of SweetFX's LiftGammaGain, by 3an and Christian Cann Schuldt Jensen. What "
          "an HDR value has past white is added back.",
      .parameters = {Parameter::triple("lift", 1, 0, 2, "Moves the shadows."),
                     Parameter::triple("gamma", 1, 0.1, 10, "Above 1 lifts the mid-tones."),
                     Parameter::triple("gain", 1, 0, 2, "Scales the highlights.")},
      .light = Light::display,
      .plan = plan};
}
#endif

}  // namespace cupost::filters::lift_gamma_gain
