#include "cuda/filters/lut/lut_picture.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "cuda/base/text.hpp"
#include "cuda/image/image_file.hpp"

namespace cupost {
namespace {

/// The side of the cube that a picture of this size holds.
int cube_size(uint64_t width, uint64_t height, const std::string& path) {
  const auto size = static_cast<uint64_t>(std::llround(std::cbrt(static_cast<double>(width * height))));
  const bool has_layout = width == height || width == size || height == size;
  if (size < 2 || size * size * size != width * height || !has_layout) {
    fail(
        "{}: a {}x{} picture is no table: a HALD is a square such as 512x512, and a strip is N*N by N, such "
        "as 1024x32",
        path, width, height);
  }
  if (size > kLargestCube) {
    fail("{}: holds a table of size {}, more than the limit of {}", path, size, kLargestCube);
  }
  return static_cast<int>(size);
}

uint32_t big_endian(std::string_view bytes) {
  uint32_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

/// A picture read as a cube: as a HALD, whose pixels are the entries in order, or as a grid of blue slices.
struct Layout {
  const Image& image;
  int size;
  bool is_hald;

  Rgb at(int red, int green, int blue) const {
    if (is_hald) return pixel(red + size * (green + size * blue));
    const int width = static_cast<int>(image.width);
    const int across = width / size;
    return pixel((blue / across * size + green) * width + blue % across * size + red);
  }

  Rgb pixel(size_t index) const {
    const uint8_t* const bytes = &image.bytes[index * bytes_per_pixel(image.pixels)];
    if (image.pixels == PixelFormat::rgba8) {
      return Rgb{float(bytes[0]), float(bytes[1]), float(bytes[2])} * (1.0F / 255);
    }
    std::array<uint16_t, 3> levels{};
    std::memcpy(levels.data(), bytes, sizeof levels);
    return Rgb{float(levels[0]), float(levels[1]), float(levels[2])} * (1.0F / 65535);
  }

  /// The wrong layout shuffles green and blue, which makes neighbours along them differ widely.
  double roughness() const {
    double sum = 0;
    for (int blue = 1; blue < size; ++blue) {
      for (int green = 1; green < size; ++green) {
        const int red = (green + blue) % size;
        const Rgb down = at(red, green, blue) - at(red, green - 1, blue);
        const Rgb back = at(red, green, blue) - at(red, green, blue - 1);
        sum += dot(down, down) + dot(back, back);
      }
    }
    return sum;
  }
};

}  // namespace

size_t count_picture_entries(const std::string& path, std::string_view start) {
  if (start.size() < 24 || start.substr(12, 4) != "IHDR") return 0;
  const size_t size = cube_size(big_endian(start.substr(16, 4)), big_endian(start.substr(20, 4)), path);
  return size * size * size;
}

Lut read_lut_picture(const std::string& path, std::string_view start) {
  count_picture_entries(path, start);  // refuses a wrong size before the picture is decoded
  const Image image = read_png(path);
  const int size = cube_size(image.width, image.height, path);
  const Layout hald{image, size, true};
  const Layout slices{image, size, false};
  const Layout& layout =
      image.width == image.height && hald.roughness() <= slices.roughness() ? hald : slices;

  Lut lut;
  lut.cube.size = size;
  lut.cube.entries.reserve(size_t{image.width} * image.height);
  for (int blue = 0; blue < size; ++blue) {
    for (int green = 0; green < size; ++green) {
      for (int red = 0; red < size; ++red) lut.cube.entries.push_back({layout.at(red, green, blue), 0});
    }
  }
  return lut;
}

}  // namespace cupost
