#pragma once

#include "cuda/device/light.hpp"
#include "cuda/filters/shared/matrix.hpp"

namespace cupost::filters::grade {

/// Above its toe the sRGB curve is a shifted power, so a gain in linear light is a straight line in
/// display-encoded values; in the toe it is another. The two lines, joined where they cross, stand in for
/// decoding, scaling and encoding wherever 8 bits cannot tell the difference.
struct BentMatrix : PixelStage {
  /// Values are divided by this, so that the free clamp to [0, 1] does the work of max(v, 0).
  static constexpr float kHeadroom = 64;
  struct Params {
    Rgb knee;
    Rgb bend;
    matrix::Matrix matrix;
  };
  static CUPOST_PORTABLE Rgb apply(const Params& params, Rgb color, const Pixel& /*pixel*/) {
    return params.matrix(color + saturated(color * (1 / kHeadroom) - params.knee) * params.bend);
  }
};

/// The straight line of contrast down to `start`, and below that a hyperbola that meets it smoothly and ends
/// in black. Unlike a power it has a slope there, which keeps the darkest levels apart.
struct ContrastWithToe : PixelStage {
  struct Params {
    float contrast, offset;
    float start;
    float divisor, bend;
  };
  static CUPOST_PORTABLE float channel(const Params& params, float value) {
    const float size = absolute(value);
    const float curved = size / (params.divisor - params.bend * size);
    return with_sign(size < params.start ? curved : size * params.contrast + params.offset, value);
  }
  static CUPOST_PORTABLE Rgb apply(const Params& params, Rgb color, const Pixel& /*pixel*/) {
    return {channel(params, color.r), channel(params, color.g), channel(params, color.b)};
  }
};

struct Vibrance : PixelStage {
  struct Params {
    Rgb luma;
    float vibrance;
  };
  static CUPOST_PORTABLE Rgb apply(const Params& params, Rgb color, const Pixel& /*pixel*/) {
    const float spread =
        greater(greater(color.r, color.g), color.b) - lesser(lesser(color.r, color.g), color.b);
    return color + (color - gray(dot(color, params.luma))) * (params.vibrance * saturated(1 - spread));
  }
};

struct Gamma : PixelStage {
  struct Params {
    float exponent;
  };
  static CUPOST_PORTABLE Rgb apply(const Params& params, Rgb color, const Pixel& /*pixel*/) {
    return {signed_power(color.r, params.exponent), signed_power(color.g, params.exponent),
            signed_power(color.b, params.exponent)};
  }
};

using Stages = StageList<BentMatrix, ContrastWithToe, Vibrance, Gamma>;

#ifdef CUPOST_DECLARE_FILTERS
/// BentMatrix's two lines for one gain.
struct Bend {
  explicit Bend(float gain) {
    if (std::abs(gain - 1) < 1e-4F) return;
    const float upper_slope = std::pow(gain, 1 / 2.4F);
    const float crossing = 0.055F * (upper_slope - 1) / (gain - upper_slope);
    knee = crossing / BentMatrix::kHeadroom;
    bend = (upper_slope / gain - 1) * BentMatrix::kHeadroom;
    // A gain and its inverse count the same error, so that they take the same way and cancel.
    const float before = std::min(crossing, crossing * gain);
    const float after = std::max(crossing, crossing * gain);
    worst_error = after - light::linear_to_srgb(light::srgb_to_linear(before) * after / before);
  }

