#include "cuda/filters/lut/lut_picture.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "common/image/image_file.hpp"
#include "common/text.hpp"
#include "cuda/graph/frame_format.hpp"

namespace cupost {
namespace {

/// The side of the cubes that a picture of this size holds.
int cube_size(uint64_t width, uint64_t height, const std::string& path) {
  const auto size = static_cast<uint64_t>(std::llround(std::cbrt(static_cast<double>(width * height))));
  const bool has_layout = width == height || width == size || height == size;
  if (size < 2 || size * size * size != width * height || !has_layout) {
    const auto side = static_cast<uint64_t>(std::llround(std::sqrt(static_cast<double>(width))));
    const bool is_atlas = side >= 2 && side * side == width && height != 0 && height % side == 0;
    if (is_atlas && (height / side > kMostTables ||
                     width * height > uint64_t{kLargestCube} * kLargestCube * kLargestCube))
      fail("{}: an atlas of {} tables of size {} is more than the limit", path, height / side, side);
    if (is_atlas) return static_cast<int>(side);
    fail(
        "{}: a {}x{} picture is no table: a HALD is a square such as 512x512, and a strip is N*N by N, such "
        "as 1024x32; an atlas has several strips, one below the other",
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
  bool green_runs_up = false;
  bool rows_run_up = false;  ///< the rows of slices
  int first_row = 0;

  Rgb at(int red, int green, int blue) const {
    if (is_hald) return pixel(red + size * (green + size * blue));
    const int width = static_cast<int>(image.width);
    const int across = width / size;
    const int row = rows_run_up ? rows() - 1 - blue / across : first_row + blue / across;
    const int down = green_runs_up ? size - 1 - green : green;
    return pixel((row * size + down) * width + blue % across * size + red);
  }

  int rows() const { return static_cast<int>(image.height) / size; }

  float luma(int red, int green, int blue) const { return dot(at(red, green, blue), FrameFormat{}.luma()); }

  Rgb pixel(size_t index) const {
    const uint8_t* const bytes = &image.bytes[index * image.pixel_bytes()];
    if (image.bits == 8) {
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

/// How a table's luma changes from one end of an axis to the other, on average.
struct Trends {
  explicit Trends(const Layout& table) {
    const int last = table.size - 1;
    const double share = 1.0 / (table.size * table.size);
    for (int i = 0; i <= last; ++i) {
      for (int j = 0; j <= last; ++j) {
        red += share * (table.luma(last, i, j) - table.luma(0, i, j));
        green += share * (table.luma(i, last, j) - table.luma(i, 0, j));
        blue += share * (table.luma(i, j, last) - table.luma(i, j, 0));
      }
    }
  }
  double red = 0, green = 0, blue = 0;
};

/// False for a table of false colours, say, whose trends mean nothing.
bool is_steady_along_green(const Layout& table) {
  const int stride = std::max(1, table.size / 8);
  double net = 0, travelled = 0;
  for (int blue = 0; blue < table.size; blue += stride) {
    for (int red = 0; red < table.size; red += stride) {
      for (int green = stride; green < table.size; green += stride) {
        const double step = table.luma(red, green, blue) - table.luma(red, green - stride, blue);
        net += step;
        travelled += std::abs(step);
      }
    }
  }
  return std::abs(net) > 0.8 * travelled;
}

/// In a look, and in a negative too, all three channels move the luma the same way. A black-and-white mix may
/// set green against the others, but it keeps black and white as far apart as they can be, and is not
/// darkened by green more than the others brighten it.
bool has_green_reversed(const Layout& table) {
  const Trends trends(table);
  const double others = trends.red + trends.blue;
  if (trends.green * others >= 0 || !is_steady_along_green(table)) return false;
  const int last = table.size - 1;
  const float span = std::abs(table.luma(last, last, last) - table.luma(0, 0, 0));
  const float reversed_span = std::abs(table.luma(last, 0, last) - table.luma(0, last, 0));
  const float margin = trends.green < -std::abs(others) ? -0.05F : 0.05F;
  return reversed_span > span + margin;
}

/// Blue has too little part in the luma for that to tell its direction.
float strongest_change_along_blue(const Layout& table) {
  Rgb change = gray(0);
  for (int green = 0; green < table.size; ++green) {
    for (int red = 0; red < table.size; ++red) {
      change = change + table.at(red, green, table.size - 1) - table.at(red, green, 0);
    }
  }
  return std::max({change.r, change.g, change.b}, [](float a, float b) { return std::abs(a) < std::abs(b); });
}

Layout layout_of(const Image& image, int size) {
  const Layout hald{image, size, true};
  Layout slices{image, size, false};
  const Layout upside_down{image, size, false, true, true};
  if (image.width == image.height &&
      hald.roughness() <= std::min(slices.roughness(), upside_down.roughness())) {
    return hald;
  }
  if (!has_green_reversed(slices)) return slices;
  slices.green_runs_up = true;
  // Where the whole picture is upside down, blue is reversed too.
  slices.rows_run_up = slices.rows() > 1 && strongest_change_along_blue(slices) * Trends(slices).green < 0;
  return slices;
}

LutTable table_of(const Layout& layout) {
  const int size = layout.size;
  LutTable table{.size = size};
  table.entries.reserve(static_cast<size_t>(size) * size * size);
  for (int blue = 0; blue < size; ++blue) {
    for (int green = 0; green < size; ++green) {
      for (int red = 0; red < size; ++red) table.entries.push_back({layout.at(red, green, blue), 0});
    }
  }
  return table;
}

}  // namespace

size_t count_picture_entries(const std::string& path, std::string_view start) {
  if (start.size() < 24 || start.substr(12, 4) != "IHDR") return 0;
  const size_t width = big_endian(start.substr(16, 4)), height = big_endian(start.substr(20, 4));
  cube_size(width, height, path);
  return width * height;
}

Lut read_lut_picture(const std::string& path, std::string_view start) {
  count_picture_entries(path, start);  // refuses a wrong size before the picture is decoded
  const Image image = read_png(path);
  const int size = cube_size(image.width, image.height, path);
  const int count = static_cast<int>(image.width * image.height / size / size / size);
  const Layout layout = count == 1 ? layout_of(image, size) : Layout{image, size, false};

  Lut lut{.cube = table_of(layout)};
  for (int row = 1; row < count; ++row)
    lut.further_cubes.push_back(table_of({.image = image, .size = size, .is_hald = false, .first_row = row}));
  if (layout.green_runs_up) {
    lut.warnings.push_back(
        formatted("{}: green seems to run up in this table, and it is read that way; a table that is meant "
                  "to invert green alone must be a .cube file",
                  path));
  }
  return lut;
}

}  // namespace cupost
