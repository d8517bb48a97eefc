#include "layer/vulkan/resources.hpp"

#include <fcntl.h>

#include <thread>

namespace cupost {
namespace {

constexpr auto kMemoryFd = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
constexpr auto kSemaphoreFd = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;

std::string result_name(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return "out of host memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "out of device memory";
    case VK_ERROR_INITIALIZATION_FAILED: return "initialisation failed";
    case VK_ERROR_DEVICE_LOST: return "the device is lost";
    case VK_ERROR_SURFACE_LOST_KHR: return "the surface is lost";
    default: return formatted("Vulkan error {}", static_cast<int>(result));
  }
}

uint32_t memory_type(const VulkanDevice& device, uint32_t allowed, MemoryKind kind) {
  const bool on_host = kind == MemoryKind::host;
  const VkMemoryPropertyFlags needed =
      on_host ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT : 0;
  const VkMemoryPropertyFlags wanted =
      needed | (on_host ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  for (const VkMemoryPropertyFlags flags : {wanted, needed}) {
    for (uint32_t type = 0; type < device.memory.memoryTypeCount; ++type) {
      if ((allowed >> type & 1) && (device.memory.memoryTypes[type].propertyFlags & flags) == flags) {
        return type;
      }
    }
  }
  fail("the device has no suitable type of memory");
}

bool is_exportable(MemoryKind kind) {
  return kind == MemoryKind::exportable || kind == MemoryKind::exportable_and_addressable;
}

bool is_addressable(MemoryKind kind) {
  return kind == MemoryKind::addressable || kind == MemoryKind::exportable_and_addressable;
}

/// A child that the application starts must not keep GPU memory alive.
UniqueFd closed_on_exec(int fd) {
  fcntl(fd, F_SETFD, FD_CLOEXEC);
  return UniqueFd(fd);
}

}  // namespace

VulkanError::VulkanError(const char* doing, VkResult result)
    : Error(formatted("{}: {}", doing, result_name(result))), result_(result) {}

Memory::Memory(const VulkanDevice& device, const VkMemoryRequirements& requirements, MemoryKind kind,
               VkImage image, VkBuffer buffer)
    : device_(&device), size_(requirements.size), dedicated_(image || buffer) {
  const VkMemoryDedicatedAllocateInfo dedicated{VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, nullptr,
                                                image, buffer};
  const void* next = dedicated_ ? &dedicated : nullptr;
  const VkExportMemoryAllocateInfo exported{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, next, kMemoryFd};
  if (is_exportable(kind)) next = &exported;
  const VkMemoryAllocateFlagsInfo addressed{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, next,
                                            VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  if (is_addressable(kind)) next = &addressed;
  memory_ = {device,
             device.AllocateMemory,
             {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, next, size_,
              memory_type(device, requirements.memoryTypeBits, kind)},
             "allocating memory"};
  if (kind != MemoryKind::host) return;
  void* mapped = nullptr;
  check(device.MapMemory(device.handle, get(), 0, VK_WHOLE_SIZE, 0, &mapped), "mapping memory");
  mapped_ = static_cast<std::byte*>(mapped);
}

UniqueFd Memory::export_fd() const {
  const VkMemoryGetFdInfoKHR info{VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, nullptr, get(), kMemoryFd};
  int fd = -1;
  check(device_->GetMemoryFdKHR(device_->handle, &info, &fd), "exporting memory");
  return closed_on_exec(fd);
}

Buffer::Buffer(const VulkanDevice& device, VkDeviceSize size, MemoryKind kind)
    : size_(size), concurrent_(device.families.size() > 1) {
  const bool exportable = is_exportable(kind);
  const VkExternalMemoryBufferCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                  nullptr, kMemoryFd};
  VkBufferUsageFlags usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                             VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
  if (is_addressable(kind)) usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  buffer_ = {device,
             device.CreateBuffer,
             {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, exportable ? &external : nullptr, 0, size, usage,
              concurrent_ ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE, count_of(device.families),
              device.families.data()},
             "creating a buffer"};
  VkMemoryRequirements requirements{};
  device.GetBufferMemoryRequirements(device.handle, get(), &requirements);
  memory_ = Memory(device, requirements, kind, VK_NULL_HANDLE, exportable ? get() : VK_NULL_HANDLE);
  check(device.BindBufferMemory(device.handle, get(), memory_.get(), 0), "binding a buffer");
  if (!is_addressable(kind)) return;
  const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, get()};
  address_ = device.GetBufferDeviceAddressKHR(device.handle, &info);
}

