// Whatever else cupost looks up exists too, and says that it is not supported.
#include "cuda/driver/api.hpp"

#define SPELL(symbol) #symbol
#define SYMBOL(name) SPELL(name)
#define UNSUPPORTED(name)                                 \
  [[gnu::weak]] CUresult stub_##name() asm(SYMBOL(name)); \
  CUresult stub_##name() { return CUDA_ERROR_NOT_SUPPORTED; }

CUPOST_DRIVER_FUNCTIONS(UNSUPPORTED)
