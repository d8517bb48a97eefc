#pragma once

#include "cuda/filters/shared/pick.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/texel/planes.hpp"
#endif

namespace cupost::filters::flip {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline pick::Axis axis(uint32_t side, bool mirrored) {
  const int last = static_cast<int>(side) - 1;
  return mirrored ? pick::Axis{last, -1, 1, last} : pick::Axis{0, 1, 1, last};
}

inline void plan(const Filter& filter, GraphBuilder& builder) {
  const bool vertical = filter.boolean("vertical");
  const bool horizontal = filter.boolean("horizontal");
  if (!vertical && !horizontal) return builder.skip(R"(neither "vertical" nor "horizontal" is set)");
  const Extent size = builder.format().size();
  const pick::Axis across = axis(size.width, horizontal), down = axis(size.height, vertical);
  builder.add<pick::Pick>({across, down}, size);
  texel::move_planes(builder, across, down);
}

inline FilterType declare() {
  return {
      .name = "flip",
      .summary = "Turns the picture upside down, or mirrors it.",
      .details = "Pixels move with their alpha, and keep their values. Both together turn it by 180 degrees.",
      .parameters = {Parameter::boolean("vertical", false, "Top and bottom change places."),
                     Parameter::boolean("horizontal", false, "Left and right change places.")},
      .plan = plan};
}
#endif

}  // namespace cupost::filters::flip
