// The driver, its device, and contexts.
#include <algorithm>

#include "tests/doubles/cuda/objects.hpp"
#include "tests/doubles/sharing.hpp"

namespace cupost::doubles {

Process& process() {
  static Process process;
  return process;
}

/// Outlives the thread's destructors, which run before the application's exit handlers.
std::vector<Context*>& new_context_stack() {
  static auto& all = *new std::deque<std::vector<Context*>>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  return all.emplace_back();
}

std::vector<Context*>& context_stack() {
  thread_local std::vector<Context*>& stack = new_context_stack();
  return stack;
}

Context& current() {
  if (!context_stack().empty()) return *context_stack().back();
  misuse("a CUDA call with no current context");
  throw Refused{CUDA_ERROR_INVALID_CONTEXT};
}

void Context::synchronize() {
  std::unique_lock lock(mutex);
  const auto all = streams;
  lock.unlock();
  for (const auto& stream : all) stream->synchronize();
}

}  // namespace cupost::doubles

using namespace cupost::doubles;

CUresult cuDriverGetVersion(int* version) {
  const int named = std::atoi(setting("CUPOST_TEST_CUDA_VERSION"));
  *version = named != 0 ? named : CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned) {
  return fallible(__func__, [] {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    if (visible && !*visible) throw Refused{CUDA_ERROR_NO_DEVICE};
    // CUDA does not survive a fork.
    if (process().started_in != 0 && process().started_in != getpid()) {
      throw Refused{CUDA_ERROR_NOT_INITIALIZED};
    }
    process().started_in = getpid();
  });
}

CUresult cuGetErrorName(CUresult, const char** name) {
  *name = "CUDA_ERROR_SIMULATED";
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult, const char** text) {
  *text = "a simulated failure";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  return fallible(__func__, [&] { *count = 1; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return fallible(__func__, [&] { *device = ordinal; });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  return fallible(__func__, [&] { std::snprintf(name, size, "simulated GPU"); });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice) {
  return fallible(__func__, [&] {
    std::ranges::copy(kDeviceUuid, uuid->bytes);
    if (*setting("CUPOST_TEST_OTHER_GPU")) ++uuid->bytes[15];
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  return fallible(__func__,
                  [&] { *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0; });
}

extern "C" CUresult cuCtxCreate_v2(CUcontext* context, unsigned, CUdevice) {
  return fallible(__func__,
                  [&] { *context = reinterpret_cast<CUcontext>(context_stack().emplace_back(new Context)); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  static auto* const primary = new Context;
  return fallible(__func__, [&] { *context = reinterpret_cast<CUcontext>(primary); });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }

CUresult cuCtxDestroy(CUcontext handle) {
  const std::unique_ptr<Context> context(reinterpret_cast<Context*>(handle));
  context->synchronize();
  if (!context->objects.empty()) {
    misuse(std::to_string(context->objects.size()) + " CUDA objects were leaked");
  }
  std::erase(context_stack(), context.get());
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  context_stack().push_back(reinterpret_cast<Context*>(context));
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return unfailing([&] {
    *context = reinterpret_cast<CUcontext>(&current());
    context_stack().pop_back();
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  if (!context_stack().empty()) context_stack().pop_back();
  return context ? cuCtxPushCurrent(context) : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = context_stack().empty() ? nullptr : reinterpret_cast<CUcontext>(&current());
  return CUDA_SUCCESS;
}
