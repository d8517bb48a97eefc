// Depth and labels: the images that go through a chain beside the picture. Filters that move pixels move them
// by whole texels, and all others leave them alone.
#pragma once

#include <array>
#include <optional>

#include "cuda/device/depth.hpp"
#include "cuda/graph/frame_format.hpp"

namespace cupost {

/// Places in a PerPlane.
constexpr size_t kDepth = 0, kLabels = 1;
constexpr std::array kPlaneNames{"depth", "labels"};

template <class Item>
using PerPlane = std::array<Item, kPlaneNames.size()>;

struct Plane {
  PixelFormat pixels;
  /// The channel that counts, if the format has several and one was named.
  std::optional<int> channel;
  /// The stored value, in each channel, of a texel that shows nothing.
  double fill = 0;
  /// Of depth whose distances are known.
  std::optional<DepthEncoding> metres;
  bool is_reversed = false;  ///< of a z-buffer's own values: near is 1

  /// What a plane of this format is, where nothing more is said.
  static Plane usual(PixelFormat pixels) {
    return {.pixels = pixels, .fill = is_z_buffer(pixels) ? 1.0 : 0.0};
  }

  bool operator==(const Plane&) const = default;
};

/// A plane at one place in a graph.
struct PlaneImage {
  Plane plane;
  size_t image;  ///< its place in Graph::images
};

using Planes = PerPlane<std::optional<PlaneImage>>;

}  // namespace cupost
