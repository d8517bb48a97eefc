// Comes before every kernel file: the bodies of what <cupost/kernel.cuh> declares.
#pragma once

// Under another name, so that `using namespace cupost` brings a kernel file the public names alone.
#define cupost cupost_engine
#include "cuda/device/image_access.cuh"
#undef cupost

#include <cupost/kernel.cuh>

#include <cupost/detail/parameters.cuh>

namespace cupost::detail {

namespace engine = cupost_engine;

CUPOST_PORTABLE engine::ImageView view_of(const KernelImage& image) {
  return {image.handle, image.pitch, static_cast<engine::PixelFormat>(image.format)};
}

CUPOST_PORTABLE float4 color_of(const engine::Texel& texel) {
  return {texel.color.r, texel.color.g, texel.color.b, texel.alpha};
}

CUPOST_PORTABLE engine::Texel texel_of(float4 color, float /*alpha*/ = 0) {
  return {{color.x, color.y, color.z}, color.w};
}
CUPOST_PORTABLE engine::Texel texel_of(float3 color, float alpha) { return texel_of(rgba(color, alpha)); }

CUPOST_PORTABLE void fetch_values(KernelArguments& arguments) {
  if (arguments.frame == 0) return;
  const auto* const words = engine::global_pointer<const engine::Word>(arguments.frame);
  CUPOST_UNROLL
  for (int i = 0; i < 4; ++i) arguments.values[i] = __ldg(words + i);
  arguments.frame = 0;
}

CUPOST_PORTABLE engine::FrameValues values_of(KernelArguments arguments) {
  fetch_values(arguments);
  const unsigned* const words = arguments.values;
  return {words[0], words[1], engine::from_bits(words[2]), engine::from_bits(words[3])};
}

/// The turn is taken from the frame's values on the GPU, so that a recorded launch stays valid.
CUPOST_PORTABLE float4* history_at(const KernelArguments& arguments, int x, int y, unsigned frames_ago) {
  const unsigned row = (values_of(arguments).number + frames_ago) % 2 * arguments.height + y;
  return engine::global_pointer<float4>(arguments.history.handle +
                                        engine::Address{arguments.history.pitch} * row) +
         x;
}

#ifdef CUPOST_DETAIL_SHADE
struct Entry {
  /// Loads and stores 16 bytes at a time, as the built-in filters do. With `Bytes` the input has 8 bits a
  /// channel, and reads of other pixels need not ask.
  template <bool Bytes, class Shade>
  static CUPOST_PORTABLE void run(KernelArguments arguments, Shade shade) {
    fetch_values(arguments);  // once, not at each use
    const int x = (blockIdx.x * kShadeThreadsAcross + threadIdx.x) * 4;
    const int top = (blockIdx.y * kShadeThreadsDown + threadIdx.y) * kShadeRows;
    if (x >= arguments.width || top >= arguments.height) return;
    const engine::ImageView input = view_of(arguments.input);
    const engine::ImageView output = view_of(arguments.output);

    engine::Quad rows[kShadeRows];
    const auto load = [&](auto codec) {
      engine::RawQuad<decltype(codec)> raw[kShadeRows];
      CUPOST_UNROLL
      for (int row = 0; row < kShadeRows; ++row) {
        raw[row].read(input, x, min(top + row, arguments.height - 1), arguments.width);
      }
      CUPOST_UNROLL
      for (int row = 0; row < kShadeRows; ++row) rows[row] = raw[row].decode(codec);
    };
    if constexpr (Bytes) {
      load(engine::ByteCodec{input.format == engine::PixelFormat::bgra8});
    } else {
      engine::with_codec(input.format, load);
    }

    static_assert(kShadeRows == 2);
#pragma unroll 1
    for (int y = top; y < min(top + kShadeRows, arguments.height); ++y) {
      // Shifting keeps the rows in registers, where an index would put them in memory.
      engine::Quad quad = rows[0];
      rows[0] = rows[1];
      CUPOST_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (x + i < arguments.width) shade_pixel<Bytes>(arguments, x + i, y, quad.texels[i], shade);
      }
      engine::with_codec(output.format,
                         [&](auto codec) { engine::write_quad(codec, output, x, y, arguments.width, quad); });
    }
  }

