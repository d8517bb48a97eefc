#include "tools/bench/npp.hpp"

#include <dlfcn.h>

#include "common/text.hpp"

namespace cupost::bench {
namespace {

constexpr int kReplicate = 2;
constexpr int kMask5 = 201;
constexpr int kMask15 = 800;

void* open_library() {
  const std::string home = environment("CUDA_HOME");
  for (const std::string& folder : {std::string(), home + "/lib64/", std::string("/usr/local/cuda/lib64/")}) {
    const std::string version = formatted(".so.{}", CUDA_VERSION / 1000);
    if (dlopen((folder + "libnppc" + version).c_str(), RTLD_NOW) == nullptr) continue;
    if (void* library = dlopen((folder + "libnppif" + version).c_str(), RTLD_NOW)) return library;
  }
  fail("it is not installed");
}

void check_status(int status) {
  if (status < 0) fail("NPP returned error {}", status);
}

}  // namespace

Npp::Npp(const gpu::Context& context, CUstream stream) {
  void* const library = open_library();
  gaussian_ = reinterpret_cast<decltype(gaussian_)>(dlsym(library, "nppiFilterGaussBorder_8u_C4R_Ctx"));
  bilateral_ =
      reinterpret_cast<decltype(bilateral_)>(dlsym(library, "nppiFilterBilateralGaussBorder_8u_C3R_Ctx"));
  if (gaussian_ == nullptr || bilateral_ == nullptr) fail("it lacks the filters");
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    gpu::check(gpu::driver().cuDeviceGetAttribute(&value, which, context.device()), "describing the GPU");
    return value;
  };
  stream_ = {stream,
             context.device(),
             attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
             attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
             attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
             static_cast<size_t>(attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)),
             context.architecture() / 10,
             context.architecture() % 10,
             CU_STREAM_NON_BLOCKING};
}

void Npp::gaussian(const ImageView& from, const ImageView& to, const FrameFormat& format, int side) const {
  const Pair size{static_cast<int>(format.width), static_cast<int>(format.height)};
  check_status(gaussian_(from.handle, static_cast<int>(from.pitch), size, {}, to.handle,
                         static_cast<int>(to.pitch), size, side == 5 ? kMask5 : kMask15, kReplicate,
                         stream_));
}

void Npp::bilateral(const ImageView& from, const ImageView& to, const FrameFormat& format) const {
  const Pair size{static_cast<int>(format.width), static_cast<int>(format.height)};
  check_status(bilateral_(from.handle, static_cast<int>(from.pitch), size, {}, to.handle,
                          static_cast<int>(to.pitch), size, 2, 1, 650, 4, kReplicate, stream_));
}

}  // namespace cupost::bench
