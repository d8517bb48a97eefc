#pragma once

#include "cuda/filters/authoring.hpp"

namespace cupost::filters::chromatic_aberration {

struct Fringe : GatherStage {
  struct Params {
    float strength;
  };

  template <class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& pixel) {
    const auto x = static_cast<float>(pixel.x);
    const auto y = static_cast<float>(pixel.y);
    const float dx = (x - static_cast<float>(pixel.width - 1) / 2) * params.strength;
    const float dy = (y - static_cast<float>(pixel.height - 1) / 2) * params.strength;
    return {bilinear(source, x - dx, y - dy).r, source.at(0, 0).g, bilinear(source, x + dx, y + dy).b};
  }
};

using Stages = StageList<Fringe>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  if (filter.number("strength") != 0) builder.add<Fringe>({filter.number("strength")});
}

inline FilterType declare() {
  return {.name = "chromatic_aberration",
          .summary = "A lens's colour fringes, which grow towards the corners.",
          .details =
              "For a pixel at `p` from the picture's centre, red is read at `p (1 - strength)` and blue at "
              "`p (1 + strength)`, by bilinear interpolation of the stored values. Green stays.",
          .parameters = {Parameter::number("strength", 0.002, -0.1, 0.1,
                                           "How much larger the red picture is, and smaller the blue.")},
          .plan = plan};
}
#endif

}  // namespace cupost::filters::chromatic_aberration
