// What a filter's plan calls to have depth and labels follow the picture. Each comes after the filter's
// stages.
#pragma once

#include "cuda/filters/texel/launches.hpp"
#include "cuda/graph/graph_builder.hpp"

namespace cupost::texel {

/// The bits of each channel of a texel that shows nothing.
Word fill_bits(const Plane& plane);

/// For a kernel with `planes`, `width` and `height`, which this fills in.
template <class Kernel>
KernelStep plane_step(Kernel kernel, const GraphBuilder& builder, const GraphBuilder::PlaneChange& change) {
  kernel.width = static_cast<int>(builder.format().width);
  kernel.height = static_cast<int>(builder.format().height);
  std::vector<Slot> slots;
  for (size_t kind = 0; kind < change.from.size(); ++kind) {
    if (!change.from[kind]) continue;
    const Plane& plane = change.from[kind]->plane;
    kernel.planes[kind] = {.layout = layout_of(plane.pixels), .fill = fill_bits(plane)};
    const size_t at = offsetof(Kernel, planes) + kind * sizeof(PlanePair);
    slots.push_back({Slot::Kind::image, at + offsetof(PlanePair, from), change.from[kind]->image});
    slots.push_back({Slot::Kind::image, at + offsetof(PlanePair, to), change.to[kind]->image});
  }
  KernelStep step = step_for(kernel, "planes");
  step.slots.insert(step.slots.end(), slots.begin(), slots.end());
  return step;
}

void move_planes(GraphBuilder& builder, filters::pick::Axis across, filters::pick::Axis down);
void move_planes(GraphBuilder& builder, const filters::lens::Projection& projection);

/// Row y of the picture is exposed for `length` frames, up to `first_delay + y * delay_per_row` frames ago.
/// With a delay, the planes come from the frame that has the largest share in that.
void add_exposure(GraphBuilder& builder, float first_delay, float delay_per_row, float length);

/// For a filter that reads depth. Without any, it has told the user why the filter is skipped.
std::optional<DepthView> depth_for(GraphBuilder& builder);
/// In pixels, for a vertical field of view of 60 degrees. No image tells the real one.
inline float usual_focal_length(int height) { return 0.866F * static_cast<float>(height); }

// For the StageLibrary.
void keep_hud(GraphBuilder& builder);
void fit_planes(GraphBuilder& builder);
void add_unpack(GraphBuilder& builder, PixelFormat from);
void add_pack(GraphBuilder& builder, PixelFormat to);

}  // namespace cupost::texel
