#pragma once

#include "cuda/filters/authoring.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/texel/planes.hpp"
#endif

namespace cupost::filters::ambient_occlusion {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  using namespace texel;
  const std::optional<DepthView> depth = depth_for(builder);
  if (!depth || filter.number("strength") == 0) return;
  const int shrink = std::max(1, (depth->height + 539) / 1080);
  const Extent size = grid_over(builder.format().size(), {Word(shrink), Word(shrink)});
  const auto columns = int(size.width), rows = int(size.height);
  const float radius = std::max(2.0F, filter.number("radius") * static_cast<float>(rows));

  // Cell by cell, each takes every 16th point of a sunflower that is denser toward its middle.
  constexpr int kTurns = FindOcclusion::kTile * FindOcclusion::kTile, kSamples = FindOcclusion::kSamples;
  std::vector<FindOcclusion::Offset> spirals;
  for (int turn = 0; turn < kTurns; ++turn) {
    for (int sample = 0; sample < kSamples; ++sample) {
      const double length = 1 + (radius - 1) * (sample + (turn * 7 % kTurns + 0.5) / kTurns) / kSamples;
      const double angle = 2.399963 * sample + 6.283185 * turn / kTurns;
      spirals.push_back(
          {int(std::lround(length * std::cos(angle))), int(std::lround(length * std::sin(angle)))});
    }
  }
  const auto grid = builder.transient<float>(size, PixelFormat::r32f);
  const auto found = builder.transient<Occluded>(size, PixelFormat::rg32f);
  const auto blurred = builder.transient<Occluded>(size, PixelFormat::rg32f);
  builder.add_kernel(step_for(ShrinkDepth{columns, rows, *depth, grid, shrink}, "depth"));
  builder.add_kernel(step_for(FindOcclusion{columns, rows, *depth, grid, builder.constant(spirals), found,
                                            radius, usual_focal_length(rows)},
                              "find"));
  builder.add_kernel(step_for(BlurOcclusion{columns, rows, found, blurred}, "blur"));
  builder.add_kernel(step_for(ApplyOcclusion{{},
                                             {},
                                             depth->width,
                                             depth->height,
                                             *depth,
                                             blurred,
                                             columns,
                                             rows,
                                             1 / static_cast<float>(shrink),
                                             4 * filter.number("strength"),
                                             filter.number("highlights"),
                                             builder.format().luma(),
                                             filter.boolean("alone")},
                              "apply"));
}

inline FilterType declare() {
  return {.name = "ambient_occlusion",
          .summary = "Darkens corners, and where things touch.",
          .details =
              "The estimator of Morgan McGuire, Michael Mara and David Luebke's Scalable Ambient Obscurance, "
              "with 160 samples on a spiral, which the pixels of a 4x4 tile share among them and blur along "
              "surfaces. The radius is a share of the picture, so it needs no distances and suits any game's "
              "scale. Past a height of 1,620 it is found on a coarser grid.",
          .parameters = {Parameter::number("strength", 1, 0, 4, "How dark it gets."),
                         Parameter::number("radius", 0.09, 0.005, 0.25,
                                           "How far it reaches, as a share of the picture's height."),
                         Parameter::number("highlights", 0.7, 0, 1,
                                           "How far bright pixels, such as lamps, are spared."),
                         Parameter::boolean("alone", false, "Shows the occlusion on white.")},
          .light = Light::display,
          .needs_depth = true,
          .plan = plan};
}
#endif

}  // namespace cupost::filters::ambient_occlusion
