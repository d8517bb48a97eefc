#pragma once

#include "cuda/filters/authoring.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/texel/planes.hpp"
#endif

namespace cupost::filters::motion_blur {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  texel::add_exposure(builder, 0, 0, filter.number("frames"));
}

inline FilterType declare() {
  return {
      .name = "motion_blur",
      .summary = "Keeps the shutter open over several of the engine's frames.",
      .details =
          "The mean of the last `frames` frames in linear light, as in Paul Haeberli's and Kurt Akeley's "
          "accumulation buffer; a fraction gives the oldest that much weight. Have the engine render "
          "sub-frames, and take every nth result. The first frame stands in for those before it. Depth and "
          "labels are those of the newest frame. Each earlier frame takes 8 bytes a pixel, or 16 past 8 "
          "bits.",
      .parameters = {Parameter::number("frames", 4, 1, texel::Exposure::kMostFrames, "The exposure time.")},
      .light = Light::linear,
      .plan = plan};
}
#endif

}  // namespace cupost::filters::motion_blur
