// A picture from a file, in the terms of a chain.
#pragma once

#include "common/image/image_file.hpp"
#include "cuda/graph/frame_format.hpp"

namespace cupost {

static_assert(kLargestPictureSide <= kLargestSide, "a chain takes every picture that can be read");

inline PixelFormat pixel_format_of(const Image& image) {
  return image.bits == 16 ? PixelFormat::rgba16 : PixelFormat::rgba8;
}

}  // namespace cupost
