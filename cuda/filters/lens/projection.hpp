// From a pixel of a distorted picture to the place in the frame that it shows. It serves colour, depth and
// labels alike.
#pragma once

#include "cuda/device/arguments.hpp"

namespace cupost::filters::lens {

constexpr int kSteps = 4096;

/// In the frame's pixels. It means nothing unless a ray reaches the pixel.
struct Place {
  float column, row;
  bool is_reached;
};

/// The radial part of the model is inverted ahead of time, into a table.
struct RadialProjection {
  Table<float> stretch;  ///< undistorted over distorted radius, by distorted radius
  float steps_per_radius;
  float inverse_fx, inverse_fy, cx, cy;
  float source_fx, source_fy, source_cx, source_cy;
  float margin;  ///< how far past the frame's edge a sample has faded to black

  /// The undistorted point, on the plane at distance 1.
  CUPOST_PORTABLE Place undistorted(const Pixel& pixel, float x, float y) const {
    const float place = lesser(root(x * x + y * y) * steps_per_radius, float{kSteps});
    const Cell step(place);
    const float* const table = pixel[stretch];
    const float factor = mix(table[step.index], table[step.index + 1], step.share);
    return {x * factor, y * factor, place != kSteps};
  }

  CUPOST_PORTABLE float seen_x(const Pixel& pixel) const {
    return (static_cast<float>(pixel.x) - cx) * inverse_fx;
  }
  CUPOST_PORTABLE float seen_y(const Pixel& pixel) const {
    return (static_cast<float>(pixel.y) - cy) * inverse_fy;
  }

  CUPOST_PORTABLE Place in_frame(Place point) const {
    return {point.column * source_fx + source_cx, point.row * source_fy + source_cy, point.is_reached};
  }

  CUPOST_PORTABLE Place source_of(const Pixel& pixel) const {
    return in_frame(undistorted(pixel, seen_x(pixel), seen_y(pixel)));
  }

  /// The share of a bilinear sample that falls on a frame of this size.
  CUPOST_PORTABLE float coverage(Place place, int width, int height) const {
    const auto along = [this](float at, int size) __attribute__((always_inline)) {
      const float middle = static_cast<float>(size - 1) / 2;
      return saturated((middle + margin) - absolute(at - middle));
    };
    return place.is_reached ? along(place.column, width) * along(place.row, height) : 0;
  }
};

/// With OpenCV's other terms. The tilt is undone exactly; the tangential and thin-prism terms, which are
/// small, by iteration.
struct Projection {
  RadialProjection radial;
  float p1, p2, s1, s2, s3, s4;
  /// The inverse of the tilt's homography, whose other entries are 0 and, last, 1.
  float t00, t10, t11, t20, t21;
  int rounds;
  short source_width, source_height;

  CUPOST_PORTABLE Place source_of(const Pixel& pixel) const {
    const float u = radial.seen_x(pixel), v = radial.seen_y(pixel);
    const float w = t20 * u + t21 * v + 1;
    const float seen_x = t00 * u / w, seen_y = (t10 * u + t11 * v) / w;
    Place point{};
    CUPOST_ROLLED
    for (int round = 0; round < rounds; ++round) {
      const float x = point.column, y = point.row, square = x * x + y * y;
      point = radial.undistorted(
          pixel, seen_x - 2 * p1 * x * y - p2 * (square + 2 * x * x) - square * (s1 + s2 * square),
          seen_y - 2 * p2 * x * y - p1 * (square + 2 * y * y) - square * (s3 + s4 * square));
    }
    point.is_reached = point.is_reached && w > 0;
    return radial.in_frame(point);
  }
};

}  // namespace cupost::filters::lens
