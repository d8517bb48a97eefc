// External memory and semaphores on lavapipe, whose images are rows in host memory whatever their tiling.
#include "tests/doubles/sharing.hpp"

#include <deque>
#include <shared_mutex>

#include "tests/doubles/layer/test_layer.hpp"

namespace cupost::doubles {
namespace {

class Semaphore final : public SharedSemaphore {
 public:
  Semaphore(VkDevice device, VkSemaphore handle) : device_(device), handle_(handle) {}

  bool reached(uint64_t value) override {
    const std::shared_lock lock(mutex_);
    if (destroyed_) return is_past_the_end(value);
    const VkSemaphoreWaitInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &handle_, &value};
    return CUPOST_BELOW(device_, vkWaitSemaphores)(device_, &info, 5'000'000) == VK_SUCCESS;
  }

  void signal(uint64_t value) override {
    const std::lock_guard lock(signal_mutex_);
    // Lavapipe loses the device over a value that does not grow.
    if (destroyed_ || value <= current()) return;
    const VkSemaphoreSignalInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, handle_, value};
    CUPOST_BELOW(device_, vkSignalSemaphore)(device_, &info);
  }

  /// An import outlives the Vulkan semaphore, with its last value.
  void destroy() {
    const std::scoped_lock lock(mutex_, signal_mutex_);
    last_value_ = current();
    destroyed_ = true;
  }

 private:
  uint64_t current() const {
    uint64_t value = 0;
    CUPOST_BELOW(device_, vkGetSemaphoreCounterValue)(device_, handle_, &value);
    return value;
  }

  bool is_past_the_end(uint64_t value) const {
    if (value > last_value_) misuse("CUDA waits for a value that a destroyed semaphore will never have");
    return true;
  }

  VkDevice device_;
  VkSemaphore handle_;
  std::shared_mutex mutex_;
  std::mutex signal_mutex_;
  bool destroyed_ = false;
  uint64_t last_value_ = 0;
};

/// The records are kept for ever, so that a late use is reported rather than a crash.
struct Exports {
  std::mutex mutex;
  std::deque<SharedMemory> all_memory;
  std::deque<Semaphore> all_semaphores;
  std::map<VkDeviceMemory, SharedMemory*> memory;
  std::map<VkSemaphore, Semaphore*> semaphores;
  std::map<VkImage, VkImageCreateInfo> images;
};

Exports& exports = *new Exports;

template <class Map>
typename Map::mapped_type look_up(Map& map, typename Map::key_type handle, bool remove = false) {
  const std::lock_guard lock(exports.mutex);
  const auto entry = map.find(handle);
  if (entry == map.end()) return {};
  return remove ? map.extract(entry).mapped() : entry->second;
}

constexpr VkExternalMemoryProperties kExportable{
    VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT,
    VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT, VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};

void get_buffer_support(VkPhysicalDevice, const void* /*info*/, VkExternalBufferProperties* properties) {
  properties->externalMemoryProperties = kExportable;
}

void get_semaphore_support(VkPhysicalDevice, const void* /*info*/,
                           VkExternalSemaphoreProperties* properties) {
  properties->exportFromImportedHandleTypes = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
  properties->compatibleHandleTypes = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
  properties->externalSemaphoreFeatures = VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT;
}

