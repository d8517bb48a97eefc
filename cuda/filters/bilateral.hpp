#pragma once

#include "cuda/filters/authoring.hpp"

namespace cupost::filters::bilateral {

/// Weights are kept as exponents of two, so that one exponential serves both distances. It is the
/// neighbours' differences from the centre that are summed, since the weights need those anyway.
CUPOST_PORTABLE WeightedSum weighed(Rgb step, float color_falloff, float space_exponent) {
  const float distance = absolute(step.r) + absolute(step.g) + absolute(step.b);
  const float weight = binary_exp(distance * distance * color_falloff + space_exponent);
  return {step * weight, weight};
}

struct Small : TileStage<2, 2> {
  struct Params {
    float color;
    float space[5];  ///< by the square of the distance
  };

  template <class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& /*pixel*/) {
    const Rgb center = source.at(0, 0);
    WeightedSum sum{gray(0), 1};
    CUPOST_UNROLL
    for (int i = 0; i < 25; ++i) {
      const int dx = i % 5 - 2;
      const int dy = i / 5 - 2;
      const int square = dx * dx + dy * dy;
      if (square == 0 || square > 4) continue;
      const WeightedSum term = weighed(source.at(dx, dy) - center, params.color, params.space[square]);
      sum = {sum.color + term.color, sum.weight + term.weight};
    }
    return center + sum.color * (1 / sum.weight);
  }
};

struct alignas(8) Neighbour {
  short dx, dy;
  float space;
};

struct DiscParams {
  Table<Neighbour> neighbours;
  int taps;
  float color;
};

template <class Base>
struct Disc : Base, SumOfTaps<Disc<Base>> {
  using Params = DiscParams;

  template <class Source>
  static CUPOST_PORTABLE WeightedSum term(const Params& params, const Source& source, const Pixel& pixel,
                                          int tap) {
    const Neighbour& neighbour = pixel[params.neighbours][tap];
    return weighed(source.at(neighbour.dx, neighbour.dy) - source.at(0, 0), params.color, neighbour.space);
  }

  template <class Source>
  static CUPOST_PORTABLE Rgb result(const Params& /*params*/, const Source& source, WeightedSum sum) {
    return source.at(0, 0) + sum.color * (1 / sum.weight);
  }
};

using Medium = Disc<TileStage<8, 8>>;
using Large = Disc<GatherStage>;
using Stages = StageList<Small, Medium, Large>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  const auto falloff_of = [&](const char* name) {
    return static_cast<float>(-0.5 / std::log(2.0) / std::pow(filter.precise(name), 2));
  };
  const float color = falloff_of("sigma_color");
  const float space = falloff_of("sigma_space");
  const int radius = filter.integer("radius");
  if (radius == 0) return;
  if (radius <= Small::reach_x) {
    const float beyond_one = radius == 1 ? -INFINITY : space;
    return builder.add<Small>({color, {0, space, 2 * beyond_one, 0, 4 * beyond_one}});
  }
  std::vector<Neighbour> neighbours;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      const int square = dx * dx + dy * dy;
      if (square <= radius * radius) neighbours.push_back({short(dx), short(dy), float(square) * space});
    }
  }
  const DiscParams params{builder.constant(neighbours), static_cast<int>(neighbours.size()), color};
  if (radius <= Medium::reach_x) return builder.add<Medium>(params);
  builder.add<Large>(params);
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
