// How a pixel lies in memory. It compiles with NVRTC too, hence no standard headers.
#pragma once

namespace cupost {

/// Normalised, unless the name ends in `f` for floats or `ui` for unsigned integers. The 10-bit names give
/// the channels from the lowest bits up.
enum class PixelFormat : int {
  rgba8,
  bgra8,
  rgb10a2,
  bgr10a2,
  rgba16,
  rgba16f,
  rgba32f,
  // These can be declared, but have no codec.
  r8,
  r16,
  r16f,
  r32f,
  r32ui,
  rg8,
  rg16,
  rg16f,
  rg32f,
  rg32ui,
  rgba32ui,
};

constexpr unsigned kLargestSide = 16384;

/// Whether the built-in stages can read and write it as a picture.
constexpr bool has_codec(PixelFormat format) { return format <= PixelFormat::rgba32f; }

constexpr bool is_8_bit(PixelFormat format) {
  return format == PixelFormat::rgba8 || format == PixelFormat::bgra8;
}

constexpr decltype(sizeof(int)) bytes_per_pixel(PixelFormat format) {
  using enum PixelFormat;
  if (format == r8) return 1;
  if (format == r16 || format == r16f || format == rg8) return 2;
  if (format == rgba16 || format == rgba16f || format == rg32f || format == rg32ui) return 8;
  return format == rgba32f || format == rgba32ui ? 16 : 4;
}

}  // namespace cupost
