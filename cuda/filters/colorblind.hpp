#pragma once

#include "cuda/filters/colorblind/machado.hpp"
#include "cuda/filters/shared/matrix.hpp"

namespace cupost::filters::colorblind {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
using matrix::Matrix;

inline Matrix simulation(const Severities& table, float severity) {
  const auto at = [&](int step) {
    const auto row = [&](int first) {
      const int* const entries = &table.at(step).at(first);
      return Rgb{float(entries[0]), float(entries[1]), float(entries[2])} * 1e-6F;
    };
    return matrix::from_rows(row(0), row(3), row(6));
  };
  const int below = std::min(static_cast<int>(severity * 10), 9);
  return mix(at(below), at(below + 1), severity * 10 - static_cast<float>(below));
}

/// Adds what the viewer loses to the channels that they can see.
inline Matrix correction(const Matrix& seen, const Matrix& shift) {
  const auto corrected = [&](Rgb color) { return color + shift(color - seen(color)); };
  return {corrected({1, 0, 0}), corrected({0, 1, 0}), corrected({0, 0, 1})};
}

inline void plan(const Filter& filter, GraphBuilder& builder) {
  if (filter.number("severity") == 0) return;
  const bool is_tritan = filter.text("kind") == "tritanopia";
  const Severities& table = is_tritan ? kTritan : filter.text("kind") == "protanopia" ? kProtan : kDeutan;
  Matrix transform = simulation(table, filter.number("severity"));
  if (filter.text("mode") == "correct") {
    transform = correction(transform, is_tritan ? matrix::from_rows({1, 0, 0.7F}, {0, 1, 0.7F}, {0, 0, 0})
                                                : matrix::from_rows({0, 0, 0}, {0.7F, 1, 0}, {0.7F, 0, 1}));
  }
  if (builder.format().color_space == ColorSpace::hdr10) {
    // ITU-R BT.2087.
    const Matrix widen =
        matrix::from_rows({0.627404F, 0.329283F, 0.043313F}, {0.069097F, 0.919540F, 0.011362F},
                          {0.016391F, 0.088013F, 0.895595F});
    const Matrix narrow =
        matrix::from_rows({1.660491F, -0.587641F, -0.072850F}, {-0.124550F, 1.132900F, -0.008349F},
                          {-0.018151F, -0.100579F, 1.118730F});
    transform = widen * transform * narrow;
  }
  builder.add<matrix::Transform>(transform);
}

inline FilterType declare() {
  return {
      .name = "colorblind",
      .summary = "Corrects for colour blindness, or simulates it.",
      .details =
          "Simulation multiplies linear BT.709 colours by the matrices of Gustavo Machado, Manuel Oliveira "
          "and Leandro Fernandes (2009). Correction follows Onur Fidaner, Poliang Lin and Nevran Ozguven: "
          "with the loss `e = c - simulated(c)`, it adds `(0, 0.7 eR + eG, 0.7 eR + eB)` to `c`, or for "
          "tritanopia `(eR + 0.7 eB, eG + 0.7 eB, 0)`. Grays stay as they are.",
      .parameters = {Parameter::choice("kind", {"deuteranopia", "protanopia", "tritanopia"},
                                       "Which cones are weak: green, red or blue."),
                     Parameter::choice("mode", {"correct", "simulate"},
                                       "Helps a colour-blind viewer, or shows others what they see."),
                     Parameter::number("severity", 1, 0, 1, "From normal vision to a missing kind of cone.")},
      .light = Light::linear,
      .plan = plan};
}
#endif

}  // namespace cupost::filters::colorblind
