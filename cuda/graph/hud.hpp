// What of a frame the chain is to leave as the application drew it.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "cuda/graph/frame_format.hpp"
#include "cuda/graph/shared_table.hpp"

namespace cupost {

struct Hud {
  static constexpr size_t kMostRegions = 64;

  /// A byte for each of its pixels, which is 255 where the application's stay.
  struct Mask : SharedTable {
    Extent size;
    std::vector<uint8_t> levels;
  };

  /// The caller gives the scene too, which is the frame before its HUD was drawn. The chain runs on that.
  bool has_scene = false;
  /// Whether the application's blending mixes linear light, as it does in an sRGB format.
  bool blends_light = false;
  /// Left, top, width and height, in shares of the frame.
  std::vector<std::array<float, 4>> regions;
  std::shared_ptr<const Mask> mask;

  bool operator==(const Hud&) const = default;
};

}  // namespace cupost
