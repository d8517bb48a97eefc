// Reading and writing single texels and channels, with one spelling for the GPU and the host.
#pragma once

#include "cuda/device/stage.hpp"
#ifdef __CUDACC__
#include "cuda/device/image_access.cuh"
#else
#include "cuda/host/codecs.hpp"
#endif

namespace cupost::texel {

template <class Element>
CUPOST_PORTABLE Element& at(Address address) {
  return *reinterpret_cast<Element*>(address);
}

#ifdef __CUDACC__

CUPOST_PORTABLE Texel load(const ImageView& view, int x, int y) {
  Texel texel;
  with_codec(view.format, [&](auto codec) { texel = read_texel(codec, view, x, y); });
  return texel;
}

CUPOST_PORTABLE void store(const ImageView& view, int x, int y, const Texel& texel) {
  with_codec(view.format, [&](auto codec) {
    constexpr int kWords = decltype(codec)::kWords;
    Word words[kWords];
    codec.encode(texel, words);
    write_words<kWords>(view, x * kWords, y, words);
  });
}

/// Calls body(load), with a load() for views of this format. It has no branch, so several can be under way at
/// once. A kernel that knows that it `HasBytes` leaves out the code for other formats.
template <bool HasBytes = false, class Body>
CUPOST_PORTABLE void with_loader(PixelFormat format, Body body) {
  const auto call = [&](auto codec) {
    body([codec](const ImageView& view, int x, int y) { return read_texel(codec, view, x, y); });
  };
  if constexpr (HasBytes) {
    call(ByteCodec{format == PixelFormat::bgra8});
  } else {
    with_codec(format, call);
  }
}

/// Four words, from a multiple of four in the row.
CUPOST_PORTABLE void load_words(const ImageView& view, int word, int y, Word* words) {
  read_words<4>(view, word, y, words);
}

CUPOST_PORTABLE void store_words(const ImageView& view, int word, int y, const Word* words) {
  write_words<4>(view, word, y, words);
}
CUPOST_PORTABLE Word load_word(const ImageView& view, int word, int y) {
  return read_vector<Word>(view, 4 * word, y);
}

// Between a colour and a pixel of an 8-bit format, whose alpha is left open.
CUPOST_PORTABLE Rgb color_of(PixelFormat format, Word word) {
  return ByteCodec{format == PixelFormat::bgra8}.decode(&word).color;
}
CUPOST_PORTABLE Word word_of(PixelFormat format, Rgb color) {
  return ByteCodec{format == PixelFormat::bgra8}.encode(color, 0, 0);
}

CUPOST_PORTABLE float from_half(Word bits) {
  float low, high;
  HalfCodec::unpack(bits, low, high);
  return low;
}
CUPOST_PORTABLE Word to_half(float value) { return HalfCodec::pack(value, 0); }

/// A word that another process or the host may write meanwhile.
CUPOST_PORTABLE Word shared_word(Address address) { return at<volatile Word>(address); }
CUPOST_PORTABLE void set_shared_word(Address address, Word value) { at<volatile Word>(address) = value; }

#else

inline Texel load(const ImageView& view, int x, int y) { return host::read_texel(view, x, y); }

inline void store(const ImageView& view, int x, int y, const Texel& texel) {
  host::with_codec(view.format, [&]<class Codec>(Codec) {
    Codec::encode(texel.color, texel.alpha, host::pixel_address<Codec>(view, x, y));
  });
}

template <bool HasBytes = false, class Body>
void with_loader(PixelFormat /*format*/, Body body) {
  body(load);
}

inline void load_words(const ImageView& view, int word, int y, Word* words) {
  __builtin_memcpy(words, &at<Word>(view.handle + Address{view.pitch} * y) + word, 4 * sizeof(Word));
}

inline void store_words(const ImageView& view, int word, int y, const Word* words) {
  __builtin_memcpy(&at<Word>(view.handle + Address{view.pitch} * y) + word, words, 4 * sizeof(Word));
}
inline Word load_word(const ImageView& view, int word, int y) {
  return (&at<Word>(view.handle + Address{view.pitch} * y))[word];
}

inline Rgb color_of(PixelFormat format, Word word) {
  return load({reinterpret_cast<Address>(&word), sizeof word, format}, 0, 0).color;
}
inline Word word_of(PixelFormat format, Rgb color) {
  Word word = 0;
  store({reinterpret_cast<Address>(&word), sizeof word, format}, 0, 0, {color, 0});
  return word;
}

inline float from_half(Word bits) { return host::HalfChannel::decode(bits); }
inline Word to_half(float value) { return host::HalfChannel::encode(value); }

inline Word shared_word(Address address) { return __atomic_load_n(&at<Word>(address), __ATOMIC_ACQUIRE); }
inline void set_shared_word(Address address, Word value) {
  __atomic_store_n(&at<Word>(address), value, __ATOMIC_RELEASE);
}

#endif

CUPOST_PORTABLE float nearest_whole(float value) { return __builtin_rintf(value); }

CUPOST_PORTABLE Word load_bits(Address address, int bytes) {
  if (bytes == 1) return at<unsigned char>(address);
  return bytes == 2 ? at<unsigned short>(address) : at<Word>(address);
}

CUPOST_PORTABLE void store_bits(Address address, int bytes, Word bits) {
  if (bytes == 1) at<unsigned char>(address) = bits;
  if (bytes == 2) at<unsigned short>(address) = bits;
  if (bytes == 4) at<Word>(address) = bits;
}

/// The largest level of a normalised channel.
CUPOST_PORTABLE Word top_of(ChannelType type) { return (1U << 8 * (type.bytes == 4 ? 3 : type.bytes)) - 1; }

CUPOST_PORTABLE float decoded(Word bits, ChannelType type) {
  const int unused = 32 - 8 * type.bytes;
  switch (type.kind) {
    case ChannelType::normalized:
      return static_cast<float>(bits & top_of(type)) * (1 / static_cast<float>(top_of(type)));
    case ChannelType::floating: return type.bytes == 2 ? from_half(bits) : from_bits(bits);
    case ChannelType::unsigned_integer: return static_cast<float>(bits);
    default: return static_cast<float>(static_cast<int>(bits << unused) >> unused);
  }
}

CUPOST_PORTABLE Word encoded(float value, ChannelType type) {
  if (type.kind == ChannelType::floating) return type.bytes == 2 ? to_half(value) : bits_of(value);
  if (type.kind == ChannelType::normalized)
    return static_cast<Word>(nearest_whole(saturated(value) * static_cast<float>(top_of(type))));
  const long long count = 1LL << 8 * type.bytes;
  const long long low = type.kind == ChannelType::signed_integer ? -count / 2 : 0;
  const auto whole = static_cast<long long>(nearest_whole(clamped(value, -5e9F, 5e9F)));
  return static_cast<Word>(whole < low ? low : whole >= low + count ? low + count - 1 : whole);
}

template <class Element>
CUPOST_PORTABLE Element& at(Table<Element> table, int index) {
  return (&at<Element>(table.address))[index];
}

/// From 0 up to `low` to 1 from `high` on, without a corner at either.
CUPOST_PORTABLE float smooth_step(float low, float high, float value) {
  const float share = saturated((value - low) / (high - low));
  return share * share * (3 - 2 * share);
}

/// The frame's values, as a kernel's arguments have them.
struct FrameSlot {
  Address address;
  FrameValues values;

  CUPOST_PORTABLE FrameValues get() const { return address != 0 ? at<const FrameValues>(address) : values; }
};

}  // namespace cupost::texel
