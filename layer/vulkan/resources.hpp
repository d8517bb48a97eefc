// The layer's own memory, buffers, images and timelines. Constructors throw Error.
#pragma once

#include <chrono>
#include <cstddef>

#include "common/files.hpp"
#include "layer/vulkan/vulkan_device.hpp"

namespace cupost {

enum class MemoryKind {
  device,
  exportable,   ///< on the device, as an opaque fd
  addressable,  ///< on the device, with a device address
  exportable_and_addressable,
  host,  ///< mapped and coherent
};

class Memory {
 public:
  Memory() = default;
  /// It is dedicated to `image` or `buffer` if one is given.
  Memory(const VulkanDevice& device, const VkMemoryRequirements& requirements, MemoryKind kind,
         VkImage image = VK_NULL_HANDLE, VkBuffer buffer = VK_NULL_HANDLE);

  VkDeviceMemory get() const { return memory_.get(); }
  VkDeviceSize size() const { return size_; }
  bool is_dedicated() const { return dedicated_; }
  std::byte* mapped() const { return mapped_; }
  UniqueFd export_fd() const;

 private:
  const VulkanDevice* device_ = nullptr;
  Owned<VkDeviceMemory, &DeviceFunctions::FreeMemory> memory_;
  VkDeviceSize size_ = 0;
  bool dedicated_ = false;
  std::byte* mapped_ = nullptr;
};

/// Any of the application's queues may use it without a transfer of ownership.
class Buffer {
 public:
  Buffer(const VulkanDevice& device, VkDeviceSize size, MemoryKind kind);

  VkBuffer get() const { return buffer_.get(); }
  VkDeviceSize size() const { return size_; }
  const Memory& memory() const { return memory_; }
  VkDeviceAddress address() const { return address_; }
  bool is_concurrent() const { return concurrent_; }

 private:
  Memory memory_;
  Owned<VkBuffer, &DeviceFunctions::DestroyBuffer> buffer_;
  VkDeviceSize size_;
  VkDeviceAddress address_ = 0;
  bool concurrent_;
};

/// An image and the memory that it alone is bound to, from offset 0.
struct BoundImage {
  Memory memory;
  Owned<VkImage, &DeviceFunctions::DestroyImage> image;
  VkImageUsageFlags usage = 0;
};

/// Whether such an image can be exported at all, and then whether only in a dedicated allocation.
struct ExportSupport {
  bool possible = false;
  bool dedicated_only = false;
};
ExportSupport export_support(const VulkanDevice& device, const VkImageCreateInfo& info);

/// What makes an image exportable, ahead of `next` in its create info.
VkExternalMemoryImageCreateInfo exportable_image(const void* next);

/// `info` must not be exportable yet: that is added if `kind` asks for it.
BoundImage make_image(const VulkanDevice& device, VkImageCreateInfo info, MemoryKind kind);

OwnedSemaphore make_binary_semaphore(const VulkanDevice& device);

/// A timeline semaphore. Thread safe.
class Timeline {
 public:
  explicit Timeline(const VulkanDevice& device, bool exportable = false);

  VkSemaphore get() const { return semaphore_.get(); }
  /// On a lost device, the highest value: there is nothing left to wait for.
  uint64_t value() const;
  /// False if the time ran out.
  bool wait(uint64_t value, std::chrono::milliseconds timeout) const;
  /// False if the driver refused.
  bool signal(uint64_t value) const;
  UniqueFd export_fd() const;

 private:
  const VulkanDevice& device_;
  OwnedSemaphore semaphore_;
  mutable std::atomic<uint64_t> last_seen_ = 0;
};

/// A point on a timeline, which must outlive it. Without a timeline it has always been reached.
struct TimelinePoint {
  const Timeline* timeline = nullptr;
  uint64_t value = 0;

  bool is_reached() const { return timeline == nullptr || timeline->value() >= value; }
  /// For as long as it takes.
  void wait() const {
    while (timeline != nullptr && !timeline->wait(value, std::chrono::seconds(1))) {
    }
  }
};

}  // namespace cupost