VkResult create_semaphore(VkDevice device, const VkSemaphoreCreateInfo* info,
                          const VkAllocationCallbacks* allocator, VkSemaphore* semaphore) {
  const PFN_vkCreateSemaphore create = CUPOST_BELOW(device, vkCreateSemaphore);
  const auto* found =
      find_next<VkSemaphoreTypeCreateInfo>(info, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
  if (!found || !find_next<void>(info, VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO)) {
    return create(device, info, allocator, semaphore);
  }
  const VkSemaphoreTypeCreateInfo type{found->sType, nullptr, found->semaphoreType, found->initialValue};
  const VkSemaphoreCreateInfo plain{info->sType, &type};
  if (const VkResult result = create(device, &plain, allocator, semaphore); result != VK_SUCCESS) {
    return result;
  }
  const std::lock_guard lock(exports.mutex);
  exports.semaphores[*semaphore] = &exports.all_semaphores.emplace_back(device, *semaphore);
  return VK_SUCCESS;
}

VkResult signal_semaphore(VkDevice device, const VkSemaphoreSignalInfo* info) {
  Semaphore* shared = look_up(exports.semaphores, info->semaphore);
  if (!shared) return CUPOST_BELOW(device, vkSignalSemaphore)(device, info);
  shared->signal(info->value);
  return VK_SUCCESS;
}

void destroy_semaphore(VkDevice device, VkSemaphore semaphore, const VkAllocationCallbacks* allocator) {
  if (Semaphore* shared = look_up(exports.semaphores, semaphore, true)) shared->destroy();
  CUPOST_BELOW(device, vkDestroySemaphore)(device, semaphore, allocator);
}

VkResult export_semaphore(VkDevice, const VkSemaphoreGetFdInfoKHR* info, int* fd) {
  const SharedSemaphore* shared = look_up(exports.semaphores, info->semaphore);
  if (!shared) misuse("exporting a semaphore that is not an exportable timeline");
  *fd = export_record(shared);
  return VK_SUCCESS;
}

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* allocator,
                  VkDeviceMemory* memory) {
  const bool exportable = find_next<void>(info, VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO) != nullptr;
  const VkMemoryAllocateInfo plain{info->sType, nullptr, info->allocationSize, info->memoryTypeIndex};
  const VkResult result =
      CUPOST_BELOW(device, vkAllocateMemory)(device, exportable ? &plain : info, allocator, memory);
  if (result != VK_SUCCESS || !exportable) return result;

  void* bytes = nullptr;
  CUPOST_BELOW(device, vkMapMemory)(device, *memory, 0, VK_WHOLE_SIZE, 0, &bytes);
  const std::lock_guard lock(exports.mutex);
  SharedMemory& shared = exports.all_memory.emplace_back();
  exports.memory[*memory] = &shared;
  shared.bytes = static_cast<char*>(bytes);
  shared.size = info->allocationSize;
  shared.dedicated = find_next<void>(info, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO) != nullptr;
  return VK_SUCCESS;
}

void free_memory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks* allocator) {
  const SharedMemory* shared = look_up(exports.memory, memory, true);
  if (shared && shared->imports != 0) misuse("freeing memory that CUDA still imports");
  CUPOST_BELOW(device, vkFreeMemory)(device, memory, allocator);
}

VkResult export_memory(VkDevice, const VkMemoryGetFdInfoKHR* info, int* fd) {
  const SharedMemory* shared = look_up(exports.memory, info->memory);
  if (!shared) misuse("exporting memory that is not exportable");
  *fd = export_record(shared);
  return VK_SUCCESS;
}

VkResult create_image(VkDevice device, const VkImageCreateInfo* info, const VkAllocationCallbacks* allocator,
                      VkImage* image) {
  const VkResult result = CUPOST_BELOW(device, vkCreateImage)(device, info, allocator, image);
  const std::lock_guard lock(exports.mutex);
  if (result == VK_SUCCESS) exports.images[*image] = *info;
  return result;
}

void note_binding(VkDevice device, VkImage image, VkDeviceMemory memory, VkDeviceSize offset) {
  const VkImageCreateInfo info = look_up(exports.images, image, true);
  SharedMemory* shared = look_up(exports.memory, memory);
  if (!shared) return;
  const VkImageSubresource first{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0};
  VkSubresourceLayout layout{};
  CUPOST_BELOW(device, vkGetImageSubresourceLayout)(device, image, &first, &layout);
  const std::lock_guard lock(shared->mutex);
  shared->images[offset] = {info.extent.width, info.extent.height, layout.rowPitch,
                            (info.usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) != 0};
}

VkResult bind_image(VkDevice device, VkImage image, VkDeviceMemory memory, VkDeviceSize offset) {
  const VkResult result = CUPOST_BELOW(device, vkBindImageMemory)(device, image, memory, offset);
  note_binding(device, image, memory, offset);
  return result;
}

VkResult bind_images(VkDevice device, uint32_t count, const VkBindImageMemoryInfo* binds) {
  const VkResult result = CUPOST_BELOW(device, vkBindImageMemory2)(device, count, binds);
  for (const auto& bind : std::span(binds, count)) {
    note_binding(device, bind.image, bind.memory, bind.memoryOffset);
  }
  return result;
}

}  // namespace

PFN_vkVoidFunction find_sharing_hook(std::string_view name) {
  static const auto hooks = std::to_array<layer_kit::Hook>({
      {"vkAllocateMemory", allocate},
      {"vkBindImageMemory", bind_image},
      {"vkBindImageMemory2", bind_images},
      {"vkCreateImage", create_image},
      {"vkCreateSemaphore", create_semaphore},
      {"vkDestroySemaphore", destroy_semaphore},
      {"vkFreeMemory", free_memory},
      {"vkGetMemoryFd", export_memory},
      {"vkGetPhysicalDeviceExternalBufferProperties", get_buffer_support},
      {"vkGetPhysicalDeviceExternalSemaphoreProperties", get_semaphore_support},
      {"vkGetSemaphoreFd", export_semaphore},
      {"vkSignalSemaphore", signal_semaphore},
  });
  return layer_kit::find_hook(hooks, name);
}

}  // namespace cupost::doubles
