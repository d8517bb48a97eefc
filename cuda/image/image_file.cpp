#include "cuda/image/image_file.hpp"

#include "cuda/base/files.hpp"
#include "cuda/base/text.hpp"
#include "cuda/image/jpeg.hpp"

namespace cupost {
namespace {

bool is_png_name(const std::string& path) { return lowered(path).ends_with(".png"); }

bool is_jpeg_name(const std::string& path) {
  return lowered(path).ends_with(".jpg") || lowered(path).ends_with(".jpeg");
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

void write_image(const std::string& path, const Image& image) {
  require_image_extension(path);
  if (is_png_name(path)) {
    write_png(path, image);
  } else {
    write_file_atomically(path, encode_jpeg(image, path));
  }
}

}  // namespace cupost
