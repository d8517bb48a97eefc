// Pictures in PNG and JPEG files. Stored values are never converted between colour spaces. Thread safe.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cuda/model/frame_format.hpp"

namespace cupost {

struct Image {
  uint32_t width = 0;
  uint32_t height = 0;
  /// rgba8, or rgba16 in the host's byte order.
  PixelFormat pixels = PixelFormat::rgba8;
  /// If not, alpha is read as opaque and is left out when writing.
  bool has_alpha = true;
  /// Rows from the top, without padding.
  std::vector<uint8_t> bytes;
  /// Carried from input to output, so that a photograph keeps its colours and its orientation.
  std::vector<uint8_t> icc_profile;
  std::vector<uint8_t> exif;

  size_t row_bytes() const { return width * bytes_per_pixel(pixels); }
  uint8_t* row(uint32_t y) { return bytes.data() + y * row_bytes(); }
  const uint8_t* row(uint32_t y) const { return bytes.data() + y * row_bytes(); }
};

/// Room for the largest picture at 16 bits, uncompressed.
constexpr size_t kLargestImageFile = size_t{2560} << 20;

// Everything below throws an Error that names the file and the cause, and writes atomically.

/// Any kind of PNG: grey, palette, colour, with transparency, interlaced. 16 bits give rgba16, fewer rgba8.
Image read_png(const std::string& path);
/// The same for bytes in memory, which messages call `name`.
Image decode_png(std::string_view file, const std::string& name);
void write_png(const std::string& path, const Image& image);

// The rest needs libjpeg, which the layer does without: it is in the dependency `all_image_files`.

/// PNG or JPEG, told apart by content.
Image read_image(const std::string& path);
/// PNG or JPEG, by the path's extension.
void write_image(const std::string& path, const Image& image);
/// Throws unless write_image knows the path's extension.
void require_image_extension(const std::string& path);

}  // namespace cupost
