#pragma once

#include "cuda/filters/shared/random.hpp"

namespace cupost::filters::grain {

struct Grain : PixelStage {
  struct Params {
    Rgb luma;
    float gain;
    Word key;
  };
  static CUPOST_PORTABLE Rgb apply(const Params& params, Rgb color, const Pixel& pixel) {
    const float luma = saturated(dot(color, params.luma));
    const float noise = random::triangular(random::bits_at(params.key, pixel));
    return color + gray((luma - luma * luma) * params.gain * noise);
  }
};

using Stages = StageList<Grain>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  if (filter.number("strength") == 0) return;
  builder.add<Grain>({builder.format().luma(), 4 * filter.number("strength"), random::key_of(filter)});
}

inline FilterType declare() {
  return {
      .name = "grain",
      .summary = "Film grain, new in every frame.",
      .details =
          "Adds one random value to all three display-encoded channels. It has a triangular distribution "
          "with mean 0 and standard deviation `strength * 4 L (1 - L)`, where `L` is the luma clamped "
          "to 0 to 1: as on film, black and white stay clean.",
      .parameters = {Parameter::number("strength", 0.03, 0, 0.5, "The standard deviation at middle gray."),
                     random::seed_parameter()},
      .light = Light::display,
      .plan = plan};
}
#endif

}  // namespace cupost::filters::grain
