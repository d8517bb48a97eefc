// Pictures in PNG and JPEG files. Stored values are never converted between colour spaces. Thread safe.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/pixel_format.hpp"

namespace cupost {

struct PngChunk {
  std::string type;
  std::vector<uint8_t> data;
};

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
  /// A PNG's chunks on colour, resolution and text, which another PNG takes over unchanged.
  std::vector<PngChunk> png_chunks;
  /// What the file held beyond all this, in words.
  std::vector<std::string> left_out;

  size_t row_bytes() const { return width * bytes_per_pixel(pixels); }
  uint8_t* row(uint32_t y) { return bytes.data() + y * row_bytes(); }
  const uint8_t* row(uint32_t y) const { return bytes.data() + y * row_bytes(); }
};

/// Room for the largest picture at 16 bits, uncompressed.
constexpr size_t kLargestImageFile = size_t{2560} << 20;

// Everything below throws an Error that names the file and the cause.

/// Any kind of PNG: grey, palette, colour, with transparency, interlaced. 16 bits give rgba16, fewer rgba8.
Image read_png(const std::string& path);
/// The same for bytes in memory, which messages call `name`.
Image decode_png(std::string_view file, const std::string& name);
std::string encode_png(const Image& image, const std::string& name);
/// Atomically. It waits for a pipe's reader to take the bytes.
void write_png(const std::string& path, const Image& image);

// The rest needs libjpeg, which the layer does without: it is in the dependency `all_image_files`.

/// PNG or JPEG, told apart by content.
Image read_image(const std::string& path);
/// PNG or JPEG, by the path's extension.
std::string encode_image(const Image& image, const std::string& path);
/// What of the picture's own file that encoding lacks, in words.
std::vector<std::string> losses(const Image& image, const std::string& path);
/// Throws unless encode_image knows the path's extension.
void require_image_extension(const std::string& path);

}  // namespace cupost
