#include "cuda/filters/texel/kernels.hpp"

namespace cupost::texel {

template <class Kernel>
CUPOST_PORTABLE void run_thread(const Kernel& kernel) {
  const int x = blockIdx.x * kBlockWidth + threadIdx.x, y = blockIdx.y * kBlockHeight + threadIdx.y;
  if (x < kernel.width && y < kernel.height) kernel.run(x, y);
}

/// A kernel may ask for room for that many blocks on a multiprocessor, which limits its registers.
template <class Kernel>
constexpr int kBlocksOf = 0;
template <class Kernel>
requires requires { Kernel::kLeastBlocks; }
constexpr int kBlocksOf<Kernel> = Kernel::kLeastBlocks;

#define CUPOST_DEFINE(name, Kernel)                                                                     \
  extern "C" __global__ void __launch_bounds__(kBlocksOf<Kernel> != 0 ? kBlockWidth * kBlockHeight : 0, \
                                               kBlocksOf<Kernel>)                                       \
      name(const __grid_constant__ Kernel kernel) {                                                     \
    run_thread(kernel);                                                                                 \
  }                                                                                                     \
  extern "C" __global__ void name##_batch(const BatchArguments launches) {                              \
    const Kernel kernel = arguments_in<Kernel>(launches);                                               \
    run_thread(kernel);                                                                                 \
  }
CUPOST_TEXEL_KERNELS(CUPOST_DEFINE)

}  // namespace cupost::texel
