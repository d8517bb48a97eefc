// The commands that the layer puts on one of the application's queues at one time. A QueueSubmitter owns
// them, and only the thread that holds its queue may use them.
#pragma once

#include <span>

#include "layer/vulkan/commands.hpp"

namespace cupost {

/// All that the commands of an ordinary present depend on. Recording them would be a third of its time, so
/// a submission keeps them for the next one with the same key.
struct ReuseKey {
  uint64_t chain = 0;  ///< its serial; 0 for commands that are not kept
  uint32_t source = 0;
  uint32_t split = 0;

  explicit operator bool() const { return chain != 0; }
  bool operator==(const ReuseKey&) const = default;
};

/// Either one command buffer, or two with a handoff to CUDA or the host between them. It begins and ends
/// with a barrier.
class Submission {
 public:
  static constexpr size_t kMostWritten = 32;

  Submission(const VulkanDevice& device, VkCommandPool pool, uint32_t family);

  Commands& before() { return before_; }
  /// The same as before() where there is no handoff.
  Commands& after() { return has_handoff_ ? after_ : before_; }

  /// Whether its commands will be submitted again, so that they may hold nothing of this frame's.
  bool is_reusable() const { return bool(key_); }
  /// Whether it has its key's commands already, and nothing may be recorded.
  bool is_recorded() const { return recorded_; }

  /// Has before() write this frame's bytes to the start of the buffer, whether it is recorded already or
  /// not. A reusable submission takes one such write, of at most kMostWritten bytes.
  void write(const Buffer& buffer, std::span<const std::byte> bytes);

  /// Where the queue will be when this submission is over.
  TimelinePoint end() const { return end_; }

  /// Orders the submission after earlier work, which may be on another queue.
  void wait_for(TimelinePoint point);
  void wait_for(VkSemaphore binary);

  /// Says that it touches nothing but swapchain images, which the application has to acquire again.
  void only_presents() { only_presents_ = true; }

 private:
  friend class QueueSubmitter;

  void clear();
  void begin(bool has_handoff, ReuseKey key, TimelinePoint end);
  void end_commands();

  Commands before_;
  Commands after_;
  ReuseKey key_;
  bool recorded_ = false;
  /// Mapped memory from which kept commands fetch what write() is given. Only a queue's first few have it.
  const Buffer* slots_ = nullptr;
  VkDeviceSize slot_offset_ = 0;
  bool has_handoff_ = false;
  bool only_presents_ = false;
  TimelinePoint end_;
  std::vector<VkSemaphore> waits_;
  std::vector<uint64_t> wait_values_;
  std::vector<VkPipelineStageFlags> wait_stages_;
};

}  // namespace cupost
