#pragma once

#include "cuda/filters/authoring.hpp"

namespace cupost::filters::vignette {

struct Vignette : PixelStage {
  /// Distances are in units of the softness.
  struct Params {
    float scale_x, offset_x;
    float scale_y, offset_y;
    float radius;
    float strength;
  };
  static CUPOST_PORTABLE Rgb apply(const Params& params, Rgb color, const Pixel& pixel) {
    const float x = static_cast<float>(pixel.x) * params.scale_x + params.offset_x;
    const float y = static_cast<float>(pixel.y) * params.scale_y + params.offset_y;
    const float t = saturated(root(x * x + y * y) - params.radius);
    return color * (1 - params.strength * t * t * (3 - 2 * t));
  }
};

using Stages = StageList<Vignette>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  if (filter.number("strength") == 0) return;
  const auto width = static_cast<float>(builder.format().width);
  const auto height = static_cast<float>(builder.format().height);
  const float softness = filter.number("softness");
  const float scale = std::sqrt(2.0F) / softness;
  builder.add<Vignette>({scale / width, scale * (0.5F / width - 0.5F), scale / height,
                         scale * (0.5F / height - 0.5F), filter.number("radius") / softness,
                         filter.number("strength")});
}

inline FilterType declare() {
  return {.name = "vignette",
          .summary = "Darkens the picture towards its corners.",
          .details =
              "With `u` and `v` the pixel centre's place from 0 to 1, the distance "
              "`d = sqrt(2 ((u - 0.5)^2 + (v - 0.5)^2))` is 1 in the corners. Display-encoded values are "
              "multiplied by `1 - strength * smoothstep(radius, radius + softness, d)`.",
          .parameters = {Parameter::number("strength", 0.5, 0, 1, "How dark it gets."),
                         Parameter::number("radius", 0.4, 0, 1, "Where the darkening starts; 1 is a corner."),
                         Parameter::number("softness", 0.6, 0.01, 2, "The distance over which it grows.")},
          .light = Light::display,
          .plan = plan};
}
#endif

}  // namespace cupost::filters::vignette
