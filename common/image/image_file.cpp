#include "common/image/image_file.hpp"

#include <algorithm>

#include "common/files.hpp"
#include "common/image/jpeg.hpp"
#include "common/text.hpp"

namespace cupost {
namespace {

bool is_png_name(const std::string& path) { return lowered(path).ends_with(".png"); }

bool is_jpeg_name(const std::string& path) {
  return lowered(path).ends_with(".jpg") || lowered(path).ends_with(".jpeg");
}

bool is_anywhere_transparent(const Image& image) {
  const size_t pixel = image.pixel_bytes();
  for (size_t end = pixel; image.has_alpha && end <= image.bytes.size(); end += pixel) {
    if (image.bytes[end - 1] != 0xFF) return true;  // alpha, or its high byte
  }
  return false;
}

/// Whether a viewer would show other colours without it, when it takes the values as sRGB.
bool changes_colors(const PngChunk& chunk, const Image& image) {
  using Bytes = std::vector<uint8_t>;
  if (chunk.type == "cICP") return chunk.data != Bytes{1, 13, 0, 1};
  // A profile or an sRGB chunk takes precedence over the rest.
  if (!image.icc_profile.empty() || std::ranges::count(image.png_chunks, "sRGB", &PngChunk::type) > 0) {
    return false;
  }
  const Bytes srgb_gamma = {0, 0, 0xB1, 0x8F};
  return chunk.type == "cHRM" || (chunk.type == "gAMA" && chunk.data != srgb_gamma);
}

}  // namespace

Image read_image(const std::string& path) {
  const std::string file = read_file(path, kLargestImageFile);
  if (file.empty()) fail("{}: is empty", path);
  if (file.starts_with("\xFF\xD8")) return decode_jpeg(file, path);
  if (file.starts_with("\x89P")) return decode_png(file, path);
  fail("{}: is neither a PNG nor a JPEG file", path);
}

void require_image_extension(const std::string& path) {
  if (!is_png_name(path) && !is_jpeg_name(path)) fail("{}: the name must end in .png, .jpg or .jpeg", path);
}

std::string encode_image(const Image& image, const std::string& path) {
  require_image_extension(path);
  return is_png_name(path) ? encode_png(image, path) : encode_jpeg(image, path);
}

std::vector<std::string> losses(const Image& image, const std::string& path) {
  std::vector<std::string> lost = image.left_out;
  if (is_png_name(path)) return lost;
  if (is_anywhere_transparent(image)) lost.emplace_back("the transparency");
  if (!fits_in_jpeg(image.exif)) lost.emplace_back("the Exif data, which is too long for a JPEG");
  for (const PngChunk& chunk : image.png_chunks) {
    if (changes_colors(chunk, image)) lost.push_back(formatted("the colour information in {}", chunk.type));
  }
  return lost;
}

}  // namespace cupost
