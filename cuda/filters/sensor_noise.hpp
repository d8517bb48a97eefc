#pragma once

#include "cuda/filters/shared/random.hpp"

namespace cupost::filters::sensor_noise {

struct Noise : PixelStage {
  struct Params {
    float shot_variance;  ///< at 1.0
    float read_variance;
    Word key;
  };

  static CUPOST_PORTABLE float channel(const Params& params, float value, Word bits) {
    return value +
           root(greater(value, 0.0F) * params.shot_variance + params.read_variance) * random::normal(bits);
  }

  static CUPOST_PORTABLE Rgb apply(const Params& params, Rgb color, const Pixel& pixel) {
    const Word red = random::bits_at(params.key, pixel);
    const Word green = random::next(red);
    return {channel(params, color.r, red), channel(params, color.g, green),
            channel(params, color.b, random::next(green))};
  }
};

using Stages = StageList<Noise>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  const float electron = 1 / filter.number("full_well");
  const float read_noise = filter.number("read_noise") * electron;
  builder.add<Noise>({electron, read_noise * read_noise, random::key_of(filter)});
}

inline FilterType declare() {
  return {
      .name = "sensor_noise",
      .summary = "A camera sensor's shot noise and read noise.",
      .details =
          "The linear camera model of EMVA 1288. Each channel `v`, in linear light, gets its own normally "
          "distributed noise with mean 0 and variance `v / full_well + (read_noise / full_well)^2`. The "
          "normal distribution stands in for Poisson's, which it matches from some twenty electrons up. "
          "For a higher ISO setting, lower `full_well`.",
      .parameters = {Parameter::number("full_well", 2000, 1, 1e9, "The electrons that make white."),
                     Parameter::number("read_noise", 3, 0, 1e6, "Its standard deviation, in electrons."),
                     random::seed_parameter()},
      .light = Light::linear,
      .plan = plan};
}
#endif

}  // namespace cupost::filters::sensor_noise
