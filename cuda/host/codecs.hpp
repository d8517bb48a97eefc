// Pixels in memory to Texels and back, on the host, without branches.
#pragma once

#include <cstdint>
#include <cstring>

#include "cuda/device/arguments.hpp"

namespace cupost::host {

template <class Element>
CUPOST_PORTABLE Element* pointer_to(Address address) {
  return reinterpret_cast<Element*>(address);
}

CUPOST_PORTABLE float from_level(Word level, Word top) {
  return static_cast<float>(static_cast<int>(level & top)) * (1.0F / static_cast<float>(top));
}

/// Adding 2^23 leaves the nearest whole number in the mantissa.
CUPOST_PORTABLE Word to_level(float value, Word top) {
  return bits_of(saturated(value) * static_cast<float>(top) + 8388608.0F) & top;
}

/// Colour channels of `Bits` bits in one word, with alpha in the rest.
template <int Bits, bool Swapped>
struct PackedCodec {
  using Element = Word;
  static constexpr int kElements = 1;
  static constexpr Word kTop = (1U << Bits) - 1;
  static constexpr Word kAlphaTop = ~0U >> (3 * Bits);
  static constexpr int kRed = Swapped ? 2 * Bits : 0;
  static constexpr int kBlue = 2 * Bits - kRed;

  static CUPOST_PORTABLE Texel decode(const Word* word) {
    return {
        {from_level(*word >> kRed, kTop), from_level(*word >> Bits, kTop), from_level(*word >> kBlue, kTop)},
        from_level(*word >> (3 * Bits), kAlphaTop)};
  }
  static CUPOST_PORTABLE void encode(Rgb color, float alpha, Word* word) {
    *word = to_level(color.r, kTop) << kRed | to_level(color.g, kTop) << Bits |
            to_level(color.b, kTop) << kBlue | to_level(alpha, kAlphaTop) << (3 * Bits);
  }
};

struct ShortChannel {
  using Element = uint16_t;
  static CUPOST_PORTABLE float decode(uint16_t bits) { return from_level(bits, 0xFFFF); }
  static CUPOST_PORTABLE uint16_t encode(float value) { return to_level(value, 0xFFFF); }
};

/// Moves the exponent by integer arithmetic, as an application may have told the processor to flush
/// subnormal floats to zero.
struct HalfChannel {
  using Element = uint16_t;
  static constexpr Word kExponentStep = (127 - 15) << 23;

  static CUPOST_PORTABLE float decode(uint16_t bits) {
    const Word magnitude = bits & 0x7FFFU;
    const Word normal = (magnitude << 13) + (magnitude >= 0x7C00 ? 2 * kExponentStep : kExponentStep);
    const Word subnormal = bits_of(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
    return from_bits((magnitude < 0x400 ? subnormal : normal) | (bits & 0x8000U) << 16);
  }
  /// Rounds to even. As on the GPU, what is too large becomes the largest finite half.
  static CUPOST_PORTABLE uint16_t encode(float value) {
    const float magnitude = lesser(absolute(value), 65504.0F);
    const Word normal = (bits_of(magnitude) - kExponentStep + 0xFFF + (bits_of(magnitude) >> 13 & 1)) >> 13;
    const Word subnormal = bits_of(magnitude + 0.5F) - bits_of(0.5F);
    const Word finite = magnitude < 0x1p-14F ? subnormal : normal;
    return (bits_of(absolute(value)) > 0x7F800000U ? 0x7E00U : finite) | (bits_of(value) >> 16 & 0x8000U);
  }
};

struct FloatChannel {
  using Element = float;
  static CUPOST_PORTABLE float decode(float value) { return value; }
  static CUPOST_PORTABLE float encode(float value) { return value; }
};

template <class Channel>
struct ChannelCodec {
  using Element = typename Channel::Element;
  static constexpr int kElements = 4;

  static CUPOST_PORTABLE Texel decode(const Element* channels) {
    return {{Channel::decode(channels[0]), Channel::decode(channels[1]), Channel::decode(channels[2])},
            Channel::decode(channels[3])};
  }
  static CUPOST_PORTABLE void encode(Rgb color, float alpha, Element* channels) {
    channels[0] = Channel::encode(color.r);
    channels[1] = Channel::encode(color.g);
    channels[2] = Channel::encode(color.b);
    channels[3] = Channel::encode(alpha);
  }
};

template <class Codec>
CUPOST_PORTABLE typename Codec::Element* pixel_address(const ImageView& image, int x, int y) {
  return pointer_to<typename Codec::Element>(image.handle + Address{image.pitch} * y) +
         std::ptrdiff_t{x} * Codec::kElements;
}

/// Returns body(codec).
template <class Body>
auto with_codec(PixelFormat format, Body body) {
  switch (format) {
    case PixelFormat::rgba8: return body(PackedCodec<8, false>{});
    case PixelFormat::bgra8: return body(PackedCodec<8, true>{});
    case PixelFormat::rgb10a2: return body(PackedCodec<10, false>{});
    case PixelFormat::bgr10a2: return body(PackedCodec<10, true>{});
    case PixelFormat::rgba16: return body(ChannelCodec<ShortChannel>{});
    case PixelFormat::rgba16f: return body(ChannelCodec<HalfChannel>{});
    default: return body(ChannelCodec<FloatChannel>{});
  }
}

/// One pixel, which must lie in the image.
Texel read_texel(const ImageView& image, int x, int y);

}  // namespace cupost::host
