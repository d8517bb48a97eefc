#pragma once

#include "cuda/filters/authoring.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/texel/planes.hpp"
#endif

namespace cupost::filters::depth_of_field {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  using namespace texel;
  const std::optional<DepthView> depth = depth_for(builder);
  if (!depth || filter.number("blur") == 0) return;
  const float radius = filter.number("blur") * static_cast<float>(depth->height);
  const int shrink = static_cast<int>(std::ceil(radius / (SpreadDiscs::kReach + 0.4F)));
  const Extent size = grid_over(builder.format().size(), {Word(shrink), Word(shrink)});
  const auto columns = int(size.width), rows = int(size.height);
  const ThinLens lens{builder.history<float>("focus", {1, 1}, PixelFormat::r32f), radius,
                      filter.number("range"), filter.number("foreground")};
  const auto shrunk = builder.transient<Texel>(size, PixelFormat::rgba32f);
  const auto spread = builder.transient<Texel>(size, PixelFormat::rgba32f);
  builder.add_kernel(step_for(FindFocus{.depth = *depth,
                                        .focus = lens.focus,
                                        .column = int(filter.precise("x") * depth->width),
                                        .row = int(filter.precise("y") * depth->height),
                                        .spacing = std::max(1, depth->height / 60),
                                        .seconds = filter.number("adaptation"),
                                        .fixed = filter.number("focus") > 0 ? 1 / filter.number("focus") : 0},
                              "focus"));
  builder.add_kernel(step_for(ShrinkForFocus{{}, columns, rows, *depth, lens, shrunk, shrink}, "shrink"));
  builder.add_kernel(step_for(SpreadDiscs{columns, rows, shrunk, spread}, "discs"));
  builder.add_kernel(step_for(ApplyFocus{{},
                                         {},
                                         depth->width,
                                         depth->height,
                                         *depth,
                                         lens,
                                         spread,
                                         columns,
                                         rows,
                                         1 / static_cast<float>(shrink)},
                              "apply"));
}

inline FilterType declare() {
  return {
      .name = "depth_of_field",
      .summary = "Blurs what is out of focus, and focuses by itself.",
      .details =
          "A thin lens, as Michael Potmesil and Indranil Chakravarty modelled it: a point becomes a disc "
          "whose radius grows with `|1 / focus - 1 / z|`. What is blurred in front spreads over what is "
          "sharp, and what is behind does not. The auto-focus follows the median depth around a point, and "
          "needs no distances.",
      .parameters = {Parameter::number("blur", 0.008, 0, 0.05,
                                       "The largest radius, as a share of the picture's height."),
                     Parameter::number("focus", 0, 0, 1e6, "The distance that is sharp; 0 is auto-focus."),
                     Parameter::number("range", 0.25, 0, 0.95,
                                       "The share of 1 / focus, either way, that stays sharp."),
                     Parameter::number("foreground", 0.5, 0, 1,
                                       "The share of the blur that near things get."),
                     Parameter::number("x", 0.5, 0, 1, "Where the auto-focus looks, from the left."),
                     Parameter::number("y", 0.5, 0, 1, "The same, from the top."),
                     Parameter::number("adaptation", 0.25, 0, 10, "The seconds that it takes to follow.")},
      .light = Light::display,
      .needs_depth = true,
      .plan = plan};
}
#endif

}  // namespace cupost::filters::depth_of_field
