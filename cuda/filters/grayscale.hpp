#pragma once

#include "cuda/filters/shared/matrix.hpp"

namespace cupost::filters::grayscale {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  if (filter.number("strength") == 0) return;
  if (builder.format().is_hdr()) builder.use(Light::linear);
  builder.add<matrix::Transform>(matrix::saturation(builder.format().luma(), 1 - filter.number("strength")));
}

inline FilterType declare() {
  return {.name = "grayscale",
          .summary = "Takes the colour out.",
          .details =
              "Each channel becomes the luma of ITU-R BT.709, `0.2126 R + 0.7152 G + 0.0722 B`, of the "
              "stored values. On HDR images it becomes the luminance, computed in linear light.",
          .parameters = {Parameter::number("strength", 1, 0, 1, "How much of the colour goes.")},
          .plan = plan};
}
#endif

}  // namespace cupost::filters::grayscale
