// A command buffer of the layer's, and the few things that it records again and again.
#pragma once

#include <bitset>
#include <vector>

#include "cuda/graph/frame_format.hpp"
#include "layer/vulkan/resources.hpp"

namespace cupost {

constexpr VkImageSubresourceRange kFirstLevel{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
constexpr VkImageSubresourceLayers kFirstLayer{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};

/// Rows in a buffer, FrameFormat::pitch() apart.
struct Rows {
  VkBuffer buffer = VK_NULL_HANDLE;
  VkDeviceSize offset = 0;
};

/// Orders all that comes before with all that comes after, in any command buffer.
void record_full_barrier(const VulkanDevice& device, VkCommandBuffer commands,
                         const VkImageMemoryBarrier* image = nullptr);

/// The first level of one layer, to or from rows that are FrameFormat::pitch() apart.
VkBufferImageCopy whole_layer(const FrameFormat& format, uint32_t layer, VkDeviceSize offset);

/// Barriers are collected, and recorded as one when the next command needs them. A barrier orders all
/// earlier work on the queue before all later work, but for two cheaper kinds that save some 3 µs each.
class Commands {
 public:
  Commands(const VulkanDevice& device, VkCommandPool pool, uint32_t family);

  const VulkanDevice& device() const { return device_; }
  VkCommandBuffer handle() const { return handle_; }

  /// Tells the present recording from every other, of any command buffer. Not 0.
  uint64_t serial() const { return serial_; }

  /// Commands that are `kept` may be submitted again once they are over.
  void begin(bool kept);
  void end();
  /// For commands that nothing depends on but by way of a semaphore, such as those before a present.
  void end_before_semaphore();
  /// For recording a command: first records the barriers that are due.
  VkCommandBuffer next();
  /// The same for a dispatch or a kernel. It leaves a barrier due for whatever follows.
  VkCommandBuffer next_shader();

  /// Calls record(), whose shaders wait for each other only where it asks for a barrier, between two
  /// barriers.
  template <class Record>
  void independently(Record record) {
    barrier_due_ = are_independent_ = true;
    record();
    are_independent_ = false;
    barrier();
  }

  void barrier() { barrier_due_ = true; }
  /// Also between the device's accesses and the host's, either way.
  void barrier_with_host() { barrier_due_ = with_host_ = true; }
  /// One that the application meant to record, after all that is due.
  void barrier(const VkImageMemoryBarrier& image) { record_full_barrier(device_, next(), &image); }
  void transition(VkImage image, VkImageLayout from, VkImageLayout to, uint32_t layer = 0,
                  VkImageAspectFlags aspects = VK_IMAGE_ASPECT_COLOR_BIT);

  /// Hands an image in the general layout, or a buffer, to CUDA and takes it back.
  void release(VkImage image, bool concurrent);
  void acquire(VkImage image, bool concurrent);
  void release(const Buffer& buffer);
  void acquire(const Buffer& buffer);

  /// Images are in the general layout. Only the columns from `left` to `right` are copied.
  void copy(VkImage from, VkImage to, const FrameFormat& format);
  void copy(VkImage from, Rows to, const FrameFormat& format);
  void copy(Rows from, VkImage to, const FrameFormat& format, uint32_t left, uint32_t right);

 private:
  static constexpr int kImageBits = 14;

  void record_barrier(VkPipelineStageFlags stages, VkAccessFlags accesses);
  void add(VkImage image, VkImageLayout from, VkImageLayout to, uint32_t giver, uint32_t taker);
  void add(const Buffer& buffer, uint32_t giver, uint32_t taker);
  uint32_t own_family(bool concurrent) const { return concurrent ? VK_QUEUE_FAMILY_IGNORED : family_; }

  const VulkanDevice& device_;
  uint32_t family_;
  VkCommandBuffer handle_ = VK_NULL_HANDLE;
  uint64_t serial_ = 0;
  bool recording_ = false;
  bool barrier_due_ = false;
  bool with_host_ = false;
  bool are_independent_ = false;
  std::vector<VkImageMemoryBarrier> images_;
  std::bitset<1 << kImageBits> may_be_among_images_;  // by a hash of the handle, as there may be thousands
  std::vector<VkBufferMemoryBarrier> buffers_;
};

}  // namespace cupost
