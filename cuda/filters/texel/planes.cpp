#include "cuda/filters/texel/planes.hpp"

#include <cmath>

namespace cupost::texel {
namespace {

using PlaneChange = GraphBuilder::PlaneChange;

template <class Kernel>
void add_conversion(GraphBuilder& builder, PixelFormat pixels) {
  const auto [width, height] = builder.format().size();
  builder.add_kernel(
      step_for(Kernel{.width = int(width), .height = int(height), .array = array_like(pixels)}));
}

/// Pictures of this format, one below the other.
Slot add_history(GraphBuilder& builder, size_t at, const char* purpose, int frames, PixelFormat pixels) {
  const auto [width, height] = builder.format().size();
  return {Slot::Kind::image, at,
          builder.history(formatted("{} of {} frames", purpose, frames), {width, height * frames}, pixels)};
}

}  // namespace

Word fill_bits(const Plane& plane) {
  // A float would not hold every label.
  if (is_integer(plane.pixels)) return static_cast<Word>(std::llround(plane.fill));
  return encoded(static_cast<float>(plane.fill), layout_of(plane.pixels).channel);
}

void move_planes(GraphBuilder& builder, filters::pick::Axis across, filters::pick::Axis down) {
  builder.change_planes([across, down](GraphBuilder& later, const PlaneChange& change) {
    return plane_step(MovePlanes<Axes>{.map = {across, down}}, later, change);
  });
}

void move_planes(GraphBuilder& builder, const filters::lens::Projection& projection) {
  builder.change_planes([projection](GraphBuilder& later, const PlaneChange& change) {
    return plane_step(MovePlanes<Lens>{.map = {projection}}, later, change);
  });
}

void fit_planes(GraphBuilder& builder) {
  builder.change_planes([](GraphBuilder& later, const PlaneChange& change) {
    const auto axis = [](uint32_t from, uint32_t to) { return filters::pick::nearest(int(from), int(to)); };
    const Extent from = change.from_size, to = later.format().size();
    return plane_step(MovePlanes<Axes>{.map = {axis(from.width, to.width), axis(from.height, to.height)}},
                      later, change);
  });
}

void add_exposure(GraphBuilder& builder, float first_delay, float delay_per_row, float length) {
  const auto [width, height] = builder.format().size();
  const float delay = std::max(first_delay, first_delay + delay_per_row * static_cast<float>(height - 1));
  const int frames = static_cast<int>(std::ceil(delay + length - 1e-4F)) - 1;
  if (frames <= 0) return;
  KernelStep step = step_for(Exposure{.width = int(width),
                                      .height = int(height),
                                      .frames = frames,
                                      .first_delay = first_delay,
                                      .delay_per_row = delay_per_row,
                                      .length = length});
  step.slots.push_back(
      add_history(builder, offsetof(Exposure, history), "colour", frames,
                  is_8_bit(builder.format().pixels) ? PixelFormat::rgba16f : PixelFormat::rgba32f));
  builder.add_kernel(std::move(step));
  if (delay == 0) return;

  const DelayPlanes kernel{.frames = frames, .first_delay = first_delay, .delay_per_row = delay_per_row};
  builder.change_planes([kernel](GraphBuilder& later, const PlaneChange& change) {
    KernelStep delaying = plane_step(kernel, later, change);
    for (size_t kind = 0; kind < change.from.size(); ++kind) {
      if (!change.from[kind]) continue;
      delaying.slots.push_back(add_history(later, offsetof(DelayPlanes, histories) + kind * sizeof(ImageView),
                                           kPlaneNames.at(kind), kernel.frames,
                                           change.from[kind]->plane.pixels));
    }
    return delaying;
  });
}

std::optional<DepthView> depth_for(GraphBuilder& builder) {
  const std::optional<Plane>& depth = builder.planes()[kDepth];
  if (!builder.graph().has_picture()) return std::nullopt;
  if (!depth || depth->pixels != PixelFormat::r32f) {
    builder.skip(depth ? R"(it needs one channel; give "depth" a "channel")" : "there is no depth");
    return std::nullopt;
  }
  const DepthView::Kind z_buffer = depth->is_reversed ? DepthView::reversed_z_buffer : DepthView::z_buffer;
  return DepthView{{},
                   int(builder.format().width),
                   int(builder.format().height),
                   depth->metres ? DepthView::metres : z_buffer};
}

void add_unpack(GraphBuilder& builder, PixelFormat from) { add_conversion<Unpack>(builder, from); }
void add_pack(GraphBuilder& builder, PixelFormat to) { add_conversion<Pack>(builder, to); }

}  // namespace cupost::texel
