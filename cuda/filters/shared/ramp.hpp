// The curve of each channel that levels and lift_gamma_gain come down to.
#pragma once

#include "cuda/filters/authoring.hpp"

namespace cupost::filters::ramp {

/// A clipped line, a power, and another clipped line. What a value has outside 0 to 1 is added back, which
/// keeps HDR highlights.
struct Ramp : PixelStage {
  struct Params {
    Rgb slope, offset, exponent, gain, floor;
  };
  static CUPOST_PORTABLE Rgb apply(const Params& params, Rgb color, const Pixel& /*pixel*/) {
    const Rgb inside = saturated(color), base = saturated(inside * params.slope + params.offset);
    const Rgb bent{signed_power(base.r, params.exponent.r), signed_power(base.g, params.exponent.g),
                   signed_power(base.b, params.exponent.b)};
    return saturated(bent * params.gain + params.floor) + (color - inside);
  }
};

using Stages = StageList<Ramp>;

#ifdef CUPOST_DECLARE_FILTERS
inline Rgb inverse_of(Rgb value) { return {1 / value.r, 1 / value.g, 1 / value.b}; }

inline void add(GraphBuilder& builder, Ramp::Params params) {
  const Ramp::Params neutral{gray(1), gray(0), gray(1), gray(1), gray(0)};
  const auto is_neutral = [&](Rgb Ramp::Params::*member) {
    const Rgb difference = params.*member - neutral.*member;
    return dot(difference, difference) == 0;
  };
  using P = Ramp::Params;
  if (std::ranges::all_of(std::array{&P::slope, &P::offset, &P::exponent, &P::gain, &P::floor}, is_neutral))
    return;
  // A root would lift what rounding leaves at the black point into sight.
  params.offset = params.offset - params.slope * 2e-7F;
  builder.add<Ramp>(params);
}
#endif

}  // namespace cupost::filters::ramp
