#pragma once

#include "cuda/filters/authoring.hpp"

namespace cupost::filters::bilateral {

/// Weights are kept as powers of two, so that one exponential serves both distances.
struct Falloff {
  float color;
  float space;
  int radius;
};

/// Sums the neighbours' differences from the centre, which the weights need anyway.
struct Average {
  Rgb center;
  Rgb sum = gray(0);
  float total = 1;

  CUPOST_PORTABLE void add(Rgb neighbour, float color_falloff, float space_exponent) {
    const Rgb step = neighbour - center;
    const float distance = absolute(step.r) + absolute(step.g) + absolute(step.b);
    const float weight = binary_exp(distance * distance * color_falloff + space_exponent);
    sum = sum + step * weight;
    total += weight;
  }
  CUPOST_PORTABLE Rgb result() const { return center + sum * (1 / total); }
};

struct Small : TileStage<2, 2> {
  struct Params {
    float color;
    float space[5];  ///< by the square of the distance
  };

  template <class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& /*pixel*/) {
    Average average{source.at(0, 0)};
    CUPOST_UNROLL
    for (int i = 0; i < 25; ++i) {
      const int dx = i % 5 - 2;
      const int dy = i / 5 - 2;
      const int square = dx * dx + dy * dy;
      if (square != 0 && square <= 4) average.add(source.at(dx, dy), params.color, params.space[square]);
    }
    return average.result();
  }
};

template <class Base>
struct Disc : Base {
  using Params = Falloff;

  template <class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& /*pixel*/) {
    Average average{source.at(0, 0), gray(0), 0};
    CUPOST_ROLLED
    for (int dy = -params.radius; dy <= params.radius; ++dy) {
      // The half keeps an approximate root on the right side of a whole number.
      const int reach =
          static_cast<int>(root(static_cast<float>(params.radius * params.radius - dy * dy) + 0.5F));
      CUPOST_ROLLED
      for (int dx = -reach; dx <= reach; ++dx) {
        average.add(source.at(dx, dy), params.color, static_cast<float>(dx * dx + dy * dy) * params.space);
      }
    }
    return average.result();
  }
};

using Medium = Disc<TileStage<8, 8>>;
using Large = Disc<GatherStage>;
using Stages = StageList<Small, Medium, Large>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, PlanBuilder& builder) {
  const auto falloff_of = [&](const char* name) {
    return static_cast<float>(-0.5 / std::log(2.0) / std::pow(filter.precise(name), 2));
  };
  const Falloff falloff{falloff_of("sigma_color"), falloff_of("sigma_space"), filter.integer("radius")};
  if (falloff.radius > Medium::reach_x) return builder.add<Large>(falloff);
  if (falloff.radius > Small::reach_x) return builder.add<Medium>(falloff);
  if (falloff.radius == 0) return;
  Small::Params params{falloff.color};
  for (int square = 1; square <= 4; ++square) {
    const bool is_inside = square <= falloff.radius * falloff.radius;
    params.space[square] = is_inside ? static_cast<float>(square) * falloff.space : -INFINITY;
  }
  builder.add<Small>(params);
}

inline FilterType declare() {
  return {.name = "bilateral",
          .summary = "Smooths noise and keeps edges.",
          .details =
              "By Carlo Tomasi and Roberto Manduchi, in the form of OpenCV's `bilateralFilter`. Averages the "
              "display-encoded pixels within `radius`, with weights "
              "`exp(-distance^2 / (2 sigma_space^2) - (|dR| + |dG| + |dB|)^2 / (2 sigma_color^2))`. The time "
              "grows with the square of the radius.",
          .parameters = {Parameter::integer("radius", 2, 0, 64, "In pixels."),
                         Parameter::number("sigma_color", 0.1, 0.001, 10,
                                           "The colour difference that is smoothed, on the 0 to 1 scale."),
                         Parameter::number("sigma_space", 2, 0.1, 1000, "In pixels.")},
          .light = Light::display,
          .plan = plan};
}
#endif

}  // namespace cupost::filters::bilateral
