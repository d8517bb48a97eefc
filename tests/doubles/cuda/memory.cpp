// Memory: CUDA's own, and what it imports. Device addresses are host addresses.
#include <sys/mman.h>

#include "common/files.hpp"
#include "cuda/device/arguments.hpp"
#include "tests/doubles/cuda/objects.hpp"
#include "tests/doubles/sharing.hpp"

using namespace cupost::doubles;
using cupost::UniqueFd;

namespace {

constexpr size_t kAllMemory = size_t{16} << 30;
constexpr size_t kGranularity = size_t{2} << 20;

/// Mappings hold a share of it.
struct Import {
  explicit Import(SharedMemory& memory) : memory(memory) {
    ++memory.imports;
    process().memory_in_use += memory.size;
  }
  ~Import() {
    --memory.imports;
    process().memory_in_use -= memory.size;
  }

  SharedMemory& memory;
};

struct Array {
  std::shared_ptr<Import> import;
  cupost::ImageView rows;
  unsigned flags;
};

void require(bool condition, const char* rule) {
  if (condition) return;
  misuse(rule);
  throw Refused{CUDA_ERROR_INVALID_VALUE};
}

/// Freeing waits for all work in the context.
template <class Handle>
CUresult release_when_idle(Handle handle) {
  return unfailing([&] {
    current().synchronize();
    release(handle);
  });
}

}  // namespace

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  return fallible(__func__, [&] {
    process().memory_in_use += size;
    adopt(address,
          std::shared_ptr<void>(std::aligned_alloc(512, (size + 511) / 512 * 512), [size](void* bytes) {
            std::free(bytes);
            process().memory_in_use -= size;
          }));
  });
}

CUresult cuMemFree(CUdeviceptr address) { return release_when_idle(address); }

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return fallible(__func__, [&] {
    *total = kAllMemory;
    *free = kAllMemory - process().memory_in_use;
  });
}

CUresult cuImportExternalMemory(CUexternalMemory* import, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC* info) {
  return fallible(__func__, [&] {
    auto* memory = read_record<SharedMemory>(info->handle.fd);
    require(memory && info->size == memory->size, "an import has the size of its allocation");
    require(memory->dedicated == ((info->flags & CUDA_EXTERNAL_MEMORY_DEDICATED) != 0),
            "an import is marked as dedicated if its allocation is");
    adopt(import, std::make_shared<Import>(*memory));
    close(info->handle.fd);
  });
}

CUresult cuDestroyExternalMemory(CUexternalMemory import) {
  return unfailing([&] {
    if (find<Import>(import).use_count() > 2) misuse("destroying an import that is still mapped");
    release(import);
  });
}

CUresult cuExternalMemoryGetMappedBuffer(CUdeviceptr* address, CUexternalMemory handle,
                                         const CUDA_EXTERNAL_MEMORY_BUFFER_DESC* info) {
  return fallible(__func__, [&] {
    const std::shared_ptr<Import> import = find<Import>(handle);
    require(info->offset + info->size <= import->memory.size, "a buffer lies within its import");
    adopt(address, std::shared_ptr<void>(import, import->memory.bytes + info->offset));
  });
}

CUresult cuExternalMemoryGetMappedMipmappedArray(CUmipmappedArray* array, CUexternalMemory handle,
                                                 const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC* info) {
  return fallible(__func__, [&] {
    const std::shared_ptr<Import> import = find<Import>(handle);
    const std::lock_guard lock(import->memory.mutex);
    const SharedMemory::Image& image = import->memory.images[info->offset];
    const CUDA_ARRAY3D_DESCRIPTOR& shape = info->arrayDesc;
    require(image.width == shape.Width && image.height == shape.Height && shape.Depth == 0,
            "an array has the size of its image");
    require(image.is_attachment == ((shape.Flags & CUDA_ARRAY3D_COLOR_ATTACHMENT) != 0),
            "an array is marked as a colour attachment if its image is one");
    const cupost::ImageView rows{reinterpret_cast<cupost::Address>(import->memory.bytes + info->offset),
                                 static_cast<cupost::Word>(image.pitch)};
    adopt(array, std::make_shared<Array>(Array{import, rows, shape.Flags}));
  });
}

