#pragma once

#include "cuda/filters/authoring.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/texel/planes.hpp"
#endif

namespace cupost::filters::rolling_shutter {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  const float readout = filter.number("readout");
  const float per_row = readout / static_cast<float>(std::max(builder.format().height - 1, 1U));
  const bool is_down = filter.text("direction") == "down";
  texel::add_exposure(builder, is_down ? readout : 0, is_down ? -per_row : per_row,
                      filter.number("exposure"));
}

inline FilterType declare() {
  constexpr int kMost = texel::Exposure::kMostFrames;
  return {
      .name = "rolling_shutter",
      .summary = "Exposes the rows one after the other, so that what moves leans.",
      .details =
          "The model of Marci Meingast, Christopher Geyer and Shankar Sastry, in which a row's time grows "
          "linearly down the picture. The last row's exposure ends with the newest frame, and the first "
          "row's `readout` frames earlier. A row is the mean, in linear light, of the frames in its "
          "exposure, each weighted by its part in that. Have the engine render sub-frames: what moves by "
          "several pixels from one to the next is seen twice. Each row of depth and labels comes whole from "
          "the frame that is nearest to the end of its exposure.",
      .parameters = {Parameter::number("readout", 4, 0, kMost, "The frames from the first row to the last."),
                     Parameter::number("exposure", 1, 1, kMost, "The frames that each row is exposed for."),
                     Parameter::choice("direction", {"down", "up"}, "The order of the rows.")},
      .light = Light::linear,
      .plan = plan};
}
#endif

}  // namespace cupost::filters::rolling_shutter
