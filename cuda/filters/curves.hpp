#pragma once

#include "cuda/filters/authoring.hpp"

namespace cupost::filters::curves {

/// Adds what a table gives for `own * colour + of_luma * luma + offset`.
struct AddCurve : PixelStage {
  static constexpr bool is_bulky = true;
  static constexpr int kSteps = 1024;
  struct Params {
    Table<float> change;  ///< kSteps + 2 entries
    Rgb luma;
    float own, of_luma, offset;
  };
  static CUPOST_PORTABLE float change_at(const float* change, float place) {
    const Cell cell(saturated(place) * kSteps);
    return mix(change[cell.index], change[cell.index + 1], cell.share);
  }
  static CUPOST_PORTABLE Rgb apply(const Params& params, Rgb color, const Pixel& pixel) {
    const Rgb place = color * params.own + gray(dot(color, params.luma) * params.of_luma + params.offset);
    const float* const change = pixel[params.change];
    return color + Rgb{change_at(change, place.r), change_at(change, place.g), change_at(change, place.b)};
  }
};

using Stages = StageList<AddCurve>;

#ifdef CUPOST_DECLARE_FILTERS
/// The lower half, for x up to 0.5. The upper half mirrors it.
inline double lower_half(const std::string& shape, double x) {
  if (shape == "smootherstep") return x * x * x * (10 + x * (6 * x - 15));
  if (shape == "sine") return 0.5 - std::cos(x * 3.14159265358979) / 2;
  if (shape == "parabola") return 2 * x * x;
  if (shape == "hyperbola") return x / (2 - 2 * x);
  return x * x * (3 - 2 * x);
}

inline void plan(const Filter& filter, GraphBuilder& builder) {
  const std::string &mode = filter.text("mode"), &shape = filter.text("shape");
  const double amount = filter.precise("contrast") * (mode == "chroma" ? 2 : 1);
  if (amount == 0) return;
  std::vector<float> change(AddCurve::kSteps + 2);
  for (int i = 0; i <= AddCurve::kSteps / 2; ++i) {
    const double x = static_cast<double>(i) / AddCurve::kSteps;
    change[i] = static_cast<float>(amount * (lower_half(shape, x) - x));
    change[AddCurve::kSteps - i] = -change[i];
  }
  AddCurve::Params params{builder.constant(change), builder.format().luma(), 1, 0, 0};
  if (mode == "luma") params = {params.change, params.luma, 0, 1, 0};
  if (mode == "chroma") params = {params.change, params.luma, 0.5F, -0.5F, 0.5F};
  builder.add<AddCurve>(params);
}

inline FilterType declare() {
  return {
      .name = "curves",
      .summary = "An S-curve: more contrast, without clipping black or white.",
      .details =
          "As SweetFX's Curves, by Christian Cann Schuldt Jensen: `x` becomes `x + contrast * (s(x) - x)`. "
          "It "
          "is the luma, or each channel, or for `chroma` half of each channel's distance from the luma, plus "
          "0.5. Outside 0 to 1 nothing changes. For a curve of any other shape, give [`lut`](#lut) a 1D "
          "table.\n\n"
          "| `shape` | `s(x)` up to 0.5, mirrored above |\n|---|---|\n"
          "| `smoothstep` | `3 x^2 - 2 x^3` |\n| `smootherstep` | `10 x^3 - 15 x^4 + 6 x^5` |\n"
          "| `sine` | `sin(pi x / 2)^2` |\n| `parabola` | `2 x^2` |\n| `hyperbola` | `x / (2 - 2 x)` |",
      .parameters = {Parameter::number("contrast", 0.65, -1, 1, "Below 0 it flattens."),
                     Parameter::choice("mode", {"luma", "chroma", "channels"}, "What the curve acts on."),
                     Parameter::choice("shape",
                                       {"smoothstep", "smootherstep", "sine", "parabola", "hyperbola"},
                                       "The curve.")},
      .light = Light::display,
      .plan = plan};
}
#endif

}  // namespace cupost::filters::curves
