#include <cstring>

#include "cuda/filters/texel/launches.hpp"

namespace cupost::texel {

template <class Kernel>
void run_row(const void* arguments, int y, float* /*scratch*/) {
  Kernel kernel;
  std::memcpy(static_cast<void*>(&kernel), arguments, sizeof kernel);
  for (int x = 0; x < kernel.width; ++x) kernel.run(x, y);
}

#define CUPOST_INSTANTIATE(name, Kernel) template void run_row<Kernel>(const void*, int, float*);
CUPOST_TEXEL_KERNELS(CUPOST_INSTANTIATE)

}  // namespace cupost::texel