  float knee = 0;
  float bend = 0;
  float worst_error = 0;
};

/// False if the result could be off by more than three quarters of a level.
inline bool add_bent(const Filter& filter, GraphBuilder& builder, Rgb gains, const matrix::Matrix& tone) {
  if (!is_8_bit(builder.format().pixels) || builder.format().is_hdr()) return false;
  // These two would magnify the error.
  if (filter.number("gamma") != 1 || filter.number("vibrance") != 0) return false;
  const Bend red(gains.r), green(gains.g), blue(gains.b);
  // An error has the sign of its bend or is zero, so opposite entries of the matrix do not add up.
  Rgb above = gray(0), below = gray(0);
  for (const auto& [line, column] : {std::pair(red, tone.red), {green, tone.green}, {blue, tone.blue}}) {
    above = above + greater(column * std::copysign(line.worst_error, line.bend), gray(0));
    below = below - lesser(column * std::copysign(line.worst_error, line.bend), gray(0));
  }
  if (std::max({above.r, above.g, above.b, below.r, below.g, below.b}) > 0.75F / 255) return false;
  builder.add<BentMatrix>(
      {{red.knee, green.knee, blue.knee}, {red.bend, green.bend, blue.bend}, tone * matrix::scaling(gains)});
  return true;
}

inline ContrastWithToe::Params contrast_with_toe(const Filter& filter) {
  const float contrast = filter.number("contrast");
  const float toe = filter.number("toe");
  const float offset = (1 - contrast) / 2;
  const float start = (toe - offset) / contrast;
  const float bend = -offset / (toe * toe);
  return {contrast, offset, start, start / toe + bend * start, bend};
}

inline void plan(const Filter& filter, GraphBuilder& builder) {
  const Rgb luma = builder.format().luma();
  const float exposure = filter.number("exposure");
  const float temperature = filter.number("temperature");
  const float tint = filter.number("tint");
  const Rgb balance{std::exp2(temperature / 2), std::exp2(-tint / 2), std::exp2(-temperature / 2)};
  const Rgb gains = balance * (std::exp2(exposure) / dot(balance, luma));

  // A lower toe is lost in the rounding of a float.
  const bool has_toe = filter.number("toe") >= 1e-4F && filter.number("contrast") > 1;
  const float contrast = has_toe ? 1 : filter.number("contrast");
  const float saturation = filter.number("saturation");
  matrix::Matrix tone = matrix::saturation(luma, saturation) * matrix::scaling(gray(contrast));
  tone.offset = gray((1 - contrast) / 2);

  const bool has_gains = exposure != 0 || temperature != 0 || tint != 0;
  if (has_gains && !has_toe && add_bent(filter, builder, gains, tone)) return;
  if (has_gains) {
    builder.use(Light::linear);
    builder.add<matrix::Transform>(matrix::scaling(gains));
    builder.use(Light::display);
  }
  if (has_toe) builder.add<ContrastWithToe>(contrast_with_toe(filter));
  if (contrast != 1 || saturation != 1) builder.add<matrix::Transform>(tone);
  if (filter.number("vibrance") != 0) builder.add<Vibrance>({luma, filter.number("vibrance")});
  if (filter.number("gamma") != 1) builder.add<Gamma>({1 / filter.number("gamma")});
}

inline FilterType declare() {
  return {
      .name = "grade",
      .summary = "Exposure, white balance, contrast, saturation, vibrance and gamma.",
      .details =
          "In this order, on a colour `c`:\n\n"
          "1. In linear light, `c = c * 2^exposure * b / luma(b)`, where "
          "`b = (2^(temperature / 2), 2^(-tint / 2), 2^(-temperature / 2))`.\n"
          "2. From here on display-encoded: `c = 0.5 + contrast * (c - 0.5)`. A contrast above 1 turns the "
          "darkest values black, unless there is a `toe`. With `t` the input that step 2 takes to `toe`, a "
          "channel below `t` then becomes `toe^2 * c / (contrast * t^2 - (contrast - 1) * c / 2)`, and "
          "negative values mirror positive ones. A contrast of 1 or less needs no toe, and gets none.\n"
          "3. `c = luma(c) + saturation * (c - luma(c))`.\n"
          "4. `c = c + vibrance * clamp(1 - (max(c) - min(c)), 0, 1) * (c - luma(c))`.\n"
          "5. `c = sign(c) * |c|^(1 / gamma)`.\n\n"
          "On 8-bit images, steps 1 to 3 take a shortcut where that is within three quarters of a level.",
      .parameters = {Parameter::number("exposure", 0, -10, 10, "In stops: 1 doubles the light."),
                     Parameter::number("contrast", 1, 0, 4, "Around middle gray."),
                     Parameter::number("toe", 0, 0, 0.5,
                                       "Keeps the shadows that contrast would crush; try 0.3."),
                     Parameter::number("saturation", 1, 0, 4, "0 is gray."),
                     Parameter::number("vibrance", 0, -1, 2, "Saturation that spares vivid colours."),
                     Parameter::number("gamma", 1, 0.1, 10, "Above 1 lifts the shadows and mid-tones."),
                     Parameter::number("temperature", 0, -1, 1, "From cool to warm."),
                     Parameter::number("tint", 0, -1, 1, "From green to magenta.")},
      .light = Light::display,
      .plan = plan};
}
#endif

}  // namespace cupost::filters::grade
