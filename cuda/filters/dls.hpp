// Denoised Luma Sharpening, from NVIDIA's Freestyle.
#pragma once

#include "cuda/filters/authoring.hpp"

namespace cupost::filters::dls {

struct Sharpen : TileStage<1, 1> {
  struct Params {
    float strength;
    float inverse_noise;
  };

  template <class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& /*pixel*/) {
    const auto luma = [&](int x, int y) __attribute__((always_inline)) {
      return dot(source.at(x, y), {0.299F, 0.587F, 0.114F});
    };
    const float own = luma(0, 0);
    const float sides[4] = {luma(-1, 0), luma(1, 0), luma(0, -1), luma(0, 1)};
    const float corners[4] = {luma(-1, -1), luma(1, -1), luma(-1, 1), luma(1, 1)};
    const auto least = [](const float* four) {
      return lesser(lesser(four[0], four[1]), lesser(four[2], four[3]));
    };
    const auto most = [](const float* four) {
      return greater(greater(four[0], four[1]), greater(four[2], four[3]));
    };
    const auto sum = [](const float* four) { return (four[0] + four[1]) + (four[2] + four[3]); };
    const auto square = [](float value) { return value * value; };
    const float cross_low = lesser(own, least(sides)), cross_high = greater(own, most(sides));
    const float low = saturated((cross_low + lesser(cross_low, least(corners))) / 2);
    const float high = saturated((cross_high + greater(cross_high, most(corners))) / 2);
    const float headroom = square(1 - square(saturated((high - 0.65F) * (1 / 0.35F))));
    const float detail = square((high - low) * params.inverse_noise);
    const float weight = params.strength * lesser(lesser(low / (high + 1.0F / 256), headroom), detail);
    const float change = weight * (6 * own - sum(sides) - sum(corners) / 2) / (1 - 6 * weight);
    const Rgb color = source.at(0, 0);
    // The overshoot is clipped; a value that came in outside 0 to 1 is not.
    return saturated(color + gray(change)) + (color - saturated(color));
  }
};

using Stages = StageList<Sharpen>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  builder.add<Sharpen>({cupost::mix(1 / 14.0F, 1 / 6.5F, filter.number("sharpness")),
                        1 / std::max(0.101F * filter.number("denoise") - 0.001F, 0.001F)});
}

inline FilterType declare() {
  return {.name = "dls",
          .summary = "Denoised Luma Sharpening: sharpens detail and spares film grain.",
          .details =
              "NVIDIA's method. An unsharp mask of 3x3 pixels changes the luma alone. It is weakened at hard "
              "edges, above a luma of 0.65, and where the neighbours differ by less than about a tenth of "
              "`denoise`. HDR images are sharpened in PQ.",
          .parameters = {Parameter::number("sharpness", 0.5, 0, 1, "From mild to strong, as in vkBasalt."),
                         Parameter::number("denoise", 0.17, 0, 1, "How much grain is left alone.")},
          .light = Light::bounded,
          .plan = plan};
}
#endif

}  // namespace cupost::filters::dls
