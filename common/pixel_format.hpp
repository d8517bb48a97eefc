// How a pixel lies in memory. It compiles with NVRTC too, hence no standard headers.
#pragma once

namespace cupost {

/// Normalised, unless the name ends in `f` for floats, or in `ui` or `i` for integers. The names of packed
/// formats give the channels from the lowest bits up.
// clang-format off
enum class PixelFormat : int {
  // Colour that the built-in stages read and write.
  rgba8, bgra8, rgb10a2, bgr10a2, rgba16, rgba16f, rgba32f,
  // Colour that is converted at both ends of a chain.
  r8, rg8, r16, rg16, r16f, rg16f, r32f, rg32f, rg11b10f,
  // Data, which is moved by whole texels and never mixed.
  d16, d24, d32f,
  r8ui, rg8ui, rgba8ui, r16ui, rg16ui, rgba16ui, r32ui, rg32ui, rgba32ui,
  r8i, rg8i, rgba8i, r16i, rg16i, rgba16i, r32i, rg32i, rgba32i,
};
// clang-format on

constexpr unsigned kLargestSide = 16384;

constexpr bool has_codec(PixelFormat format) { return format <= PixelFormat::rgba32f; }
constexpr bool is_data(PixelFormat format) { return format >= PixelFormat::d16; }
constexpr bool is_integer(PixelFormat format) { return format >= PixelFormat::r8ui; }
constexpr bool is_z_buffer(PixelFormat format) { return is_data(format) && !is_integer(format); }

constexpr bool is_8_bit(PixelFormat format) {
  return format == PixelFormat::rgba8 || format == PixelFormat::bgra8;
}

struct ChannelType {
  enum Kind : int { normalized, floating, unsigned_integer, signed_integer };

  Kind kind;
  int bytes;  ///< a normalised channel of 4 has 24 bits, the lowest

  constexpr bool operator==(const ChannelType& other) const {
    return kind == other.kind && bytes == other.bytes;
  }
};

struct TexelLayout {
  ChannelType channel;
  int channels;  ///< a packed format counts as one

  constexpr int bytes() const { return channel.bytes * channels; }
};

constexpr TexelLayout layout_of(PixelFormat format) {
  constexpr ChannelType kByte{ChannelType::normalized, 1}, kShort{ChannelType::normalized, 2};
  constexpr ChannelType kWord{ChannelType::normalized, 4};
  constexpr ChannelType kHalf{ChannelType::floating, 2}, kFloat{ChannelType::floating, 4};
  constexpr TexelLayout kLayouts[] = {{kByte, 4},  {kByte, 4},  {kWord, 1}, {kWord, 1},  {kShort, 4},
                                      {kHalf, 4},  {kFloat, 4}, {kByte, 1}, {kByte, 2},  {kShort, 1},
                                      {kShort, 2}, {kHalf, 1},  {kHalf, 2}, {kFloat, 1}, {kFloat, 2},
                                      {kFloat, 1}, {kShort, 1}, {kWord, 1}, {kFloat, 1}};
  if (!is_integer(format)) return kLayouts[static_cast<int>(format)];
  const int place = static_cast<int>(format) - static_cast<int>(PixelFormat::r8ui);
  return {{place < 9 ? ChannelType::unsigned_integer : ChannelType::signed_integer, 1 << place % 9 / 3},
          1 << place % 3};
}

constexpr decltype(sizeof(int)) bytes_per_pixel(PixelFormat format) { return layout_of(format).bytes(); }

/// The first format of that layout. There must be one.
constexpr PixelFormat format_of(TexelLayout layout) {
  auto format = PixelFormat::rgba8;
  while (!(layout_of(format).channel == layout.channel) || layout_of(format).channels != layout.channels) {
    format = static_cast<PixelFormat>(static_cast<int>(format) + 1);
  }
  return format;
}

static_assert(format_of({{ChannelType::signed_integer, 2}, 4}) == PixelFormat::rgba16i);
static_assert(format_of({{ChannelType::floating, 4}, 1}) == PixelFormat::r32f);

}  // namespace cupost
