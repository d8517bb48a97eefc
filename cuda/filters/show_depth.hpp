#pragma once

#include "cuda/filters/authoring.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/texel/planes.hpp"
#endif

namespace cupost::filters::show_depth {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  using namespace texel;
  const std::optional<DepthView> depth = depth_for(builder);
  if (!depth) return;
  const auto range = builder.history<DepthRange>("range", {1, 1}, PixelFormat::rg32f);
  builder.add_kernel(step_for(FindDepthRange{.depth = *depth, .range = range}, "range"));
  builder.add_kernel(step_for(ShowDepth{
      {}, {}, depth->width, depth->height, *depth, range, filter.number("near"), filter.number("far")}));
}

inline FilterType declare() {
  return {.name = "show_depth",
          .summary = "Shows the depth: near is black, and far is white.",
          .details =
              "For checking [which depth was found](depth.md). The level grows with the logarithm of the "
              "distance. By default it spans what is in view, and only the sky is all white.",
          .parameters = {Parameter::number("near", 0, 0, 1e6,
                                           "The distance that is black; 0 is the nearest in view."),
                         Parameter::number("far", 0, 0, 1e6,
                                           "The distance that is white; 0 follows the farthest in view.")},
          .light = Light::display,
          .needs_depth = true,
          .plan = plan};
}
#endif

}  // namespace cupost::filters::show_depth
