#include "layer/routes/cuda_imports.hpp"

namespace cupost {
namespace {

using gpu::driver;

/// A descriptor belongs to CUDA once its import has succeeded, and to us otherwise.
CUresult hand_over(UniqueFd& fd, CUresult result) {
  if (result == CUDA_SUCCESS) fd.release();
  return result;
}

ImportedMemory import_memory(const std::shared_ptr<gpu::Context>& context, const Memory& memory) {
  UniqueFd fd = memory.export_fd();
  CUDA_EXTERNAL_MEMORY_HANDLE_DESC description{};
  description.type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD;
  description.handle.fd = fd.get();
  description.size = memory.size();
  description.flags = memory.is_dedicated() ? CUDA_EXTERNAL_MEMORY_DEDICATED : 0;
  return {context, "importing memory into CUDA", [&](CUexternalMemory* imported) {
            return hand_over(fd, driver().cuImportExternalMemory(imported, &description));
          }};
}

/// Kernels read a surface's raw bytes, so only the size of a pixel has to agree.
CUDA_ARRAY3D_DESCRIPTOR describe_array(const FrameFormat& format, VkImageUsageFlags usage) {
  CUDA_ARRAY3D_DESCRIPTOR array{
      format.width, format.height, 0, CU_AD_FORMAT_UNSIGNED_INT32, 4, CUDA_ARRAY3D_SURFACE_LDST};
  if (is_8_bit(format.pixels)) {
    array.Format = CU_AD_FORMAT_UNSIGNED_INT8;
  } else if (bytes_per_pixel(format.pixels) == 4) {
    array.NumChannels = 1;
  } else if (bytes_per_pixel(format.pixels) == 8) {
    array.Format = CU_AD_FORMAT_UNSIGNED_INT16;
  }
  if (usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) array.Flags |= CUDA_ARRAY3D_COLOR_ATTACHMENT;
  return array;
}

}  // namespace

gpu::Uuid uuid_of(const VulkanDevice& device) {
  VkPhysicalDeviceIDProperties identity{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &identity};
  device.instance.GetPhysicalDeviceProperties2KHR(device.physical, &properties);
  return std::to_array(identity.deviceUUID);
}

ImportedTimeline import_timeline(const std::shared_ptr<gpu::Context>& context, const Timeline& timeline) {
  UniqueFd fd = timeline.export_fd();
  CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC description{};
  description.type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD;
  description.handle.fd = fd.get();
  return {context, "importing a semaphore into CUDA", [&](CUexternalSemaphore* imported) {
            return hand_over(fd, driver().cuImportExternalSemaphore(imported, &description));
          }};
}

ImportedBuffer::ImportedBuffer(const std::shared_ptr<gpu::Context>& context, const Buffer& buffer)
    : memory(import_memory(context, buffer.memory())),
      mapping(context, "mapping a buffer into CUDA", [&](CUdeviceptr* address) {
        const CUDA_EXTERNAL_MEMORY_BUFFER_DESC whole{.offset = 0, .size = buffer.memory().size()};
        return driver().cuExternalMemoryGetMappedBuffer(address, memory.get(), &whole);
      }) {}

ImportedImage::ImportedImage(const std::shared_ptr<gpu::Context>& context, const BoundImage& image,
                             const FrameFormat& format)
    : memory(import_memory(context, image.memory)),
      levels(context, "mapping an image into CUDA",
             [&](CUmipmappedArray* mapped) {
               const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC description{
                   .offset = 0, .arrayDesc = describe_array(format, image.usage), .numLevels = 1};
               return driver().cuExternalMemoryGetMappedMipmappedArray(mapped, memory.get(), &description);
             }),
      surface(context, "making a CUDA surface", [&](CUsurfObject* made) {
        CUDA_RESOURCE_DESC resource{};
        resource.resType = CU_RESOURCE_TYPE_ARRAY;
        const CUresult result =
            driver().cuMipmappedArrayGetLevel(&resource.res.array.hArray, levels.get(), 0);
        return result != CUDA_SUCCESS ? result : driver().cuSurfObjectCreate(made, &resource);
      }) {}

}  // namespace cupost
