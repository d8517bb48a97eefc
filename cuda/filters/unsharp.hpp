#pragma once

#include "cuda/filters/shared/blur.hpp"

namespace cupost::filters::unsharp {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  const float amount = filter.number("amount");
  blur::add(builder, blur::Kernel(filter), {.blurred = -amount, .original = 1 + amount});
}

inline FilterType declare() {
  return {.name = "unsharp",
          .summary = "Unsharp mask: sharpens, or with a large sigma adds local contrast.",
          .details = "A display-encoded value `v` becomes `v + amount * (v - gaussian(v))`.",
          .parameters = {Parameter::number("amount", 0.5, 0, 5, "How much of the detail is added again."),
                         blur::sigma_parameter(1), blur::radius_parameter()},
          .light = Light::display,
          .plan = plan};
}
#endif

}  // namespace cupost::filters::unsharp
