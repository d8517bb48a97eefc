// What a rule's `depth` or `labels` makes of an image of some format. Thread safe.
#pragma once

#include "layer/config/config.hpp"
#include "layer/vulkan/texel_reader.hpp"

namespace cupost::offscreen {

/// As the image holds it, and so as its read-backs get it.
Plane stored_plane(const PlaneRule& rule, size_t kind, PixelFormat pixels);

/// As it goes through the picture's chain: depth in floats, and in metres where they are known; labels in
/// integers of 32 bits.
struct ConvertedPlane {
  ConvertedPlane(const PlaneRule& rule, size_t kind, PixelFormat pixels);

  Plane plane;
  TexelReader::Conversion conversion;
};

}  // namespace cupost::offscreen
