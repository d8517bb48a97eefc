#pragma once

#include "cuda/filters/authoring.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/texel/planes.hpp"
#endif

namespace cupost::filters::fog {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  using namespace texel;
  const std::optional<DepthView> depth = depth_for(builder);
  if (!depth || filter.number("strength") == 0) return;
  const float start = filter.number("start"), span = std::max(filter.number("distance") - start, 1e-3F);
  builder.add_kernel(step_for(Fog{{},
                                  {},
                                  depth->width,
                                  depth->height,
                                  *depth,
                                  rgb_of(filter, "color"),
                                  start,
                                  std::log2(20.0F) / span,
                                  filter.number("strength"),
                                  filter.number("sky")}));
}

inline FilterType declare() {
  return {
      .name = "fog",
      .summary = "Fades what is far into a colour.",
      .details =
          "Koschmieder's law: of a surface's light, the share `0.05^((z - start) / (distance - start))` is "
          "left at the depth `z`, and the fog's own takes the place of the rest. Distances are in "
          "[metres](depth.md#distances).",
      .parameters = {Parameter::number("distance", 120, 0.01, 1e6, "Where a twentieth of the light is left."),
                     Parameter::number("start", 2, 0, 1e6, "What is nearer stays clear."),
                     Parameter::triple("color", 0.6, 0, 1, "The fog's, as displayed."),
                     Parameter::number("strength", 0.6, 0, 1, "The most that it covers."),
                     Parameter::number("sky", 0.5, 0, 1, "How much of that the sky gets.")},
      .light = Light::display,
      .needs_depth = true,
      .plan = plan};
}
#endif

}  // namespace cupost::filters::fog
