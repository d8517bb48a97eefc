// The affine colour transform that several filters come down to.
#pragma once

#include "cuda/filters/authoring.hpp"

namespace cupost::filters::matrix {

/// By columns: what one unit of each input channel adds to the result.
struct Matrix {
  Rgb red{1, 0, 0};
  Rgb green{0, 1, 0};
  Rgb blue{0, 0, 1};
  Rgb offset{0, 0, 0};

  CUPOST_PORTABLE Rgb operator()(Rgb color) const {
    return offset + red * color.r + green * color.g + blue * color.b;
  }
};

struct Transform : PixelStage {
  using Params = Matrix;
  static CUPOST_PORTABLE Rgb apply(const Params& matrix, Rgb color, const Pixel& /*pixel*/) {
    return matrix(color);
  }
};

using Stages = StageList<Transform>;

#ifdef CUPOST_DECLARE_FILTERS
inline Matrix from_rows(Rgb red, Rgb green, Rgb blue) {
  return {{red.r, green.r, blue.r}, {red.g, green.g, blue.g}, {red.b, green.b, blue.b}};
}

inline Matrix scaling(Rgb gains) { return {{gains.r, 0, 0}, {0, gains.g, 0}, {0, 0, gains.b}}; }

/// `second` after `first`.
inline Matrix operator*(const Matrix& second, const Matrix& first) {
  const Matrix linear{second.red, second.green, second.blue};
  return {linear(first.red), linear(first.green), linear(first.blue), second(first.offset)};
}

inline Matrix mix(const Matrix& a, const Matrix& b, float share) {
  return {mix(a.red, b.red, share), mix(a.green, b.green, share), mix(a.blue, b.blue, share),
          mix(a.offset, b.offset, share)};
}

/// Scales each colour's distance from its luma.
inline Matrix saturation(Rgb luma, float factor) { return mix(from_rows(luma, luma, luma), {}, factor); }
#endif

}  // namespace cupost::filters::matrix
