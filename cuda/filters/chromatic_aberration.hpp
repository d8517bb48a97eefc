#pragma once

#include "cuda/filters/authoring.hpp"

namespace cupost::filters::chromatic_aberration {

template <class Base>
struct Fringe : Base {
  static constexpr bool is_brief = true;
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

using Narrow = Fringe<NearStage<8>>;
using Wide = Fringe<GatherStage>;
using Stages = StageList<Narrow, Wide>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  const float strength = filter.number("strength");
  if (strength == 0) return;
  const auto side = static_cast<float>(std::max(builder.format().width, builder.format().height));
  // A bilinear sample reads up to a pixel further, and the margin is for rounding.
  if (std::abs(strength) * side / 2 < Narrow::near - 0.01F) return builder.add<Narrow>({strength});
  builder.add<Wide>({strength});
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
