// From a picture to a network's input, and from its output back. A `Source` is a function that gives a pixel
// of the picture.
#pragma once

#include "cuda/filters/network/kernels/tensor.hpp"
#include "cuda/filters/resize.hpp"

namespace cupost::network {

/// The picture that a network is given.
struct Picture {
  ImageView view;
  int width, height;
  Rgb luma;

  /// Its edges repeat.
  template <class Source>
  CUPOST_PORTABLE Texel texel(const Source& source, int x, int y) const {
    return source(clamped(x, 0, width - 1), clamped(y, 0, height - 1));
  }

  /// A pixel less its luma.
  CUPOST_PORTABLE Texel chroma(Texel texel) const {
    return {texel.color - gray(dot(texel.color, luma)), texel.alpha};
  }
};

/// A block of threads for any of these kernels.
constexpr int kPictureColumns = 32, kPictureRows = 8;

struct LoadArguments {
  static constexpr const char* kKernel = "cupost_network_load";
  static constexpr int kRowsOfThread = 4;

  Picture picture;
  Tensor output;  ///< may be larger, for a model that needs its sides to be multiples of something

  template <class Source>
  CUPOST_PORTABLE FloatQuad values(const Source& source, int x, int y) const {
    const Rgb color = picture.texel(source, x, y).color;
    return {{output.channels == 1 ? dot(color, picture.luma) : color.r, color.g, color.b}};
  }
};

/// It takes on what most models end with: adding the input, DepthToSpace and Clip. The chroma beside a luma
/// model, and alpha, are scaled bilinearly.
struct StoreArguments {
  static constexpr const char* kKernel = "cupost_network_store";
  static constexpr const char* kDoublingKernel = "cupost_network_store_doubled";

  Picture picture;
  Tensor input;
  ImageView output;
  int width, height;
  int block;
  bool is_luma;
  bool adds_luma;  ///< the picture's, to every channel of the tensor's pixel at the same place
  float low, high;

  CUPOST_ANYWHERE bool doubles_luma() const {
    return is_luma && block == 2 && width == 2 * picture.width && height == 2 * picture.height;
  }

  CUPOST_PORTABLE float finished(float value) const { return clamped(sanitized(value), low, high); }

  template <class Source>
  CUPOST_PORTABLE Texel scaled(const Source& source, int x, int y) const {
    if (width == picture.width && height == picture.height) return source(x, y);
    const filters::resize::Position column({picture.width, width}, x), row({picture.height, height}, y);
    const auto line = [&](int at) {
      return mixed(picture.texel(source, column.first, at), picture.texel(source, column.first + 1, at),
                   column.share);
    };
    return mixed(line(row.first), line(row.first + 1), row.share);
  }

  template <class Source>
  CUPOST_PORTABLE Texel texel(const Source& source, int x, int y) const {
    const int column = static_cast<int>(Word(x) / block), row = static_cast<int>(Word(y) / block);
    const int place = (y - row * block) * block + x - column * block;
    const auto channel = [&](int index) { return input.channel(column, row, index * block * block + place); };
    const Texel beside = scaled(source, x, y);
    if (!is_luma) return {{finished(channel(0)), finished(channel(1)), finished(channel(2))}, beside.alpha};
    const float added = adds_luma ? dot(picture.texel(source, column, row).color, picture.luma) : 0;
    return {picture.chroma(beside).color + gray(finished(channel(0) + added)), beside.alpha};
  }

  /// The same where doubles_luma(), for the 4 x 2 pixels that come from (x, y) and its right neighbour.
  template <class Source>
  CUPOST_PORTABLE void doubled(const Source& source, int x, int y, Texel (&texels)[2][4]) const {
    Texel columns[2][4];
    float added[4];
    CUPOST_UNROLL
    for (int i = 0; i < 4; ++i) {
      const Texel middle = picture.texel(source, x - 1 + i, y);
      added[i] = adds_luma ? dot(middle.color, picture.luma) : 0;
      columns[0][i] = picture.chroma(mixed(middle, picture.texel(source, x - 1 + i, y - 1), 0.25F));
      columns[1][i] = picture.chroma(mixed(middle, picture.texel(source, x - 1 + i, y + 1), 0.25F));
    }
    const FloatQuad lumas[2] = {input.read(x, y, 0), input.read(clamped(x + 1, 0, input.width - 1), y, 0)};
    CUPOST_UNROLL
    for (int i = 0; i < 8; ++i) {
      const int row = i / 4, column = i % 4, own = 1 + column / 2;
      Texel& texel = texels[row][column];
      texel = mixed(columns[row][own], columns[row][column % 2 == 0 ? own - 1 : own + 1], 0.25F);
      texel.color = texel.color + gray(finished(lumas[column / 2][2 * row + column % 2] + added[own]));
    }
  }

  static CUPOST_PORTABLE Texel mixed(Texel a, Texel b, float share) {
    return {mix(a.color, b.color, share), mix(a.alpha, b.alpha, share)};
  }
};

}  // namespace cupost::network