ExportSupport export_support(const VulkanDevice& device, const VkImageCreateInfo& info) {
  const VkPhysicalDeviceExternalImageFormatInfo external{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO, nullptr, kMemoryFd};
  // Drivers judge extended usage differently in this query, so it is asked without storage, which the
  // layer uses only through views of another format.
  const bool extended = (info.flags & VK_IMAGE_CREATE_EXTENDED_USAGE_BIT) != 0;
  const VkPhysicalDeviceImageFormatInfo2 question{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_FORMAT_INFO_2,
      &external,
      info.format,
      info.imageType,
      info.tiling,
      extended ? info.usage & ~VK_IMAGE_USAGE_STORAGE_BIT : info.usage,
      info.flags};
  VkExternalImageFormatProperties support{VK_STRUCTURE_TYPE_EXTERNAL_IMAGE_FORMAT_PROPERTIES};
  VkImageFormatProperties2 answer{VK_STRUCTURE_TYPE_IMAGE_FORMAT_PROPERTIES_2, &support};
  if (device.instance.GetPhysicalDeviceImageFormatProperties2KHR(device.physical, &question, &answer) < 0) {
    return {};
  }
  const VkExternalMemoryFeatureFlags features = support.externalMemoryProperties.externalMemoryFeatures;
  return {(features & VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT) != 0,
          (features & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT) != 0};
}

VkExternalMemoryImageCreateInfo exportable_image(const void* next) {
  return {VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO, next, kMemoryFd};
}

BoundImage make_image(const VulkanDevice& device, VkImageCreateInfo info, MemoryKind kind) {
  const VkExternalMemoryImageCreateInfo external = exportable_image(info.pNext);
  bool dedicated = false;
  if (kind == MemoryKind::exportable) {
    const ExportSupport support = export_support(device, info);
    if (!support.possible) fail("the driver cannot export such an image");
    dedicated = support.dedicated_only || (info.flags & VK_IMAGE_CREATE_ALIAS_BIT) == 0;
    info.pNext = &external;
  }
  BoundImage bound{.image = {device, device.CreateImage, info, "creating an image"}, .usage = info.usage};
  VkMemoryRequirements requirements{};
  device.GetImageMemoryRequirements(device.handle, bound.image.get(), &requirements);
  bound.memory = Memory(device, requirements, kind, dedicated ? bound.image.get() : VK_NULL_HANDLE);
  check(device.BindImageMemory(device.handle, bound.image.get(), bound.memory.get(), 0), "binding an image");
  return bound;
}

OwnedSemaphore make_binary_semaphore(const VulkanDevice& device) {
  return {device, device.CreateSemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO}, "creating a semaphore"};
}

Timeline::Timeline(const VulkanDevice& device, bool exportable) : device_(device) {
  const VkExportSemaphoreCreateInfo exported{VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, nullptr,
                                             kSemaphoreFd};
  const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                       exportable ? &exported : nullptr, VK_SEMAPHORE_TYPE_TIMELINE};
  semaphore_ = {device,
                device.CreateSemaphore,
                {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type},
                "creating a timeline semaphore"};
}

uint64_t Timeline::value() const {
  if (device_.abandoned) return UINT64_MAX;
  if (device_.is_at_rest()) return last_seen_;
  uint64_t value = 0;
  const VkResult result = device_.GetSemaphoreCounterValueKHR(device_.handle, get(), &value);
  if (result == VK_ERROR_DEVICE_LOST) return last_seen_ = UINT64_MAX;
  return result == VK_SUCCESS ? last_seen_ = value : 0;
}

bool Timeline::wait(uint64_t value, std::chrono::milliseconds timeout) const {
  if (device_.is_at_rest() && last_seen_ >= value) return true;
  VkSemaphore semaphore = get();
  const VkSemaphoreWaitInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &semaphore, &value};
  const VkResult result =
      device_.WaitSemaphoresKHR(device_.handle, &info, std::chrono::nanoseconds(timeout).count());
  if (result >= 0 || result == VK_ERROR_DEVICE_LOST) return result != VK_TIMEOUT;
  // Short of memory, the call returns at once; callers that try again must not spin.
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return this->value() >= value;
}

bool Timeline::signal(uint64_t value) const {
  if (device_.abandoned) return true;
  const VkSemaphoreSignalInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, get(), value};
  const VkResult result = device_.SignalSemaphoreKHR(device_.handle, &info);
  return result == VK_SUCCESS || result == VK_ERROR_DEVICE_LOST;
}

UniqueFd Timeline::export_fd() const {
  const VkSemaphoreGetFdInfoKHR info{VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, nullptr, get(),
                                     kSemaphoreFd};
  int fd = -1;
  check(device_.GetSemaphoreFdKHR(device_.handle, &info, &fd), "exporting a semaphore");
  return closed_on_exec(fd);
}

}  // namespace cupost
