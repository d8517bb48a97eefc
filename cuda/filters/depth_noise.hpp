#pragma once

#include "cuda/filters/authoring.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/texel/planes.hpp"
#endif

namespace cupost::filters::depth_noise {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline std::shared_ptr<const Asset> load(const Filter& filter) {
  if (filter.precise("min_range") >= filter.precise("max_range"))
    fail("min_range must be less than max_range");
  return nullptr;
}

inline void plan(const Filter& filter, GraphBuilder& builder) {
  const std::optional<Plane>& depth = builder.planes()[kDepth];
  if (!depth && builder.graph().options.alone) return;
  if (!depth) return builder.skip(R"(there is no depth; give the rule a "depth")");
  if (!depth->metres) return builder.skip(R"(it needs metres; give the rule's "depth" its "near" and "far")");
  if (!depth->channel && layout_of(depth->pixels).channels > 1)
    return builder.skip(R"(it needs one channel; give the rule's "depth" a "channel")");

  const float fx =
      filter.number("fx") > 0 ? filter.number("fx") : static_cast<float>(builder.format().width) / 2;
  const std::string& projector = filter.text("projector");
  const texel::DepthNoise kernel{.encoding = *depth->metres,
                                 .channel = depth->channel.value_or(0),
                                 .triangle = fx * filter.number("baseline"),
                                 .deviation = filter.number("noise"),
                                 .steps = filter.number("subpixels"),
                                 .edge = filter.number("edge"),
                                 .nearest = filter.number("min_range"),
                                 .farthest = filter.number("max_range"),
                                 .projector = int(projector == "right") - int(projector == "left"),
                                 .key = random::key_of(filter)};
  builder.change_planes(std::bind_front(texel::plane_step<texel::DepthNoise>, kernel), kDepth);
}

inline FilterType declare() {
  return {
      .name = "depth_noise",
      .summary = "The errors and holes of a stereo or structured-light depth camera.",
      .details =
          "Changes a [camera's depth](cameras.md#depth-and-labels) and nothing else. A distance `z` is seen "
          "as the disparity `d = fx * baseline / z`, which gets normal noise and is rounded to `1 / "
          "subpixels`. So the error is `z^2 * noise / (fx * baseline)`, and the steps between values grow "
          "alike: the model that Kourosh Khoshelham and Sander Oude Elberink measured on the Kinect. A "
          "pixel gets the fill value if it is out of range, if its disparity differs from one of its four "
          "neighbours' by more than `edge`, or if it lies in the projector's shadow, as Tanwi Mallick, "
          "Partha Pratim Das and Arun Kumar Majumdar describe it: a pixel `n` columns towards the projector "
          "has a disparity that is `n` or more larger. Shadows are at most 512 pixels wide.",
      .parameters =
          {Parameter::number("fx", 0, 0, 1e6, "The focal length in pixels; 0 is half the width."),
           Parameter::number("baseline", 0.075, 1e-4, 100, "In metres."),
           Parameter::number("noise", 0.08, 0, 100, "The disparity's standard deviation, in pixels."),
           Parameter::integer("subpixels", 8, 0, 1024, "Disparity steps in a pixel; 0 does not round."),
           Parameter::number("edge", 1, 0, 1e4, "The jump in disparity that makes a hole; 0 makes none."),
           Parameter::choice("projector", {"right", "left", "none"}, "Where it is, seen from the camera."),
           Parameter::number("min_range", 0.2, 1e-3, 1e6, "The least distance that is measured."),
           Parameter::number("max_range", 10, 1e-3, 1e6, "The greatest."), random::seed_parameter()},
      .needs_depth = true,
      .plan = plan,
      .load = load};
}
#endif

}  // namespace cupost::filters::depth_noise
