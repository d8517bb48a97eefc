// Kernels between pictures and arrays of any channels, type and strides: what taps, remotes and Python hand
// over, and the image formats that the stages cannot read.
#pragma once

#include "cuda/filters/texel/access.hpp"

namespace cupost::texel {

/// How an array holds a picture. A stored channel is (value - mean) / deviation.
struct ArrayFormat {
  ChannelType type;
  int channels;  ///< 1 is grey, and 2 are red and green
  bool is_bgr;
  Word pixel_stride;
  Address channel_stride;
  Rgb mean{}, deviation{1, 1, 1};
  Rgb luma{0.2126F, 0.7152F, 0.0722F};
  /// An image of this format has the same bytes, if it has a codec or is rg11b10f.
  PixelFormat twin = PixelFormat::r8;

  CUPOST_PORTABLE Address place(const ImageView& rows, int x, int y) const {
    return rows.handle + Address{rows.pitch} * Word(y) + Address{pixel_stride} * Word(x);
  }

  CUPOST_PORTABLE Texel read(const ImageView& rows, int x, int y) const {
    if (twin <= PixelFormat::rgba32f) return load({rows.handle, rows.pitch, twin}, x, y);
    const Address first = place(rows, x, y);
    if (twin == PixelFormat::rg11b10f) {
      // These are half floats without a sign, and with a shorter mantissa.
      const Word word = at<Word>(first);
      return {{from_half(word << 4 & 0x7FF0), from_half(word >> 7 & 0x7FF0), from_half(word >> 17 & 0x7FE0)},
              1};
    }
    const auto channel = [&](int i, float absent) {
      return i < channels ? decoded(load_bits(first + channel_stride * i, type.bytes), type) : absent;
    };
    const float zeroth = channel(0, 0);
    if (channels == 1) return {gray(zeroth * deviation.r + mean.r), 1};
    const Rgb color =
        is_bgr ? Rgb{channel(2, 0), channel(1, 0), zeroth} : Rgb{zeroth, channel(1, 0), channel(2, 0)};
    return {color * deviation + mean, channel(3, 1)};
  }

  CUPOST_PORTABLE void write(const ImageView& rows, int x, int y, const Texel& texel) const {
    if (twin <= PixelFormat::rgba32f) return store({rows.handle, rows.pitch, twin}, x, y, texel);
    const Address first = place(rows, x, y);
    Rgb color = texel.color;
    if (twin == PixelFormat::rg11b10f) {
      const auto shortened = [](float value, int dropped, float largest) {
        return (to_half(clamped(value, 0.0F, largest)) + (1U << (dropped - 1))) >> dropped;
      };
      at<Word>(first) = shortened(color.r, 4, 65024) | shortened(color.g, 4, 65024) << 11 |
                        shortened(color.b, 5, 64512) << 22;
      return;
    }
    // In this form a grey stays exactly what it was.
    if (channels == 1) color.r += luma.g * (color.g - color.r) + luma.b * (color.b - color.r);
    color = color - mean;
    color = {color.r / deviation.r, color.g / deviation.g, color.b / deviation.b};
    const auto channel = [&](int i, float value) {
      if (i < channels) store_bits(first + channel_stride * i, type.bytes, encoded(value, type));
    };
    channel(0, is_bgr ? color.b : color.r);
    channel(1, color.g);
    channel(2, is_bgr ? color.r : color.b);
    channel(3, texel.alpha);
  }
};

struct Unpack {
  static constexpr const char* kKernel = "cupost_unpack";

  ImageView input, output;
  int width, height;
  ArrayFormat array;

  CUPOST_PORTABLE void run(int x, int y) const { store(output, x, y, array.read(input, x, y)); }
};

struct Pack {
  static constexpr const char* kKernel = "cupost_pack";

  ImageView input, output;
  int width, height;
  ArrayFormat array;

  CUPOST_PORTABLE void run(int x, int y) const { array.write(output, x, y, load(input, x, y)); }
};

/// Unpack or Pack for the commonest array, RGB in bytes. A thread takes four pixels, and `width` counts
/// those.
struct RepackRgb {
  static constexpr const char* kKernel = "cupost_repack_rgb";

  ImageView rgb, rgba;
  int width, height;
  bool gives_rgba;

  struct alignas(16) Four {
    Word first, second, third, fourth;
  };

  CUPOST_PORTABLE void run(int x, int y) const {
    constexpr Word kAlpha = 0xFF000000;
    Word* const narrow = &at<Word>(rgb.handle + Address{rgb.pitch} * y + Address{12} * x);
    Four& wide = at<Four>(rgba.handle + Address{rgba.pitch} * y + sizeof(Four) * x);
    if (gives_rgba) {
      const Word left = narrow[0], middle = narrow[1], right = narrow[2];
      wide = {left | kAlpha, left >> 24 | middle << 8 | kAlpha, middle >> 16 | right << 16 | kAlpha,
              right >> 8 | kAlpha};
    } else {
      const Four four = wide;
      narrow[0] = (four.first & ~kAlpha) | four.second << 24;
      narrow[1] = (four.second & ~kAlpha) >> 8 | four.third << 16;
      narrow[2] = (four.third & ~kAlpha) >> 16 | four.fourth << 8;
    }
  }
};

/// Writes a picture and its planes into a buffer that another process reads. Rows have no padding there.
struct Share {
  static constexpr const char* kKernel = "cupost_share";

