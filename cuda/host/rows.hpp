// The cpu route works on runs of pixels with one array per channel, which is what vectorises. Thread safe.
#pragma once

#include <cstddef>

#include "cuda/device/arguments.hpp"

namespace cupost::host {

constexpr int kLongestRow = 256;

/// Red, green, blue and alpha lie `plane` floats apart.
struct Row {
  float* red;
  std::ptrdiff_t plane;

  Row operator+(std::ptrdiff_t offset) const { return {red + offset, plane}; }
  CUPOST_PORTABLE float* alpha() const { return red + 3 * plane; }
  CUPOST_PORTABLE Rgb get(std::ptrdiff_t i) const { return {red[i], red[plane + i], red[2 * plane + i]}; }
  CUPOST_PORTABLE void set(std::ptrdiff_t i, Rgb color) const {
    red[i] = color.r;
    red[plane + i] = color.g;
    red[2 * plane + i] = color.b;
  }
};

/// What a stage is given to work on `count` pixels, the first of which is `pixel`.
struct RowWork {
  const Operation* operation;
  Pixel pixel;
  int count;
  Row row;                  ///< a pixel or histogram stage's input, another's original; all results
  Row window{};             ///< a tile or separable stage's input
  std::ptrdiff_t stride{};  ///< from one row of the window to the next
  ImageView image{};        ///< a gather or resample stage's input
  bool sanitizes{};         ///< whether a resample stage reads it through sanitized()
  Word* counts{};           ///< a histogram stage's bins
};

void decode_row(const ImageView& image, int x, int y, int count, Row row);
void encode_row(const ImageView& image, int x, int y, int count, Row row);

/// Puts each colour through sanitized().
void sanitize_row(int count, Row row);

}  // namespace cupost::host
