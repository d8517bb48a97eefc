#include "cuda/driver/api.hpp"

#include <dlfcn.h>

#include "common/fork.hpp"
#include "common/text.hpp"

namespace cupost::gpu {
namespace {

template <class Function>
void resolve(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function == nullptr) fail("the NVIDIA driver is too old: libcuda.so.1 lacks {}; update it", name);
}

void check_with(const Driver& cuda, CUresult result, const char* doing) {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  const char* text = nullptr;
  cuda.cuGetErrorName(result, &name);
  cuda.cuGetErrorString(result, &text);
  fail("{}: {} ({})", doing, text != nullptr ? text : "unknown error",
       name != nullptr ? name : std::to_string(result));
}

Driver open_driver() {
  // Never closed: the driver has threads and exit handlers of its own.
  void* const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    fail("CUDA is not installed ({}); install the NVIDIA driver's libcuda", dlerror());
  }
  Driver cuda;
  decltype(&cuDriverGetVersion) get_version = nullptr;
  resolve(library, "cuDriverGetVersion", get_version);
  if (get_version(&cuda.version) != CUDA_SUCCESS || cuda.version / 1000 < CUDA_VERSION / 1000) {
    fail("the NVIDIA driver is too old: it offers CUDA {}.{} and this build needs {}.0; update it",
         cuda.version / 1000, cuda.version % 1000 / 10, CUDA_VERSION / 1000);
  }
#define CUPOST_SPELL(name) #name
#define CUPOST_RESOLVE(name) resolve(library, CUPOST_SPELL(name), cuda.name);
  CUPOST_DRIVER_FUNCTIONS(CUPOST_RESOLVE)
  CUPOST_RESOLVE(cuCtxCreate_v2)
  check_with(cuda, cuda.cuInit(0), "starting CUDA");
  return cuda;
}

}  // namespace

const Driver& driver() {
  struct Opened {
    Driver cuda = open_driver();
  };
  return per_process<Opened>().cuda;
}

void check(CUresult result, const char* doing) {
  if (result != CUDA_SUCCESS) check_with(driver(), result, doing);
}

}  // namespace cupost::gpu