  struct Plane {
    ImageView input;  ///< unset where there is none
    TexelLayout layout;
    ChannelType shared;  ///< another than the layout's only for a float
    Address offset;
    bool is_planar;
  };

  ImageView input;
  int width, height;
  Address buffer;
  /// Where the buffer is 0, its address is read from here; if it is 0 there too, nothing is written.
  Address chosen;
  ArrayFormat array;  ///< without channels where there is no picture
  Plane planes[2];

  CUPOST_PORTABLE void run(int x, int y) const {
    const Address start = buffer != 0 ? buffer : at<const Address>(chosen);
    if (start == 0) return;
    if (array.channels != 0) array.write({start, width * array.pixel_stride}, x, y, load(input, x, y));
    const Address pixel = Address(y) * width + x;
    CUPOST_UNROLL
    for (const Plane& plane : planes) {
      const auto [type, channels] = plane.layout;
      const Address from =
          plane.input.handle + Address{plane.input.pitch} * y + Address(x) * channels * type.bytes;
      for (int i = 0; i < channels; ++i) {
        Word bits = load_bits(from + Address(i) * type.bytes, type.bytes);
        if (type.kind != plane.shared.kind) bits = bits_of(decoded(bits, type));
        const Address element = plane.is_planar ? Address(i) * width * height + pixel : pixel * channels + i;
        store_bits(start + plane.offset + element * plane.shared.bytes, plane.shared.bytes, bits);
      }
    }
  }
};

/// Copies rows of bytes, such as a frame into its place in a batch. A thread takes `unit` bytes: 16, 4 or 1.
struct CopyBytes {
  static constexpr const char* kKernel = "cupost_copy_bytes";

  Address from, to, size;
  int width, height;
  int unit;

  CUPOST_PORTABLE void run(int x, int y) const {
    const Address offset = (Address(y) * width + x) * unit;
    if (offset >= size) return;
    if (unit == sizeof(Texel)) {
      at<Texel>(to + offset) = at<const Texel>(from + offset);
    } else {
      store_bits(to + offset, unit, load_bits(from + offset, unit));
    }
  }
};

/// One thread fetches a tap's next buffer from the host's memory, which would be slow for them all.
struct FetchBuffer {
  static constexpr const char* kKernel = "cupost_fetch_buffer";

  Address from, to;
  int width = 1, height = 1;

  CUPOST_PORTABLE void run(int /*x*/, int /*y*/) const { at<Address>(to) = at<const volatile Address>(from); }
};

/// Decides once for all threads whether a remote's result counts. See RemoteSignals.
struct ChooseResult {
  static constexpr const char* kKernel = "cupost_choose_result";
  /// A ticket's remainder by this is its buffer.
  static constexpr Word kMostBuffers = 8;

  Address committed, voided, lost, passed;  ///< of the signals
  Word wanted;                              ///< 0 for the newest
  Word buffers;
  Address first, stride;  ///< of the results
  Address to;
  int width = 1, height = 1;

  CUPOST_PORTABLE void run(int /*x*/, int /*y*/) const {
    const Word ticket = shared_word(committed);
    const Word last_done = shared_word(lost);
    const bool is_lost = ticket - last_done - 1 < shared_word(lost + sizeof(Word)) - last_done;
    const bool counts = static_cast<int>(ticket - shared_word(voided)) > 0 && !is_lost &&
                        (wanted == 0 || ticket == wanted) && ticket % kMostBuffers < buffers;
    at<Address>(to) = counts ? first + ticket % kMostBuffers * stride : 0;
    if (wanted != 0) set_shared_word(passed, wanted);
  }
};

/// Takes a remote's result if there is one, and otherwise the picture as it came.
struct TakeResult {
  static constexpr const char* kKernel = "cupost_take_result";

  ImageView input, output;
  int width, height;
  int input_width, input_height;
  Address chosen;  ///< holds the result's address, or 0. May itself be 0
  ArrayFormat array;

  CUPOST_PORTABLE Texel own(int x, int y) const {
    if (width == input_width && height == input_height) return load(input, x, y);
    const auto cell = [](int i, int from, int to) {
      return Cell((static_cast<float>(i) + 0.5F) * static_cast<float>(from) / static_cast<float>(to) - 0.5F);
    };
    const Cell column = cell(x, input_width, width), row = cell(y, input_height, height);
    Texel sum{};
    CUPOST_ROLLED
    for (int corner = 0; corner < 4; ++corner) {
      const int right = corner % 2, lower = corner / 2;
      const float weight =
          (right != 0 ? column.share : 1 - column.share) * (lower != 0 ? row.share : 1 - row.share);
      const Texel texel = load(input, clamped(column.index + right, 0, input_width - 1),
                               clamped(row.index + lower, 0, input_height - 1));
      sum = {sum.color + texel.color * weight, sum.alpha + texel.alpha * weight};
    }
    return sum;
  }

  CUPOST_PORTABLE void run(int x, int y) const {
    const Address result = chosen != 0 ? at<const Address>(chosen) : 0;
    Texel texel{};
    if (result == 0 || array.channels != 4) texel = own(x, y);
    if (result != 0) {
      const Texel theirs = array.read({result, width * array.pixel_stride}, x, y);
      texel = {theirs.color, array.channels == 4 ? theirs.alpha : texel.alpha};
    }
    store(output, x, y, texel);
  }
};

}  // namespace cupost::texel
