// Buffers, images, and the commands that move pixels between them. The device outlives them all.
#pragma once

#include <span>

#include "tools/vulkan_client/device.hpp"

namespace cupost::client {

/// A buffer in host memory, always mapped and coherent.
class Buffer {
 public:
  static constexpr VkBufferUsageFlags kTransfer =
      VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;

  Buffer(const Device& device, size_t size, VkBufferUsageFlags usage = kTransfer);

  operator VkBuffer() const { return handle_; }
  std::span<uint8_t> bytes() const { return bytes_; }

 private:
  Owned<VkDeviceMemory> memory_;
  Owned<VkBuffer> handle_;
  std::span<uint8_t> bytes_;
};

/// A plain two-dimensional image, to be changed at will before it is created.
VkImageCreateInfo image_info(VkExtent2D size, VkFormat format, VkImageUsageFlags usage);

/// An image with device memory of its own.
class Image {
 public:
  Image(const Device& device, const VkImageCreateInfo& info);

  operator VkImage() const { return handle_; }

 private:
  Owned<VkDeviceMemory> memory_;
  Owned<VkImage> handle_;
};

/// All that the format has.
VkImageAspectFlags aspects_of(VkFormat format);

Owned<VkImageView> image_view(const Device& device, VkImage image, VkFormat format);

/// One command buffer, with the fence that says when it may be recorded again.
class Commands {
 public:
  Commands(const Device& device, Queue queue);
  Commands(Commands&&) = default;
  Commands& operator=(Commands&&) = delete;
  ~Commands();

  operator VkCommandBuffer() const { return handle_; }

  /// Waits for the last submission first.
  VkCommandBuffer begin();
  /// Ends the recording, if one is open, so that one recording can be submitted again and again.
  void submit(VkSemaphore wait = VK_NULL_HANDLE, VkSemaphore signal = VK_NULL_HANDLE);
  void wait();

 private:
  const Device& device_;
  Queue queue_;
  Owned<VkCommandPool> pool_;
  Owned<VkFence> fence_;
  VkCommandBuffer handle_ = VK_NULL_HANDLE;
  bool recording_ = false;
  bool pending_ = false;
};

constexpr VkImageSubresourceRange kWholeImage{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, VK_REMAINING_ARRAY_LAYERS};
constexpr VkImageSubresourceLayers kFirstLayer{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};

/// A barrier between everything before and everything after.
void transition(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to,
                uint32_t from_family = VK_QUEUE_FAMILY_IGNORED, uint32_t to_family = VK_QUEUE_FAMILY_IGNORED);

/// Replaces the whole image with unpadded rows, and leaves it in `layout`.
void upload(VkCommandBuffer commands, VkBuffer source, VkImage image, VkExtent2D size, VkImageLayout layout,
            VkDeviceSize offset = 0);

/// The reverse, visible to the host once the commands are done. The image is in `layout` before and after.
void read_back(VkCommandBuffer commands, VkImage image, VkImageLayout layout, VkExtent2D size,
               VkBuffer destination);

}  // namespace cupost::client
