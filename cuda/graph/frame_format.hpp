// The kind of picture that a chain runs on.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cuda/device/arguments.hpp"

namespace cupost {

enum class ColorSpace {
  srgb,   ///< display-encoded, BT.709 primaries
  hdr10,  ///< SMPTE ST 2084 (PQ), BT.2020 primaries
  scrgb,  ///< linear, BT.709 primaries, 1.0 is 80 nits; values may be negative
};

struct Extent {
  uint32_t width = 0;
  uint32_t height = 0;

  bool operator==(const Extent&) const = default;
};

/// Rows, tables and images start at multiples of 512, which suits 16-byte accesses, NPP and pitched textures.
constexpr size_t aligned_size(size_t bytes) { return (bytes + 511) / 512 * 512; }

struct FrameFormat {
  uint32_t width = 0;
  uint32_t height = 0;
  PixelFormat pixels = PixelFormat::rgba8;
  ColorSpace color_space = ColorSpace::srgb;

  bool operator==(const FrameFormat&) const = default;

  Extent size() const { return {width, height}; }
  FrameFormat with_size(Extent other) const { return {other.width, other.height, pixels, color_space}; }

  bool is_hdr() const { return color_space != ColorSpace::srgb; }

  /// The brightness of 1.0 in linear light. HDR10 takes the reference white of ITU-R BT.2408.
  float white_nits() const { return color_space == ColorSpace::hdr10 ? 203.0F : 80.0F; }

  /// The luminance weights of the primaries.
  Rgb luma() const {
    return color_space == ColorSpace::hdr10 ? Rgb{0.2627F, 0.6780F, 0.0593F} : Rgb{0.2126F, 0.7152F, 0.0722F};
  }

  /// The bytes from row to row in the project's own buffers.
  uint32_t pitch() const { return static_cast<uint32_t>(aligned_size(width * bytes_per_pixel(pixels))); }
  size_t byte_size() const { return size_t{pitch()} * height; }
};

}  // namespace cupost
