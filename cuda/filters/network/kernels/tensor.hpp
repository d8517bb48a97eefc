// How a network's tensors lie in memory, on the GPU and on the host.
#pragma once

#include "cuda/device/arguments.hpp"

#ifdef __CUDACC__
#include "cuda/device/image_access.cuh"
#define CUPOST_ANYWHERE __host__ __device__ __forceinline__
#else
#include "cuda/host/codecs.hpp"
#define CUPOST_ANYWHERE inline __attribute__((always_inline))
#endif

namespace cupost::network {

/// A *quad* is four channels, the unit of all accesses. A *block* is sixteen, the unit of a tensor core.
constexpr int kQuad = 4, kBlock = 16;

CUPOST_ANYWHERE constexpr int divided_up(int count, int unit) { return (count + unit - 1) / unit; }

struct alignas(8) HalfQuad {
  Word low, high;
};

struct alignas(16) FloatQuad {
  float values[kQuad];

  CUPOST_PORTABLE float& operator[](int i) { return values[i]; }
  CUPOST_PORTABLE float operator[](int i) const { return values[i]; }
};

#ifdef __CUDACC__
CUPOST_PORTABLE float from_half(Word bits) {
  float low, high;
  HalfCodec::unpack(bits, low, high);
  return low;
}
CUPOST_PORTABLE Word to_halves(float low, float high) { return HalfCodec::pack(low, high); }

template <class Element>
CUPOST_PORTABLE Element* pointer_to(Address address) {
  return global_pointer<Element>(address);
}
#else
CUPOST_PORTABLE float from_half(Word bits) { return host::HalfChannel::decode(bits); }
CUPOST_PORTABLE Word to_halves(float low, float high) {
  return host::HalfChannel::encode(low) | Word{host::HalfChannel::encode(high)} << 16;
}

using host::pointer_to;
#endif

CUPOST_PORTABLE FloatQuad widened(HalfQuad quad) {
  return {{from_half(quad.low), from_half(quad.low >> 16), from_half(quad.high), from_half(quad.high >> 16)}};
}

/// Half floats. A row holds the first block of every pixel, then the second, and so on, so that a warp's
/// operand is one run of memory. A *narrow* tensor has one quad in place of blocks. Channels past the last
/// hold zeros.
struct Tensor {
  Address address;
  Word pitch;
  int width, height, channels;

  CUPOST_ANYWHERE bool is_narrow() const { return channels <= kQuad; }
  CUPOST_ANYWHERE int quads() const { return is_narrow() ? 1 : divided_up(channels, kBlock) * 4; }
  CUPOST_ANYWHERE int quads_in_block() const { return is_narrow() ? 1 : 4; }
  CUPOST_PORTABLE bool has_column(int x) const { return Word(x) < Word(width); }
  CUPOST_PORTABLE bool has_row(int y) const { return Word(y) < Word(height); }

  /// Outside the tensor it is an address all the same, which must not be followed.
  CUPOST_PORTABLE Address address_of(int x, int y, int quad) const {
    const int place = ((quad >> 2) * width + x) * quads_in_block() + (quad & 3);
    return address + static_cast<long long>(y) * static_cast<int>(pitch) +
           place * static_cast<long long>(sizeof(HalfQuad));
  }
  CUPOST_PORTABLE HalfQuad& at(int x, int y, int quad) const {
    return *pointer_to<HalfQuad>(address_of(x, y, quad));
  }

  CUPOST_PORTABLE FloatQuad read(int x, int y, int quad) const { return widened(HalfQuad(at(x, y, quad))); }
  CUPOST_PORTABLE float channel(int x, int y, int index) const {
    const Word pair = pointer_to<Word>(address_of(x, y, index >> 2))[index >> 1 & 1];
    return from_half(pair >> 16 * (index & 1));
  }
  /// With a side of 1, and a single channel, repeated as far as they are asked for.
  CUPOST_PORTABLE FloatQuad broadcast(int x, int y, int quad) const {
    const FloatQuad found = read(width == 1 ? 0 : x, height == 1 ? 0 : y, channels == 1 ? 0 : quad);
    return channels == 1 ? FloatQuad{{found[0], found[0], found[0], found[0]}} : found;
  }

  CUPOST_PORTABLE void write(int x, int y, int quad, FloatQuad values) const {
    CUPOST_UNROLL
    for (int i = 0; i < kQuad; ++i) values[i] = quad * kQuad + i < channels ? values[i] : 0;
    at(x, y, quad) = {to_halves(values[0], values[1]), to_halves(values[2], values[3])};
  }
};

/// An array in the one table that holds all of a network's constants.
template <class Element>
struct Constants {
  Table<char> table;
  Address offset;

  CUPOST_PORTABLE const Element* get() const { return pointer_to<const Element>(table.address + offset); }
};

}  // namespace cupost::network