CUresult cuMipmappedArrayGetLevel(CUarray* level, CUmipmappedArray array, unsigned) {
  return fallible(__func__, [&] { *level = reinterpret_cast<CUarray>(find<Array>(array).get()); });
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray array) { return release_when_idle(array); }

CUresult cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* info) {
  return fallible(__func__, [&] {
    const std::shared_ptr<Array> array = find<Array>(info->res.array.hArray);
    require(array->flags & CUDA_ARRAY3D_SURFACE_LDST, "a surface's array allows loads and stores");
    adopt(surface, std::make_shared<cupost::ImageView>(array->rows));
  });
}

CUresult cuSurfObjectDestroy(CUsurfObject surface) {
  return unfailing([&] { release(surface); });
}

CUresult cuMemHostAlloc(void** bytes, size_t size, unsigned) {
  return fallible(__func__, [&] {
    adopt(bytes, std::shared_ptr<void>(std::aligned_alloc(4096, (size + 4095) / 4096 * 4096), std::free));
  });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* bytes, unsigned) {
  return fallible(__func__, [&] { *address = reinterpret_cast<CUdeviceptr>(find<void>(bytes).get()); });
}

CUresult cuMemHostRegister(void* bytes, size_t, unsigned) {
  return fallible(__func__, [&] { adopt(&bytes, std::shared_ptr<void>(bytes, [](void*) {})); });
}

CUresult cuMemHostUnregister(void* bytes) { return release_when_idle(bytes); }

CUresult cuMemFreeHost(void* bytes) { return release_when_idle(bytes); }

// Memory that processes share is a file in memory.

CUresult cuMemGetAllocationGranularity(size_t* step, const CUmemAllocationProp*,
                                       CUmemAllocationGranularity_flags) {
  return fallible(__func__, [&] { *step = kGranularity; });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size, const CUmemAllocationProp*,
                     unsigned long long) {
  return fallible(__func__, [&] {
    const auto file = std::make_shared<UniqueFd>(memfd_create("simulated", MFD_CLOEXEC));
    require(size % kGranularity == 0 && ftruncate(file->get(), static_cast<off_t>(size)) == 0,
            "an allocation's size is a multiple of the granularity");
    adopt(handle, file);
  });
}

CUresult cuMemExportToShareableHandle(void* fd, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType, unsigned long long) {
  return fallible(__func__, [&] { *static_cast<int*>(fd) = dup(find<UniqueFd>(handle)->get()); });
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle* handle, void* fd,
                                        CUmemAllocationHandleType) {
  return fallible(__func__, [&] {
    adopt(handle, std::make_shared<UniqueFd>(dup(static_cast<int>(reinterpret_cast<intptr_t>(fd)))));
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return unfailing([&] { release(handle); });
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t size, size_t, CUdeviceptr, unsigned long long) {
  return fallible(__func__, [&] {
    adopt(address, std::shared_ptr<void>(mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                                         [size](void* range) { munmap(range, size); }));
  });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t) {
  return unfailing([&] { release(address); });
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t, CUmemGenericAllocationHandle handle,
                  unsigned long long) {
  return fallible(__func__, [&] {
    mmap(find<void>(address).get(), size, PROT_NONE, MAP_SHARED | MAP_FIXED, find<UniqueFd>(handle)->get(),
         0);
  });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc*, size_t) {
  return fallible(__func__, [&] { mprotect(find<void>(address).get(), size, PROT_READ | PROT_WRITE); });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size) {
  return unfailing([&] { mprotect(find<void>(address).get(), size, PROT_NONE); });
}
