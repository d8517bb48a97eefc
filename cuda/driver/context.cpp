#include "cuda/driver/context.hpp"

#include <chrono>
#include <cstring>

#include "common/log.hpp"

namespace cupost::gpu {

CUdevice find_device(const std::optional<Uuid>& uuid) {
  int count = 0;
  check(driver().cuDeviceGetCount(&count), "listing CUDA devices");
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    CUdevice device = 0;
    CUuuid found{};
    check(driver().cuDeviceGet(&device, ordinal), "listing CUDA devices");
    check(driver().cuDeviceGetUuid(&found, device), "listing CUDA devices");
    if (!uuid || std::memcmp(found.bytes, uuid->data(), uuid->size()) == 0) return device;
  }
  fail("CUDA does not see this GPU among its {} devices; check CUDA_VISIBLE_DEVICES", count);
}

int architecture_of(CUdevice device) {
  const auto attribute = [device](CUdevice_attribute which) {
    int value = 0;
    check(driver().cuDeviceGetAttribute(&value, which, device), "asking for the GPU's generation");
    return value;
  };
  return attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
         attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

std::shared_ptr<Context> Context::open(std::shared_ptr<const Module> built_in,
                                       const std::optional<Uuid>& uuid) {
  auto context = std::make_shared<Context>(find_device(uuid), std::move(built_in));
  context->load(context->built_in_);
  return context;
}

std::shared_ptr<Context> Context::share_primary(std::shared_ptr<const Module> built_in, int ordinal) {
  CUdevice device = 0;
  check(driver().cuDeviceGet(&device, ordinal), "finding the array's GPU");
  return std::make_shared<Context>(device, std::move(built_in), true);
}

Context::Context(CUdevice device, std::shared_ptr<const Module> built_in, bool is_primary)
    : device_(device), is_primary_(is_primary), built_in_(std::move(built_in)) {
  if (is_primary) {
    check(driver().cuDevicePrimaryCtxRetain(&context_, device), "joining the GPU's primary context");
    return;
  }
  // A new context is pushed onto the thread's stack.
  check(driver().cuCtxCreate_v2(&context_, CU_CTX_SCHED_AUTO, device), "creating a CUDA context");
  CUcontext popped = nullptr;
  driver().cuCtxPopCurrent(&popped);
}

Context::~Context() {
  {
    const Current current(*this);
    tables_.clear();
    modules_.clear();
  }
  if (is_primary_) {
    driver().cuDevicePrimaryCtxRelease(device_);
  } else {
    driver().cuCtxDestroy(context_);
  }
}

std::string Context::device_name() const {
  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), name.size() - 1, device_), "asking for the GPU's name");
  return name.data();
}

Context::LoadedModule::LoadedModule(const Module& module, CUdevice device)
    : handle(nullptr, driver().cuModuleUnload) {
  const std::string doing = "loading " + module.description();
  const Module::Code code = module.code([device] { return architecture_of(device); });
  const auto start = std::chrono::steady_clock::now();
  CUmodule made = nullptr;
  check(driver().cuModuleLoadData(&made, code.bytes.data()), doing.c_str());
  handle.reset(made);
  // CUDA loads a kernel when it is first named, and may then wait for streams that wait for the application.
  for (const std::string& entry : module.entries()) {
    check(driver().cuModuleGetFunction(&kernels[entry], made, entry.c_str()), doing.c_str());
  }
  log::debug("{}: loaded onto the GPU in {:.2f} ms", module.description(),
             std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
}

const Context::LoadedModule& Context::loaded(const std::shared_ptr<const Module>& module) {
  const Current current(*this);
  return modules_.get(module, device_);
}

CUfunction Context::kernel(const std::shared_ptr<const Module>& module, const std::string& entry) {
  return loaded(module).kernels.at(entry);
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
  modules_.free_unused();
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
