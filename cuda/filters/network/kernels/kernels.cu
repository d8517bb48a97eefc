// The kernels that networks are run with. launches.cpp spells their names.
#include <type_traits>
#include <utility>

#include "cuda/filters/network/kernels/convolution.cuh"
#include "cuda/filters/network/kernels/operators.hpp"
#include "cuda/filters/network/kernels/pictures.hpp"
#include "cuda/filters/network/kernels/strip.cuh"

namespace cupost::network {

template <int Blocks>
__global__ void __launch_bounds__(ConvolutionArguments::kWarps* kLanes, Blocks > 2 ? 2 : 5 - Blocks)
    convolution(const __grid_constant__ ConvolutionArguments arguments) {
  run_convolution<Blocks>(arguments);
}

template <int Blocks, bool HasHead, int Middle, bool HasTail>
__global__ void __launch_bounds__(StripArguments::kWarps* kLanes, 2)
    strip(const __grid_constant__ StripArguments arguments) {
  Strip<Blocks, HasHead, Middle, HasTail>::run(arguments);
}

#define CUPOST_OPERATOR(name, Operator)                                                    \
  extern "C" __global__ void name(const __grid_constant__ operators::Operator operation) { \
    operators::run(operation, blockIdx.x* operators::kThreads + threadIdx.x, blockIdx.y);  \
  }
CUPOST_OPERATOR(cupost_network_copy, Copy)
CUPOST_OPERATOR(cupost_network_combine, Combine)
CUPOST_OPERATOR(cupost_network_gather, Gather)
CUPOST_OPERATOR(cupost_network_shuffle, Shuffle)
CUPOST_OPERATOR(cupost_network_resample, Resample)
CUPOST_OPERATOR(cupost_network_pool, Pool)
CUPOST_OPERATOR(cupost_network_statistics, Statistics)

/// Calls body(source). Bytes, which nearly every frame has, get code of their own.
template <class Body>
CUPOST_PORTABLE void with_source(const ImageView& view, Body body) {
  if (view.format <= PixelFormat::bgra8) {
    body([&](int x, int y) { return read_texel(ByteCodec{view.format == PixelFormat::bgra8}, view, x, y); });
  } else {
    body([&](int x, int y) {
      const Texel texel = read_any_texel(view, x, y);
      return Texel{sanitized(texel.color), sanitized(texel.alpha)};
    });
  }
}

CUPOST_PORTABLE int thread_x() { return blockIdx.x * kPictureColumns + threadIdx.x; }
CUPOST_PORTABLE int thread_y() { return blockIdx.y * kPictureRows + threadIdx.y; }

extern "C" __global__ void cupost_network_load(const __grid_constant__ LoadArguments load) {
  constexpr int kRows = LoadArguments::kRowsOfThread;
  const int x = thread_x(), top = kRows * thread_y();
  if (x >= load.output.width) return;
  FloatQuad values[kRows];
  with_source(load.picture.view, [&](auto source) {
    CUPOST_UNROLL
    for (int i = 0; i < kRows; ++i) values[i] = load.values(source, x, top + i);
  });
  CUPOST_UNROLL
  for (int i = 0; i < kRows; ++i) {
    if (top + i < load.output.height) load.output.write(x, top + i, 0, values[i]);
  }
}

CUPOST_PORTABLE void write_texels(const StoreArguments& store, int x, int y, const Texel (&texels)[4]) {
  with_codec(store.output.format, [&](auto codec) {
    write_quad(codec, store.output, x, y, store.width, {{texels[0], texels[1], texels[2], texels[3]}});
  });
}

extern "C" __global__ void cupost_network_store(const __grid_constant__ StoreArguments store) {
  const int x = 4 * thread_x(), y = thread_y();
  if (x >= store.width || y >= store.height) return;
  Texel texels[4];
  with_source(store.picture.view, [&](auto source) {
    CUPOST_UNROLL
    for (int i = 0; i < 4; ++i) texels[i] = store.texel(source, min(x + i, store.width - 1), y);
  });
  write_texels(store, x, y, texels);
}

extern "C" __global__ void cupost_network_store_doubled(const __grid_constant__ StoreArguments store) {
  const int x = 2 * thread_x(), y = thread_y();
  if (x >= store.picture.width || y >= store.picture.height) return;
  Texel texels[2][4];
  with_source(store.picture.view, [&](auto source) { store.doubled(source, x, y, texels); });
  write_texels(store, 2 * x, 2 * y, texels[0]);
  write_texels(store, 2 * x, 2 * y + 1, texels[1]);
}

template <int Blocks, int... Index>
void instantiate_strips(std::integer_sequence<int, Index...>, void (**kernel)(StripArguments)) {
  ((*kernel = strip<Blocks, Index % 2 != 0, Index / 4 + 1, Index / 2 % 2 != 0>), ...);
}

/// Never called: naming the kernels in host code is what makes nvcc emit them.
void instantiate_all(void (**strips)(StripArguments), void (**kernel)(ConvolutionArguments)) {
  instantiate_strips<1>(std::make_integer_sequence<int, 4 * StripShape{1}.most_middle()>{}, strips);
  instantiate_strips<2>(std::make_integer_sequence<int, 4 * StripShape{2}.most_middle()>{}, strips);
  for (const auto instance : {convolution<1>, convolution<2>, convolution<3>, convolution<4>})
    *kernel = instance;
}

}  // namespace cupost::network
