#pragma once

#include "cuda/filters/authoring.hpp"
#include "cuda/filters/lens/projection.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/lens/camera.hpp"
#include "cuda/filters/texel/planes.hpp"
#endif

namespace cupost::filters::lens {

/// For radial terms alone, at the frame's own size.
struct Distort : GatherStage {
  static constexpr bool is_brief = true;
  static constexpr bool is_batched = true;
  using Params = RadialProjection;

  template <class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& pixel) {
    const Place place = params.source_of(pixel);
    return bilinear(source, place.column, place.row) * params.coverage(place, pixel.width, pixel.height);
  }
};

struct Warp : ResampleStage {
  static constexpr bool is_batched = true;
  using Params = Projection;

  template <class Source>
  struct Clamped {
    const Source& source;
    int width, height;

    CUPOST_PORTABLE Rgb pixel(int x, int y) const {
      return source.texel(clamped(x, 0, width - 1), clamped(y, 0, height - 1)).color;
    }
  };

  template <class Source>
  static CUPOST_PORTABLE Texel apply(const Params& params, const Source& source, const Pixel& pixel) {
    const int width = params.source_width, height = params.source_height;
    const Place place = params.source_of(pixel);
    const Rgb color = bilinear(Clamped<Source>{source, width, height}, place.column, place.row);
    return {color * params.radial.coverage(place, width, height),
            source.texel(pixel.x * width / pixel.width, pixel.y * height / pixel.height).alpha};
  }
};

using Stages = StageList<Distort, Warp>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  const Extent frame = builder.format().size();
  const Camera camera(filter, frame);
  if (camera.is_neutral()) return;
  const Projection projection = camera.projection(builder.constant(camera.stretch()));
  if (camera.is_radial() && camera.size() == frame) {
    builder.add<Distort>(projection.radial);
  } else {
    builder.add<Warp>(projection, camera.size());
  }
  texel::move_planes(builder, projection);
}

inline FilterType declare() {
  const auto coefficient = [](const char* name, const char* help) {
    return Parameter::number(name, 0, -1e4, 1e4, help);
  };
  const auto small = [](const char* name, const char* help) {
    return Parameter::number(name, 0, -1, 1, help);
  };
  return {
      .name = "lens",
      .summary = "Adds the distortion of a calibrated camera, pinhole or fisheye.",
      .details =
          "Takes the frame for the picture of an ideal pinhole camera with the matrix `fx`, `fy`, `cx`, "
          "`cy`, and moves each point to where OpenCV's `projectPoints` or `fisheye::projectPoints` puts "
          "it, so that `undistort` with the same numbers undoes it. Pixel centres lie at whole numbers, "
          "and stored values are interpolated bilinearly. OpenCV lists a pinhole's coefficients as "
          "`k1 k2 p1 p2 k3 k4 k5 k6 s1 s2 s3 s4 tau_x tau_y`. "
          "A [calibration file](cameras.md#calibration-files) gives all of these, and a parameter that is "
          "set takes the place of the file's.\n\n"
          "A barrel lens sees more than the frame holds. To fill the corners, set `zoom` to `auto`, and "
          "render with what `cupost intrinsics` prints: the focal lengths over `zoom`, scaled to the frame. "
          "Pixels that no ray reaches, past where the model folds back, are black. A calibration with `k4` "
          "to `k6` often has a pole in the picture, which a zero beside it nearly cancels. The picture goes "
          "on past that thin ring, and is interpolated across it.",
      .parameters =
          {Parameter::file("file", "An OpenCV, ROS or Kalibr calibration, in YAML.").optional(),
           Parameter::text("camera", "Which of the file's cameras, such as cam0.").optional(),
           Parameter::choice("model", {"pinhole", "fisheye"}, "OpenCV's camera model."),
           Parameter::number("fx", 0, 0, 1e6, "The focal length in pixels; 0 is half the width."),
           Parameter::number("fy", 0, 0, 1e6, "The same, downwards; 0 is fx."),
           Parameter::number("cx", -1, -1e5, 1e5, "The principal point's column; -1 is the middle."),
           Parameter::number("cy", -1, -1e5, 1e5, "Its row; -1 is the middle."),
           coefficient("k1", "Radial; below 0 is a barrel."),
           coefficient("k2", "Radial."),
           coefficient("k3", "Radial."),
           coefficient("k4", "Radial; a pinhole's divides."),
           coefficient("k5", "Radial, dividing; pinhole only."),
           coefficient("k6", "Radial, dividing; pinhole only."),
           small("p1", "Tangential; pinhole only."),
           small("p2", "Tangential; pinhole only."),
           small("s1", "Thin prism, across; pinhole only."),
           small("s2", "Thin prism, across; pinhole only."),
           small("s3", "Thin prism, downwards; pinhole only."),
           small("s4", "Thin prism, downwards; pinhole only."),
           small("tau_x", "The sensor's tilt about x, in radians; pinhole only."),
           small("tau_y", "The sensor's tilt about y, in radians; pinhole only."),
           Parameter::number(
               "zoom", 1, 0.1, kMostZoom,
               "The camera's focal length over the frame's; auto is the least that fills the picture.")
               .or_word("auto"),
           Parameter::boolean(
               "centered", false,
               "The frame has square pixels and its axis in the middle, as from a field of view."),
           Parameter::integer("width", 0, 0, kLargestSide,
                              "Of the result; 0 follows the height or the frame."),
           Parameter::integer("height", 0, 0, kLargestSide,
                              "Of the result; 0 follows the width or the frame."),
           Parameter::choice("border", {"black", "clamp"}, "What lies outside the frame.")},
      .plan = plan,
      .load = load};
}
#endif

}  // namespace cupost::filters::lens
