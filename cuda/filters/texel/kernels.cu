#include "cuda/filters/texel/kernels.hpp"

namespace cupost::texel {

template <class Kernel>
CUPOST_PORTABLE void run_thread(const Kernel& kernel) {
  const int x = blockIdx.x * kBlockWidth + threadIdx.x, y = blockIdx.y * kBlockHeight + threadIdx.y;
  if (x < kernel.width && y < kernel.height) kernel.run(x, y);
}

#define CUPOST_DEFINE(name, Kernel)                                                              \
  extern "C" __global__ void name(const __grid_constant__ Kernel kernel) { run_thread(kernel); } \
  extern "C" __global__ void name##_batch(const BatchArguments launches) {                       \
    const Kernel kernel = arguments_in<Kernel>(launches);                                        \
    run_thread(kernel);                                                                          \
  }
CUPOST_TEXEL_KERNELS(CUPOST_DEFINE)

}  // namespace cupost::texel