  template <bool Bytes, class Shade>
  static CUPOST_PORTABLE void shade_pixel(const KernelArguments& arguments, int x, int y,
                                          engine::Texel& texel, Shade shade) {
    Frame frame;
    frame.arguments_ = arguments;
    frame.reads_bytes_ = Bytes;
    frame.own_x_ = x;
    frame.own_y_ = y;
    frame.own_color_ = color_of(texel);
    texel = texel_of(shade(frame, x, y), texel.alpha);
#ifdef CUPOST_DETAIL_HISTORY
    *history_at(arguments, x, y, 0) = color_of(texel);
#endif
  }
};
#else
template <class Function>
constexpr bool kIsProcess = false;
template <>
constexpr bool kIsProcess<void (*)(Frame)> = true;

#if CUPOST_DETAIL_PARAMETER_COUNT > 0
/// Takes the place of the word `process` where that is defined. The file's `__global__` and launch bounds
/// then belong to a kernel that takes the parameters in, and its body to a function that this calls.
#define CUPOST_DETAIL_PROCESS(...)                                            \
  cupost_process(const cupost::detail::Launch<cupost::Frame> cupost_launch) { \
    cupost::detail::run_process(cupost_launch.cupost_begin());                \
  }                                                                           \
  CUPOST_PORTABLE void cupost_process_body(__VA_ARGS__)
#undef __grid_constant__
#define __grid_constant__

CUPOST_PORTABLE void run_process(const Frame& frame);
#endif
#endif

}  // namespace cupost::detail

namespace cupost {

CUPOST_PORTABLE unsigned Frame::number() const { return detail::values_of(arguments_).number; }
CUPOST_PORTABLE float Frame::time() const { return detail::values_of(arguments_).time; }
CUPOST_PORTABLE float Frame::delta() const { return detail::values_of(arguments_).delta; }
CUPOST_PORTABLE bool Frame::has_previous() const { return detail::values_of(arguments_).age != 0; }

CUPOST_PORTABLE float4 Frame::input(int x, int y) const {
  using namespace cupost_engine;
  const ImageView view = detail::view_of(arguments_.input);
#ifdef CUPOST_DETAIL_SHADE
  // The compiler decides this where `shade` passes on its own coordinates, and the read then costs nothing.
  if (x == own_x_ && y == own_y_) return own_color_;
  const bool reads_bytes = reads_bytes_;
#else
  const bool reads_bytes = view.format <= PixelFormat::bgra8;
#endif
  x = max(0, min(x, width() - 1));
  y = max(0, min(y, height() - 1));
  if (reads_bytes) {
    return detail::color_of(read_texel(ByteCodec{view.format == PixelFormat::bgra8}, view, x, y));
  }
  if (view.format == PixelFormat::rgba16f) return detail::color_of(read_texel(HalfCodec{}, view, x, y));
  return detail::color_of(read_any_texel(view, x, y));
}

CUPOST_PORTABLE float4 Frame::sample(float x, float y) const {
  x = clamp(x - 0.5F, 0, width() - 1);
  y = clamp(y - 0.5F, 0, height() - 1);
  const int left = x;
  const int top = y;
  return mix(mix(input(left, top), input(left + 1, top), x - left),
             mix(input(left, top + 1), input(left + 1, top + 1), x - left), y - top);
}

CUPOST_PORTABLE bool Frame::has_depth() const {
  return arguments_.depth.handle != 0 &&
         __ldg(detail::engine::global_pointer<unsigned>(arguments_.depth.handle)) != ~0U;
}

CUPOST_PORTABLE float Frame::depth(int x, int y) const {
  using namespace cupost_engine;
  if (!has_depth()) return 1;
  const Address row =
      arguments_.depth.handle + Address{arguments_.depth.pitch} * max(0, min(y, height() - 1));
  return __ldg(global_pointer<float>(row) + max(0, min(x, width() - 1)));
}

#ifdef CUPOST_DETAIL_HISTORY
CUPOST_PORTABLE float4 Frame::previous(int x, int y) const {
  if (!has_previous()) return input(x, y);
  return __ldg(detail::history_at(arguments_, max(0, min(x, width() - 1)), max(0, min(y, height() - 1)), 1));
}
#endif

#ifndef CUPOST_DETAIL_SHADE
CUPOST_PORTABLE void Frame::write(int x, int y, float4 color) const {
  using namespace cupost_engine;
  if (x < 0 || y < 0 || x >= width() || y >= height()) return;
  const ImageView view = detail::view_of(arguments_.output);
  with_codec(view.format, [&](auto codec) {
    constexpr int kWords = decltype(codec)::kWords;
    Word words[kWords];
    codec.encode(detail::texel_of(color), words);
    write_words<kWords>(view, x * kWords, y, words);
  });
#ifdef CUPOST_DETAIL_HISTORY
  *detail::history_at(arguments_, x, y, 0) = color;
#endif
}
#endif

}  // namespace cupost
