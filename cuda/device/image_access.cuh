// Reading and writing an ImageView on the GPU. It compiles with nvcc and with NVRTC.
#pragma once

#include "cuda/device/arguments.hpp"

namespace cupost {

template <class Element>
CUPOST_PORTABLE Element* global_pointer(Address address) {
  auto* const pointer = reinterpret_cast<Element*>(address);
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

template <class Arguments>
CUPOST_PORTABLE const Arguments& arguments_in(const BatchArguments& batch) {
  return *global_pointer<const Arguments>(batch.first + Address{batch.stride} * blockIdx.z);
}

// A codec turns the words of one pixel into a Texel and back.

/// Converts through the mantissa of 2^23, since the conversion instructions run at an eighth of the
/// speed of arithmetic. A dot product picks the byte, so the channel order costs nothing, and the unit that
/// permutes bytes is left to the stages' comparisons.
struct ByteCodec {
  static constexpr int kWords = 1;
  static constexpr float kBias = 8388608.0F;
  bool swapped;

  static CUPOST_PORTABLE float unbiased(Word bits) {
    return fmaf(from_bits(bits), 1.0F / 255, -kBias * (1.0F / 255));
  }
  /// `weights` has a 1 in the byte to take.
  static CUPOST_PORTABLE float channel(Word word, Word weights) {
    return unbiased(__dp4a(word, weights, bits_of(kBias)));
  }
  static CUPOST_PORTABLE Word level(float value) { return bits_of(fmaf(saturated(value), 255.0F, kBias)); }

  CUPOST_PORTABLE Texel decode(const Word* words) const {
    return {{channel(words[0], swapped ? 1 << 16 : 1), channel(words[0], 1 << 8),
             channel(words[0], swapped ? 1 : 1 << 16)},
            channel(words[0], 1 << 24)};
  }
  /// The same colour without dot products, for a kernel that keeps the multipliers busy itself.
  CUPOST_PORTABLE Rgb permuted(Word word) const {
    const auto byte = [word](Word selector) { return unbiased(__byte_perm(word, bits_of(kBias), selector)); };
    return {byte(swapped ? 0x7442 : 0x7440), byte(0x7441), byte(swapped ? 0x7440 : 0x7442)};
  }
  /// With the alpha from this byte of `alphas`.
  CUPOST_PORTABLE Word encode(Rgb color, Word alphas, int byte) const {
    return __byte_perm(__byte_perm(level(color.r), level(color.g), 0x40),
                       __byte_perm(level(color.b), alphas, 0x40 + 16 * byte), swapped ? 0x5014 : 0x5410);
  }
  CUPOST_PORTABLE void encode(const Texel& texel, Word* words) const {
    words[0] = encode(texel.color, level(texel.alpha), 0);
  }
};

/// The entry for one byte of a word, whose offset is a single instruction.
template <class Entry>
CUPOST_PORTABLE Entry look_up(const Entry* table, Word word, int byte) {
  const Word offset = __dp4a(word, Word{sizeof(Entry)} << 8 * byte, 0U);
  return *reinterpret_cast<const Entry*>(reinterpret_cast<const char*>(table) + offset);
}

/// The four alphas of a quad, in one register.
CUPOST_PORTABLE Word alphas_of(const Word* words) {
  return __byte_perm(__byte_perm(words[0], words[1], 0x73), __byte_perm(words[2], words[3], 0x73), 0x5410);
}

CUPOST_PORTABLE Word quantized(float value, float top) { return __float2uint_rn(saturated(value) * top); }

struct TenBitCodec {
  static constexpr int kWords = 1;
  bool swapped;

  static CUPOST_PORTABLE float channel(Word word, int shift) {
    return static_cast<float>(word >> shift & 1023) * (1.0F / 1023);
  }
  CUPOST_PORTABLE Texel decode(const Word* words) const {
    return {{channel(words[0], swapped ? 20 : 0), channel(words[0], 10), channel(words[0], swapped ? 0 : 20)},
            static_cast<float>(words[0] >> 30) * (1.0F / 3)};
  }
  CUPOST_PORTABLE void encode(const Texel& texel, Word* words) const {
    words[0] = quantized(texel.color.r, 1023) << (swapped ? 20 : 0) | quantized(texel.color.g, 1023) << 10 |
               quantized(texel.color.b, 1023) << (swapped ? 0 : 20) | quantized(texel.alpha, 3) << 30;
  }
};

struct ShortCodec {
  static constexpr int kWords = 2;

  static CUPOST_PORTABLE float channel(Word bits) { return static_cast<float>(bits) * (1.0F / 65535); }
  CUPOST_PORTABLE Texel decode(const Word* words) const {
    return {{channel(words[0] & 0xFFFF), channel(words[0] >> 16), channel(words[1] & 0xFFFF)},
            channel(words[1] >> 16)};
  }
  CUPOST_PORTABLE void encode(const Texel& texel, Word* words) const {
    words[0] = quantized(texel.color.r, 65535) | quantized(texel.color.g, 65535) << 16;
    words[1] = quantized(texel.color.b, 65535) | quantized(texel.alpha, 65535) << 16;
  }
};

struct HalfCodec {
  static constexpr int kWords = 2;

#ifdef CUPOST_CUDA_ON_HOST
  static CUPOST_PORTABLE void unpack(Word word, float& low, float& high) {
    low = __builtin_bit_cast(_Float16, static_cast<unsigned short>(word));
    high = __builtin_bit_cast(_Float16, static_cast<unsigned short>(word >> 16));
  }
  static CUPOST_PORTABLE Word pack(float low, float high) {
    const auto half = [](float value) -> Word {
      const float finite = absolute(value) > 65504 ? with_sign(65504, value) : value;
      return __builtin_bit_cast(unsigned short, static_cast<_Float16>(finite));
    };
    return half(low) | half(high) << 16;
  }
#else
  static CUPOST_PORTABLE void unpack(Word word, float& low, float& high) {
    asm("{ .reg .f16 l, h; mov.b32 {l, h}, %2; cvt.f32.f16 %0, l; cvt.f32.f16 %1, h; }"
        : "=f"(low), "=f"(high)
        : "r"(word));
  }
  /// What is too large becomes the largest finite half: an infinity would turn its neighbours into NaN.
  static CUPOST_PORTABLE Word pack(float low, float high) {
    Word word;
#if __CUDA_ARCH__ >= 800 && __CUDACC_VER_MAJOR__ >= 13
    asm("cvt.rn.satfinite.f16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(low), "f"(high));
#else
    const auto finite = [](float value) { return absolute(value) > 65504 ? with_sign(65504, value) : value; };
    asm("{ .reg .f16 l, h; cvt.rn.f16.f32 l, %1; cvt.rn.f16.f32 h, %2; mov.b32 %0, {l, h}; }"
        : "=r"(word)
        : "f"(finite(low)), "f"(finite(high)));
#endif
    return word;
  }
#endif
  CUPOST_PORTABLE Texel decode(const Word* words) const {
    Texel texel;
    unpack(words[0], texel.color.r, texel.color.g);
    unpack(words[1], texel.color.b, texel.alpha);
    return texel;
  }
  CUPOST_PORTABLE void encode(const Texel& texel, Word* words) const {
    words[0] = pack(texel.color.r, texel.color.g);
    words[1] = pack(texel.color.b, texel.alpha);
  }
};

struct FloatCodec {
  static constexpr int kWords = 4;

  CUPOST_PORTABLE Texel decode(const Word* words) const {
    return {{from_bits(words[0]), from_bits(words[1]), from_bits(words[2])}, from_bits(words[3])};
  }
  CUPOST_PORTABLE void encode(const Texel& texel, Word* words) const {
    words[0] = bits_of(texel.color.r);
    words[1] = bits_of(texel.color.g);
    words[2] = bits_of(texel.color.b);
    words[3] = bits_of(texel.alpha);
  }
};

/// Calls body(codec). Put loops inside the body: the choice is then made once.
template <class Body>
CUPOST_PORTABLE void with_codec(PixelFormat format, Body body) {
  if (format <= PixelFormat::bgra8) {
    body(ByteCodec{format == PixelFormat::bgra8});
  } else if (format == PixelFormat::rgba16f) {
    body(HalfCodec{});
  } else if (format == PixelFormat::rgba32f) {
    body(FloatCodec{});
  } else if (format == PixelFormat::rgba16) {
    body(ShortCodec{});
  } else {
    body(TenBitCodec{format == PixelFormat::bgr10a2});
  }
}

template <class Vector>
CUPOST_PORTABLE Vector read_vector(const ImageView& view, int byte_x, int y) {
  if (view.pitch == 0) return surf2Dread<Vector>(view.handle, byte_x, y, cudaBoundaryModeZero);
  return __ldg(global_pointer<Vector>(view.handle + Address{view.pitch} * Word(y) + Word(byte_x)));
}

template <class Vector>
CUPOST_PORTABLE void write_vector(const ImageView& view, int byte_x, int y, Vector vector) {
  if (view.pitch == 0) {
    surf2Dwrite(vector, view.handle, byte_x, y, cudaBoundaryModeZero);
  } else {
    __stwb(global_pointer<Vector>(view.handle + Address{view.pitch} * Word(y) + Word(byte_x)), vector);
  }
}

/// Streaming the pictures leaves the caches to a look-up table. It gains up to 4% in a pass that both reads
/// and writes so; either alone gains little.
enum class Caching { usual, streaming };

template <Caching How>
CUPOST_PORTABLE uint4 read_four(const ImageView& view, int byte_x, int y) {
  if constexpr (How == Caching::streaming) {
    if (view.pitch == 0) {
      uint4 four;
      asm volatile("suld.b.2d.cs.v4.b32.zero {%0, %1, %2, %3}, [%4, {%5, %6}];"
                   : "=r"(four.x), "=r"(four.y), "=r"(four.z), "=r"(four.w)
                   : "l"(view.handle), "r"(byte_x), "r"(y));
      return four;
    }
  }
  return read_vector<uint4>(view, byte_x, y);
}

template <Caching How>
CUPOST_PORTABLE void write_four(const ImageView& view, int byte_x, int y, uint4 four) {
  if constexpr (How == Caching::streaming) {
    if (view.pitch != 0) {
      const Address at = view.handle + Address{view.pitch} * Word(y) + Word(byte_x);
      asm volatile("st.global.L1::no_allocate.v4.u32 [%0], {%1, %2, %3, %4};"
                   :
                   : "l"(at), "r"(four.x), "r"(four.y), "r"(four.z), "r"(four.w));
      return;
    }
  }
  write_vector(view, byte_x, y, four);
}

/// One access of 1, 2 or 4 words.
template <int Count, Caching How = Caching::usual>
CUPOST_PORTABLE void read_words(const ImageView& view, int word_x, int y, Word* words) {
  if constexpr (Count == 1) {
    words[0] = read_vector<Word>(view, word_x * 4, y);
  } else if constexpr (Count == 2) {
    const auto vector = read_vector<uint2>(view, word_x * 4, y);
    words[0] = vector.x, words[1] = vector.y;
  } else {
    const auto vector = read_four<How>(view, word_x * 4, y);
    words[0] = vector.x, words[1] = vector.y, words[2] = vector.z, words[3] = vector.w;
  }
}

template <int Count, Caching How = Caching::usual>
CUPOST_PORTABLE void write_words(const ImageView& view, int word_x, int y, const Word* words) {
  if constexpr (Count == 1) {
    write_vector(view, word_x * 4, y, words[0]);
  } else if constexpr (Count == 2) {
    write_vector(view, word_x * 4, y, uint2{words[0], words[1]});
  } else {
    write_four<How>(view, word_x * 4, y, uint4{words[0], words[1], words[2], words[3]});
  }
}

/// The pixel must lie in the image.
template <class Codec>
CUPOST_PORTABLE Texel read_texel(const Codec& codec, const ImageView& view, int x, int y) {
  Word words[Codec::kWords];
  read_words<Codec::kWords>(view, x * Codec::kWords, y, words);
  return codec.decode(words);
}

/// Out of line: a kernel that gathers reads in many places, and each would otherwise hold every codec.
__device__ __noinline__ Texel read_any_texel(ImageView view, int x, int y) {
  Texel texel;
  with_codec(view.format, [&](auto codec) { texel = read_texel(codec, view, x, y); });
  return texel;
}

struct Quad {
  Texel texels[4];
};

/// Four pixels as loaded. Loading several before decoding any keeps the memory busy.
template <class Codec, Caching How = Caching::usual>
struct RawQuad {
  Word words[4 * Codec::kWords];

  /// `x` is a multiple of 4, and columns outside the image repeat its edge. `y` lies in the image.
  CUPOST_PORTABLE void read(const ImageView& view, int x, int y, int width) {
    if (x >= 0 && x + 3 < width) {
      CUPOST_UNROLL
      for (int i = 0; i < Codec::kWords; ++i) {
        read_words<4, How>(view, x * Codec::kWords + 4 * i, y, words + 4 * i);
      }
    } else {
      CUPOST_UNROLL
      for (int i = 0; i < 4; ++i) {
        const int column = clamped(x + i, 0, width - 1);
        read_words<Codec::kWords>(view, column * Codec::kWords, y, words + i * Codec::kWords);
      }
    }
  }

  CUPOST_PORTABLE Quad decode(const Codec& codec) const {
    Quad quad;
    CUPOST_UNROLL
    for (int i = 0; i < 4; ++i) quad.texels[i] = codec.decode(words + i * Codec::kWords);
    return quad;
  }
};

template <class Codec>
CUPOST_PORTABLE Quad read_quad(const Codec& codec, const ImageView& view, int x, int y, int width) {
  RawQuad<Codec> raw;
  raw.read(view, x, y, width);
  return raw.decode(codec);
}

/// `x` is a multiple of 4, and columns past the width are left out. `y` lies in the image.
template <int Words, Caching How = Caching::usual>
CUPOST_PORTABLE void write_raw_quad(const ImageView& view, int x, int y, int width, const Word* words) {
  if (x + 3 < width) {
    CUPOST_UNROLL
    for (int i = 0; i < Words; ++i) write_words<4, How>(view, x * Words + 4 * i, y, words + 4 * i);
  } else {
    CUPOST_UNROLL
    for (int i = 0; i < 3; ++i) {
      if (x + i < width) write_words<Words>(view, (x + i) * Words, y, words + i * Words);
    }
  }
}

template <class Codec>
CUPOST_PORTABLE void write_quad(const Codec& codec, const ImageView& view, int x, int y, int width,
                                const Quad& quad) {
  Word words[4 * Codec::kWords];
  CUPOST_UNROLL
  for (int i = 0; i < 4; ++i) codec.encode(quad.texels[i], words + i * Codec::kWords);
  write_raw_quad<Codec::kWords>(view, x, y, width, words);
}

}  // namespace cupost
