#include "cuda/driver/context.hpp"

#include <cstring>

#include "common/log.hpp"
#include "cuda/device/fatbin.hpp"
#include "cuda/graph/stages.hpp"

namespace cupost::gpu {

std::shared_ptr<Context> Context::open(const std::optional<Uuid>& uuid) {
  int count = 0;
  check(driver().cuDeviceGetCount(&count), "listing CUDA devices");
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    CUdevice device = 0;
    CUuuid found{};
    check(driver().cuDeviceGet(&device, ordinal), "listing CUDA devices");
    check(driver().cuDeviceGetUuid(&found, device), "listing CUDA devices");
    if (!uuid || std::memcmp(found.bytes, uuid->data(), uuid->size()) == 0) {
      auto context = std::make_shared<Context>(device);
      // CUDA loads a kernel when it is first named, and may then wait for streams that wait for the
      // application.
      for (const std::string& name : kernel_names()) context->kernel(name);
      return context;
    }
  }
  fail("CUDA does not see this GPU among its {} devices; check CUDA_VISIBLE_DEVICES", count);
}

Context::Context(CUdevice device) : device_(device) {
  // A new context is pushed onto the thread's stack.
  check(driver().cuCtxCreate_v2(&context_, CU_CTX_SCHED_AUTO, device), "creating a CUDA context");
  const CUresult loaded = driver().cuModuleLoadData(&kernels_, built_in_kernels().data());
  CUcontext popped = nullptr;
  driver().cuCtxPopCurrent(&popped);
  if (loaded != CUDA_SUCCESS) driver().cuCtxDestroy(context_);
  check(loaded, "loading the built-in kernels");
}

Context::~Context() {
  {
    const Current current(*this);
    tables_.clear();
  }
  driver().cuCtxDestroy(context_);
}

std::string Context::device_name() const {
  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), name.size() - 1, device_), "asking for the GPU's name");
  return name.data();
}

int Context::architecture() const {
  const auto attribute = [this](CUdevice_attribute which) {
    int value = 0;
    check(driver().cuDeviceGetAttribute(&value, which, device_), "asking for the GPU's generation");
    return value;
  };
  return attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
         attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

CUfunction Context::kernel(const std::string& name) const {
  const Current current(*this);
  CUfunction function = nullptr;
  check(driver().cuModuleGetFunction(&function, kernels_, name.c_str()), "loading a kernel");
  return function;
}

Context::UploadedTable::UploadedTable(const SharedTable& table, CUstream stream) {
  const std::string doing = "uploading " + table.name;
  log::debug("{}: {} bytes", doing, table.bytes.size());
  check(driver().cuMemAlloc(&address, table.bytes.size()), doing.c_str());
  CUresult result = driver().cuMemcpyHtoDAsync(address, table.bytes.data(), table.bytes.size(), stream);
  if (result == CUDA_SUCCESS) result = driver().cuStreamSynchronize(stream);
  if (result != CUDA_SUCCESS) driver().cuMemFree(address);
  check(result, doing.c_str());
}

CUdeviceptr Context::upload(const std::shared_ptr<const SharedTable>& table, CUstream stream) {
  const Current current(*this);
  return tables_.get(table, stream).address;
}

void Context::free_unused() {
  const Current current(*this);
  tables_.free_unused();
}

Memory allocate(const std::shared_ptr<Context>& context, size_t size) {
  return {context, "allocating GPU memory",
          [&](CUdeviceptr* memory) { return driver().cuMemAlloc(memory, size); }};
}

Stream make_stream(const std::shared_ptr<Context>& context) {
  return {context, "creating a CUDA stream",
          [](CUstream* stream) { return driver().cuStreamCreate(stream, CU_STREAM_NON_BLOCKING); }};
}

Event make_event(const std::shared_ptr<Context>& context) {
  return {context, "creating a CUDA event",
          [](CUevent* event) { return driver().cuEventCreate(event, CU_EVENT_DEFAULT); }};
}

}  // namespace cupost::gpu
