// Turns the application's commands into those of a Recording. Each method is for the thread that holds the
// command buffer.
#pragma once

#include "layer/tracking/command_buffers.hpp"
#include "layer/tracking/image_tracker.hpp"

#include <functional>

namespace cupost::tracking {

/// An image in a transfer command.
struct TransferImage {
  VkImage image;
  VkImageLayout layout;
};

class CommandTracker {
 public:
  struct Interest {
    bool read_backs = false;      ///< of images whose rule wants them
    bool all_read_backs = false;  ///< which are then only counted
    /// Told that a command will leave a frame in this layer, and whether its queue computes. What is slow
    /// belongs there: at the submit, CUDA may be waiting for something that this thread has yet to signal.
    std::function<void(const ImagePointer&, uint32_t layer, bool queue_computes)> expect_frame;
    /// Told where an image that awaits it is resolved.
    std::function<void(const TrackedImage&, VkImage destination)> resolve;
  };

  CommandTracker(const VulkanDevice& vulkan, ImageTracker& images, AttachmentTracker& attachments,
                 CommandBuffers& command_buffers, Interest interest);

  void add_buffer(VkBuffer buffer, const VkBufferCreateInfo& info);
  void remove_buffer(VkBuffer buffer);

  /// Called ahead of the command. With `may_edit`, it may keep a release back until after the filtering, and
  /// then returns false: the caller must leave the barrier out.
  bool barrier(VkCommandBuffer commands, const VkImageMemoryBarrier2& barrier, bool may_edit);
  /// Called ahead of the command.
  void execute(VkCommandBuffer commands, std::span<const VkCommandBuffer> secondaries);

  void run_shaders(VkCommandBuffer commands) {
    if (images_.follows_storage() || has_open_destinations_.load(std::memory_order_relaxed)) {
      add_shader_run(commands);
    }
  }
  void begin_pass(VkCommandBuffer commands, const VkRenderPassBeginInfo& begin);
  void begin_pass(VkCommandBuffer commands, const VkRenderingInfo& rendering);

  // These are called after the command.

  void clear(VkCommandBuffer commands, TransferImage image, const VkImageSubresourceRange& range);
  void use_buffer(VkCommandBuffer commands, const BufferUse& use);
  void upload(VkCommandBuffer commands, VkBuffer from, TransferImage to, const VkBufferImageCopy& region);
  void download(VkCommandBuffer commands, TransferImage from, VkBuffer to, const VkBufferImageCopy& region);
  /// To or from a device address, which tells nothing of the buffer there.
  void copy_by_address(VkCommandBuffer commands, TransferImage side,
                       const VkImageSubresourceLayers& subresource, Access access);
  /// A blit if it has a filter, and otherwise a copy or a resolve.
  void copy(VkCommandBuffer commands, TransferImage from, TransferImage to, const VkImageBlit& region,
            std::optional<VkFilter> filter);

 private:
  void add_shader_run(VkCommandBuffer commands);
  template <class Pass>
  void add_pass(VkCommandBuffer commands, const Pass& pass);
  void add(Recording& recording, ImageUse use);
  void add_transfer(VkCommandBuffer commands, TransferImage side, const VkImageSubresourceLayers& subresource,
                    Access access, bool is_delivered = false);
  void restore_releases(VkCommandBuffer commands, Recording& recording, const ImageUse& use);
  bool can_follow_read_back(TrackedImage& image, const VkImageSubresourceLayers& subresource) const;
  void add_delivery(VkCommandBuffer commands, const ImagePointer& image, VkImageLayout layout, uint32_t layer,
                    Delivery delivery);
  void take_snapshot(VkCommandBuffer commands, ReadBack& read_back, VkImageLayout layout) const;

  const VulkanDevice& vulkan_;
  ImageTracker& images_;
  AttachmentTracker& attachments_;
  CommandBuffers& command_buffers_;
  const Interest interest_;
  std::atomic<bool> has_open_destinations_ = false;

  std::mutex mutex_;
  std::unordered_set<VkBuffer> open_buffers_;  // those that a copy can write and a shader can read
};

}  // namespace cupost::tracking
