// Turns the application's commands into steps. Each method is for the thread that holds the command buffer.
#pragma once

#include "layer/offscreen/catalog.hpp"
#include "layer/offscreen/recordings.hpp"

namespace cupost::offscreen {

/// An image in a transfer command.
struct Side {
  VkImage image;
  VkImageLayout layout;
};

class Recorder {
 public:
  Recorder(const VulkanDevice& vulkan, Catalog& catalog, Attachments& attachments, Recordings& recordings,
           bool follows_read_backs);

  void add_buffer(VkBuffer buffer, const VkBufferCreateInfo& info);
  void remove_buffer(VkBuffer buffer);

  /// Called ahead of the command. With `may_edit`, it may keep a release back until after the filtering, and
  /// then returns false: the caller must leave the barrier out.
  bool barrier(VkCommandBuffer commands, const VkImageMemoryBarrier2& barrier, bool may_edit);
  /// Called ahead of the command.
  void execute(VkCommandBuffer commands, std::span<const VkCommandBuffer> secondaries);

  void run_shaders(VkCommandBuffer commands) {
    if (catalog_.follows_storage() || has_open_destinations_.load(std::memory_order_relaxed)) {
      add_shader_run(commands);
    }
  }
  void begin_pass(VkCommandBuffer commands, const VkRenderPassBeginInfo& begin);
  void begin_pass(VkCommandBuffer commands, const VkRenderingInfo& rendering);

  // These are called after the command.

  void clear(VkCommandBuffer commands, Side image, const VkImageSubresourceRange& range);
  void use_buffer(VkCommandBuffer commands, const BufferUse& use);
  void upload(VkCommandBuffer commands, VkBuffer from, Side to, const VkBufferImageCopy& region);
  void download(VkCommandBuffer commands, Side from, VkBuffer to, const VkBufferImageCopy& region);
  /// To or from a device address, which tells nothing of the buffer there.
  void copy_by_address(VkCommandBuffer commands, Side side, const VkImageSubresourceLayers& subresource,
                       Access access);
  /// A blit if it has a filter, and otherwise a copy or a resolve.
  void copy(VkCommandBuffer commands, Side from, Side to, const VkImageBlit& region,
            std::optional<VkFilter> filter);

 private:
  void add_shader_run(VkCommandBuffer commands);
  void add(Recording& recording, Use use);
  void add_transfer(VkCommandBuffer commands, Side side, const VkImageSubresourceLayers& subresource,
                    Access access, bool is_delivered = false);
  void restore_releases(VkCommandBuffer commands, Recording& recording, const Use& use);
  bool can_follow_read_back(TrackedImage& image, const VkImageSubresourceLayers& subresource) const;
  void add_delivery(VkCommandBuffer commands, const ImagePointer& image, VkImageLayout layout, uint32_t layer,
                    Delivery delivery);
  void take_snapshot(VkCommandBuffer commands, ReadBack& read_back, VkImageLayout layout) const;

  const VulkanDevice& vulkan_;
  Catalog& catalog_;
  Attachments& attachments_;
  Recordings& recordings_;
  const bool follows_read_backs_;
  std::atomic<bool> has_open_destinations_ = false;

  std::mutex mutex_;
  std::unordered_set<VkBuffer> open_buffers_;  // those that a copy can write and a shader can read
};

/// Records a barrier between all that comes before and all that comes after.
void record_barrier(const VulkanDevice& vulkan, VkCommandBuffer commands,
                    const VkImageMemoryBarrier* image = nullptr);

}  // namespace cupost::offscreen
