#pragma once

#include "cuda/filters/shared/blur.hpp"

namespace cupost::filters::gaussian {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) { blur::add(builder, blur::Kernel(filter)); }

inline FilterType declare() {
  return {
      .name = "gaussian",
      .summary = "Gaussian blur.",
      .details =
          "Averages the stored values over a square of `2 radius + 1` pixels, with weights in proportion "
          "to `exp(-distance^2 / (2 sigma^2))`, as OpenCV's `GaussianBlur` does with a replicated border.",
      .parameters = {blur::sigma_parameter(2), blur::radius_parameter()},
      .plan = plan};
}
#endif

}  // namespace cupost::filters::gaussian
