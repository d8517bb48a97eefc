#pragma once

#include "cuda/filters/shared/random.hpp"

namespace cupost::filters::deband {

struct DebandParams {
  float inverse_threshold;
  float dither;
  int radius;
  int iterations;
  Word key;
};

template <class Base, bool Repeats = true>
struct Deband : Base {
  using Params = DebandParams;

  /// From -reach to reach, for 16 random bits.
  static CUPOST_PORTABLE int offset(Word bits, int reach) {
    return (int(bits) * (2 * reach + 1) >> 16) - reach;
  }

  static CUPOST_PORTABLE float small_part(const Params& params, float step) {
    return step * saturated(2 - absolute(step) * (2 * params.inverse_threshold));
  }

  template <class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& pixel) {
    Rgb color = source.at(0, 0);
    Word bits = random::bits_at(params.key, pixel);
    CUPOST_ROLLED
    for (int round = 1; round <= (Repeats ? params.iterations : 1); ++round) {
      const int dx = offset(bits >> 16, params.radius * round);
      const int dy = offset(bits & 0xFFFF, params.radius * round);
      const Rgb sum = source.at(dx, dy) + source.at(-dy, dx) + source.at(-dx, -dy) + source.at(dy, -dx);
      const Rgb step = sum * 0.25F - color;
      color = color + Rgb{small_part(params, step.r), small_part(params, step.g), small_part(params, step.b)};
      bits = random::next(bits);
    }
    return color + gray(params.dither * random::triangular(bits));
  }
};

using Once = Deband<NearStage<16>, false>;
using Narrow = Deband<NearStage<16>>;
using Wide = Deband<GatherStage>;
using Stages = StageList<Once, Narrow, Wide>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  const float threshold = filter.number("threshold");
  if (threshold == 0 && filter.number("dither") == 0) return;
  const DebandParams params{1 / std::max(threshold, 1e-12F), filter.number("dither"),
                            filter.integer("radius"), filter.integer("iterations"), random::key_of(filter)};
  if (params.radius * params.iterations > Narrow::near) return builder.add<Wide>(params);
  if (params.iterations == 1) return builder.add<Once>(params);
  builder.add<Narrow>(params);
}

inline FilterType declare() {
  return {
      .name = "deband",
      .summary = "Smooths the steps in skies and other slow gradients.",
      .details =
          "After the debanding of Niklas Haas in mpv. Round `i` averages four pixels that form a square "
          "around this one, at a random offset of up to `i * radius` each way. With `d` that average less "
          "the display-encoded channel, it adds `d * clamp(2 - 2 |d| / threshold, 0, 1)`, so no round moves "
          "a value by more than half the threshold. Last comes triangular noise, without which rounding "
          "would bring the steps back.",
      .parameters = {Parameter::number("threshold", 0.016, 0, 0.25, "Larger differences count as detail."),
                     Parameter::integer("radius", 16, 1, 64, "In pixels."),
                     Parameter::integer("iterations", 1, 1, 4, "More rounds smooth wider bands."),
                     Parameter::number("dither", 0.0016, 0, 0.05,
                                       "The noise's standard deviation; the default suits 8 bits."),
                     random::seed_parameter()},
      .light = Light::display,
      .plan = plan};
}
#endif

}  // namespace cupost::filters::deband
