#pragma once

#include "cuda/filters/authoring.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/lens/radial_model.hpp"
#endif

namespace cupost::filters::lens {

constexpr int kSteps = 4096;

struct Camera {
  Table<float> stretch;  ///< undistorted over distorted radius, by distorted radius
  float steps_per_radius;
  float inverse_fx, inverse_fy;
  float source_fx, source_fy;
  float cx, cy;
  float p1, p2;
  float margin;  ///< how far past the picture's edge a sample has faded to black
};

/// Finds, for each pixel of the distorted picture, the ray that the lens bends onto it. The radial part of
/// the model is inverted ahead of time, into a table; the small tangential part by iteration.
template <bool Tangential>
struct Distort : GatherStage {
  static constexpr bool is_brief = !Tangential;
  static constexpr int kRounds = Tangential ? 12 : 1;
  using Params = Camera;

  template <class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& pixel) {
    const float seen_x = (static_cast<float>(pixel.x) - params.cx) * params.inverse_fx;
    const float seen_y = (static_cast<float>(pixel.y) - params.cy) * params.inverse_fy;
    float x = 0, y = 0, place = 0;
    CUPOST_ROLLED
    for (int round = 0; round < kRounds; ++round) {
      const float square = x * x + y * y;
      const float radial_x =
          Tangential ? seen_x - 2 * params.p1 * x * y - params.p2 * (square + 2 * x * x) : seen_x;
      const float radial_y =
          Tangential ? seen_y - 2 * params.p2 * x * y - params.p1 * (square + 2 * y * y) : seen_y;
      place =
          lesser(root(radial_x * radial_x + radial_y * radial_y) * params.steps_per_radius, float{kSteps});
      const Cell step(place);
      const float* const table = pixel[params.stretch];
      const float stretch = mix(table[step.index], table[step.index + 1], step.share);
      x = radial_x * stretch;
      y = radial_y * stretch;
    }
    const float column = x * params.source_fx + params.cx;
    const float row = y * params.source_fy + params.cy;
    const float share = coverage(params, column, pixel.width) * coverage(params, row, pixel.height);
    return bilinear(source, column, row) * (place == kSteps ? 0 : share);
  }

  /// The share of a bilinear sample that falls on the picture.
  static CUPOST_PORTABLE float coverage(const Params& params, float place, int size) {
    const float middle = static_cast<float>(size - 1) / 2;
    return saturated((middle + params.margin) - absolute(place - middle));
  }
};

using Stages = StageList<Distort<false>, Distort<true>>;

#ifdef CUPOST_DECLARE_FILTERS
inline std::shared_ptr<const Asset> load(const Filter& filter) {
  for (const char* name : {"k5", "k6", "p1", "p2"}) {
    if (filter.text("model") == "fisheye" && filter.precise(name) != 0) {
      fail("the fisheye model has k1 to k4 only, and no {}", name);
    }
  }
  return nullptr;
}

inline void plan(const Filter& filter, GraphBuilder& builder) {
  const RadialModel model(filter);
  const bool is_tangential = filter.number("p1") != 0 || filter.number("p2") != 0;
  const float zoom = filter.number("zoom");
  if (model.is_neutral() && !is_tangential && zoom == 1) return;

  const auto width = static_cast<float>(builder.format().width);
  const auto height = static_cast<float>(builder.format().height);
  const float fx = filter.number("fx") > 0 ? filter.number("fx") : width / 2;
  const float fy = filter.number("fy") > 0 ? filter.number("fy") : fx;
  const float cx = filter.number("cx") != -1 ? filter.number("cx") : (width - 1) / 2;
  const float cy = filter.number("cy") != -1 ? filter.number("cy") : (height - 1) / 2;

  // The margin is for the tangential part, which moves points past the corner.
  const double corner = std::hypot((std::abs(cx - width / 2) + width / 2 + 1) / fx,
                                   (std::abs(cy - height / 2) + height / 2 + 1) / fy);
  const RadialInverse inverse(model);
  const double step = std::clamp(inverse.reach(), 1e-9, 1.5 * corner) / kSteps;
  std::vector<float> stretch{1};
  for (int i = 1; i <= kSteps + 1; ++i) {
    stretch.push_back(static_cast<float>(std::tan(inverse.angle_of(i * step)) / (i * step)));
  }
  const Camera camera{builder.constant(stretch),
                      static_cast<float>(1 / step),
                      1 / fx,
                      1 / fy,
                      fx / zoom,
                      fy / zoom,
                      cx,
                      cy,
                      filter.number("p1"),
                      filter.number("p2"),
                      filter.text("border") == "clamp" ? 1e30F : 1};
  if (is_tangential) return builder.add<Distort<true>>(camera);
  builder.add<Distort<false>>(camera);
}

inline FilterType declare() {
  const auto coefficient = [](const char* name, const char* help) {
    return Parameter::number(name, 0, -1e4, 1e4, help);
  };
  return {
      .name = "lens",
      .summary = "Adds the distortion of a calibrated camera, pinhole or fisheye.",
      .details =
          "Takes the frame for the picture of an ideal pinhole camera with the matrix `fx`, `fy`, `cx`, "
          "`cy`, and moves each point to where OpenCV's `projectPoints` or `fisheye::projectPoints` puts "
          "it, so that `undistort` with the same numbers undoes it. Pixel centres lie at whole numbers, "
          "and stored values are interpolated bilinearly. OpenCV lists a pinhole's coefficients as "
          "`k1 k2 p1 p2 k3 k4 k5 k6`. A barrel lens sees more than the frame holds: to fill the corners, "
          "render with the focal lengths `fx / zoom` and `fy / zoom`, and set `zoom`. Pixels that no ray "
          "reaches, past where the model folds back, are black. A calibration with `k4` to `k6` often has a "
          "pole in the picture, which a zero beside it nearly cancels. The picture goes on past that thin "
          "ring, and is interpolated across it.",
      .parameters = {Parameter::choice("model", {"pinhole", "fisheye"}, "OpenCV's camera model."),
                     Parameter::number("fx", 0, 0, 1e6, "The focal length in pixels; 0 is half the width."),
                     Parameter::number("fy", 0, 0, 1e6, "The same, downwards; 0 is fx."),
                     Parameter::number("cx", -1, -1e5, 1e5,
                                       "The principal point's column; -1 is the middle."),
                     Parameter::number("cy", -1, -1e5, 1e5, "Its row; -1 is the middle."),
                     coefficient("k1", "Radial; below 0 is a barrel."), coefficient("k2", "Radial."),
                     coefficient("k3", "Radial."), coefficient("k4", "Radial; a pinhole's divides."),
                     coefficient("k5", "Radial, dividing; pinhole only."),
                     coefficient("k6", "Radial, dividing; pinhole only."),
                     Parameter::number("p1", 0, -1, 1, "Tangential; pinhole only."),
                     Parameter::number("p2", 0, -1, 1, "Tangential; pinhole only."),
                     Parameter::number("zoom", 1, 0.1, 10, "The camera's focal length over the frame's."),
                     Parameter::choice("border", {"black", "clamp"}, "What lies outside the frame.")},
      .plan = plan,
      .load = load};
}
#endif

}  // namespace cupost::filters::lens
