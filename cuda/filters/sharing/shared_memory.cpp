#include "cuda/filters/sharing/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <vector>

#include "common/signals.hpp"
#include "common/text.hpp"
#if CUPOST_HAS_CUDA
#include "cuda/driver/context.hpp"
#endif

namespace cupost::sharing {
namespace {

struct MappedFile : SharedMemory {
  MappedFile(size_t bytes, const std::string& doing) {
    UniqueFd file(memfd_create("cupost-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    const auto resize = [&] { return ftruncate(file.get(), static_cast<off_t>(bytes)); };
    // Sealed, or a reader could shrink it under the application.
    const bool is_made = file && without_signals(resize) == 0 &&
                         fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0;
    descriptor = std::make_shared<UniqueFd>(std::move(file));
    host =
        is_made ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor->get(), 0) : MAP_FAILED;
    if (host == MAP_FAILED) fail("{}: {}", doing, system_message(errno));
    size = bytes;
    address = reinterpret_cast<Address>(host);
  }
  ~MappedFile() override { munmap(host, size); }
};

struct HostBytes final : SharedMemory {
  explicit HostBytes(size_t count) : bytes(count) { address = reinterpret_cast<Address>(bytes.data()); }
  std::vector<std::byte> bytes;
};

#if CUPOST_HAS_CUDA
using gpu::check;
using gpu::driver;

struct PinnedFile final : MappedFile {
  PinnedFile(size_t bytes, const Context& context, const std::string& doing)
      : MappedFile(bytes, doing), pinned(context, doing.c_str(), [this](void** made) {
          return driver().cuMemHostRegister(*made = host, size, CU_MEMHOSTREGISTER_DEVICEMAP);
        }) {
    check(driver().cuMemHostGetDevicePointer(&address, host, 0), doing.c_str());
  }
  gpu::Owned<void*, &gpu::Driver::cuMemHostUnregister> pinned;
};

struct GpuBytes final : SharedMemory {
  GpuBytes(size_t count, const Context& context) : memory(gpu::allocate(context, count)) {
    address = memory.get();
  }
  gpu::Memory memory;
};

struct GpuRange : SharedMemory {
  ~GpuRange() override {
    if (address == 0) return;
    driver().cuMemUnmap(address, size);
    driver().cuMemAddressFree(address, size);
  }
};

struct ExportedGpuMemory final : GpuRange {
  ExportedGpuMemory(size_t least_size, const Context& context, const char* doing) {
    CUmemAllocationProp properties{};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    properties.location.id = context->device();
    size_t step = 0;
    check(driver().cuMemGetAllocationGranularity(&step, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM),
          doing);
    size = (least_size + step - 1) / step * step;

    // The mapping keeps the memory, so the handle is needed only here.
    const gpu::Owned<CUmemGenericAllocationHandle, &gpu::Driver::cuMemRelease> handle(
        context, doing, [&](auto* made) { return driver().cuMemCreate(made, size, &properties, 0); });
    int fd = -1;
    check(driver().cuMemExportToShareableHandle(&fd, handle.get(), properties.requestedHandleTypes, 0),
          doing);
    descriptor = std::make_shared<UniqueFd>(fd);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    check(driver().cuMemAddressReserve(&address, size, 0, 0, 0), doing);
    check(driver().cuMemMap(address, size, 0, handle.get(), 0), doing);
    const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    check(driver().cuMemSetAccess(address, size, &access, 1), doing);
    CUuuid uuid{};
    check(driver().cuDeviceGetUuid(&uuid, context->device()), doing);
    std::memcpy(device.data(), uuid.bytes, sizeof uuid.bytes);
  }
};
#endif

}  // namespace

std::unique_ptr<SharedMemory> host_memory(size_t size, [[maybe_unused]] const Context& context,
                                          const std::string& doing) {
#if CUPOST_HAS_CUDA
  if (context) return std::make_unique<PinnedFile>(size, context, doing);
#endif
  return std::make_unique<MappedFile>(size, doing);
}

std::unique_ptr<SharedMemory> device_memory(size_t size, const Context& context, const std::string& doing) {
#if CUPOST_HAS_CUDA
  if (context) return std::make_unique<ExportedGpuMemory>(size, context, doing.c_str());
#endif
  return host_memory(size, context, doing);
}

std::unique_ptr<SharedMemory> private_memory(size_t size, [[maybe_unused]] const Context& context) {
#if CUPOST_HAS_CUDA
  if (context) return std::make_unique<GpuBytes>(size, context);
#endif
  return std::make_unique<HostBytes>(size);
}

}  // namespace cupost::sharing
