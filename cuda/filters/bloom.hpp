#pragma once

#include "cuda/device/light.hpp"
#include "cuda/filters/shared/blur.hpp"

namespace cupost::filters::bloom {

/// Leaves linear light. With `Decodes` it takes an 8-bit frame as it is, which saves the pass that would
/// convert it.
template <int Reach, bool Decodes>
struct Glow : SeparableStage<Reach> {
  static constexpr bool takes_levels = Decodes;
  struct Params {
    Convolution convolution;
    float threshold;
  };

  static CUPOST_PORTABLE float own(const Params& /*params*/, float value) {
    return Decodes ? light::srgb_to_linear(value) : value;
  }
  static CUPOST_PORTABLE float spread(const Params& params, float value) {
    return greater(own(params, value) - params.threshold, 0.0F);
  }
};

using Stages = StageList<Glow<blur::kMediumRadius, false>, Glow<blur::kMediumRadius, true>,
                         Glow<blur::kLongRadius, false>, Glow<blur::kLongRadius, true>>;

#ifdef CUPOST_DECLARE_FILTERS
template <bool Decodes>
void add_glow(GraphBuilder& builder, const blur::Kernel& kernel, float strength, float threshold) {
  const auto add = kernel.radius() <= blur::kMediumRadius
                       ? blur::add_separable<Glow<blur::kMediumRadius, Decodes>>
                       : blur::add_separable<Glow<blur::kLongRadius, Decodes>>;
  builder.use(Decodes ? Light::stored : Light::linear);
  add(builder, kernel, strength, threshold);
  builder.leave(Light::linear);
}

inline void plan(const Filter& filter, GraphBuilder& builder) {
  const float strength = filter.number("strength");
  const float threshold = filter.number("threshold");
  if (strength == 0) return;
  const blur::Kernel kernel(filter);
  if (!blur::halves_suffice(builder.format())) {
    blur::add_long(builder, kernel, {.blurred = strength, .original = 1}, threshold);
  } else if (builder.is_at_start() && is_8_bit(builder.format().pixels) && !builder.format().is_hdr()) {
    add_glow<true>(builder, kernel, strength, threshold);
  } else {
    add_glow<false>(builder, kernel, strength, threshold);
  }
}

inline FilterType declare() {
  return {.name = "bloom",
          .summary = "Lets bright areas glow.",
          .details =
              "In linear light, each channel `v` becomes `v + strength * gaussian(max(v - threshold, 0))`.",
          .parameters = {Parameter::number("strength", 0.5, 0, 8, "The brightness of the glow."),
                         Parameter::number("threshold", 0.6, 0, 100,
                                           "The linear light above which a channel glows; 1 is white."),
                         blur::sigma_parameter(8), blur::radius_parameter()},
          .light = Light::linear,
          .plan = plan};
}
#endif

}  // namespace cupost::filters::bloom
