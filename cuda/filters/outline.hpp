#pragma once

#include "cuda/filters/authoring.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/texel/planes.hpp"
#endif

namespace cupost::filters::outline {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  using namespace texel;
  const std::optional<DepthView> depth = depth_for(builder);
  if (!depth || filter.number("strength") == 0) return;
  const int reach = std::max(1, int(std::lround(filter.precise("width") * depth->height / 1080)));
  builder.add_kernel(step_for(Outline{{},
                                      {},
                                      depth->width,
                                      depth->height,
                                      *depth,
                                      rgb_of(filter, "color"),
                                      reach,
                                      filter.number("strength"),
                                      filter.number("jump"),
                                      filter.number("creases"),
                                      usual_focal_length(depth->height)}));
}

inline FilterType declare() {
  return {.name = "outline",
          .summary = "Draws lines around objects and along their creases.",
          .details =
              "Finds edges by the second differences of `1 / z`, which are 0 on any plane, after Takafumi "
              "Saito and Tokiichiro Takahashi. So textures and shadows make no lines, and neither does a "
              "floor that runs into the distance.",
          .parameters = {Parameter::number("strength", 0.8, 0, 1, "How opaque the lines are."),
                         Parameter::number("width", 2, 1, 16, "In pixels at a height of 1080; at least one."),
                         Parameter::number("jump", 0.05, 0.001, 1,
                                           "The least step in distance that makes a line, as a share of it."),
                         Parameter::number("creases", 0.5, 0, 1,
                                           "The share of the strength that folds in a surface get."),
                         Parameter::triple("color", 0, 0, 1, "The lines', as displayed.")},
          .light = Light::display,
          .needs_depth = true,
          .plan = plan};
}
#endif

}  // namespace cupost::filters::outline
