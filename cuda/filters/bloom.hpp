#pragma once

#include "cuda/filters/shared/blur.hpp"

namespace cupost::filters::bloom {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  if (filter.number("strength") == 0) return;
  blur::add_long(builder, blur::Kernel(filter), {.blurred = filter.number("strength"), .original = 1},
                 filter.number("threshold"));
}

inline FilterType declare() {
  return {.name = "bloom",
          .summary = "Lets bright areas glow.",
          .details =
              "In linear light, each channel `v` becomes `v + strength * gaussian(max(v - threshold, 0))`.",
          .parameters = {Parameter::number("strength", 0.5, 0, 8, "The brightness of the glow."),
                         Parameter::number("threshold", 0.6, 0, 100,
                                           "The linear light above which a channel glows; 1 is white."),
                         blur::sigma_parameter(8), blur::radius_parameter()},
          .light = Light::linear,
          .plan = plan};
}
#endif

}  // namespace cupost::filters::bloom
