#pragma once

#include "cuda/filters/shared/blur.hpp"

namespace cupost::filters::sobel {

template <bool OfLuma>
struct Gradient : TileStage<1, 1> {
  struct Params {
    Rgb luma;
    float gain;
  };

  template <class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& /*pixel*/) {
    const auto at = [&](int dx, int dy) __attribute__((always_inline)) {
      return OfLuma ? gray(dot(source.at(dx, dy), params.luma)) : source.at(dx, dy);
    };
    const Rgb falling = at(1, 1) - at(-1, -1);
    const Rgb rising = at(1, -1) - at(-1, 1);
    const Rgb across = (at(1, 0) - at(-1, 0)) * 2 + falling + rising;
    const Rgb down = (at(0, 1) - at(0, -1)) * 2 + falling - rising;
    const Rgb square = across * across + down * down;
    return Rgb{root(square.r), root(square.g), root(square.b)} * params.gain;
  }
};

using Stages = StageList<Gradient<false>, Gradient<true>>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  blur::add(builder, blur::Kernel(filter));
  const float gain = filter.number("strength") / 4;
  if (filter.boolean("color")) return builder.add<Gradient<false>>({{}, gain});
  builder.add<Gradient<true>>({builder.format().luma(), gain});
}

inline FilterType declare() {
  return {.name = "sobel",
          .summary = "Shows edges, bright on black.",
          .details =
              "With `gx` and `gy` the 3x3 derivatives of Irwin Sobel and Gary Feldman, taken of the "
              "display-encoded luma, the result is `strength * sqrt(gx^2 + gy^2) / 4`: an upright edge from "
              "black to white gives 1. A `sigma` above 0 blurs the picture first, as `gaussian` does.",
          .parameters = {Parameter::number("strength", 1, 0, 16, "The brightness of the edges."),
                         Parameter::boolean("color", false, "Takes each channel's gradient, not the luma's."),
                         blur::sigma_parameter(0), blur::radius_parameter()},
          .light = Light::display,
          .plan = plan};
}
#endif

}  // namespace cupost::filters::sobel
