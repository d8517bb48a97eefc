// The application's queues, and the layer's submissions to them.
#pragma once

#include <deque>
#include <list>
#include <mutex>
#include <optional>

#include "layer/vulkan/submission.hpp"

namespace cupost {

/// Between the halves of a submission the queue signals `ready` with this value, and waits for `done`.
struct Handoff {
  VkSemaphore ready;
  VkSemaphore done;
  uint64_t value;
  bool is_ended_by_host;
};

/// Owns the command buffers for one queue. Only the thread that holds the queue may use it.
class QueueSubmitter {
 public:
  /// Throws Error.
  QueueSubmitter(const VulkanDevice& device, VkQueue queue, uint32_t family);

  /// Allocates only while the application is getting further ahead of the GPU than it has been before. Only
  /// a submission with a handoff is ever reused. Throws Error.
  Submission& begin(bool has_handoff, ReuseKey key = {});

  /// Does not wait. If it throws, nothing was submitted, unless the error is that the device is lost.
  void submit(Submission& submission, const std::optional<Handoff>& handoff = {},
              VkSemaphore signal = VK_NULL_HANDLE);

  /// Submits nothing but a barrier, to tell when the queue has got this far. Throws Error.
  TimelinePoint mark();

  /// The end of the last submission. Thread safe.
  TimelinePoint latest() const { return {&finished_, submitted_}; }

 private:
  void make_slots();
  Submission& choose(const ReuseKey& key);
  void submit_commands(const Submission& submission, const std::optional<Handoff>& handoff,
                       VkSemaphore signal);

  const VulkanDevice& device_;
  VkQueue queue_;
  uint32_t family_;
  Timeline finished_;
  std::atomic<uint64_t> submitted_ = 0;
  bool lost_ = false;  // one half is submitted: its waits are used up, and its images are not back
  Owned<VkCommandPool, &DeviceFunctions::DestroyCommandPool> pool_;
  std::optional<Buffer> slots_;
  std::list<Submission> submissions_;  // the one that was used longest ago first
};

/// One of the application's queues.
class Queue {
 public:
  Queue(const VulkanDevice& device, VkQueue handle, uint32_t family, VkQueueFlags flags,
        bool synchronizes_itself)
      : handle(handle),
        family(family),
        flags_(flags),
        synchronizes_itself_(synchronizes_itself),
        device_(device) {}

  bool computes() const { return (flags_ & VK_QUEUE_COMPUTE_BIT) != 0; }
  bool copies() const {
    return (flags_ & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT)) != 0;
  }

  /// Makes this thread the one that holds the queue. For most queues the application has seen to that.
  std::unique_lock<std::mutex> hold() {
    return synchronizes_itself_ ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
  }

  /// For the thread that holds the queue. It is made at the first call, which may throw Error.
  QueueSubmitter& submitter();
  /// The end of the layer's last submission. Thread safe.
  TimelinePoint latest() const { return has_submitter_ ? submitter_->latest() : TimelinePoint{}; }

  VkQueue handle;
  const uint32_t family;

 private:
  const VkQueueFlags flags_;
  const bool synchronizes_itself_;
  const VulkanDevice& device_;
  std::mutex mutex_;
  std::optional<QueueSubmitter> submitter_;
  std::atomic<bool> has_submitter_ = false;
};

using Queues = std::deque<Queue>;

/// All that the device was created with. Also notes their families in `device`.
Queues fetch_queues(VulkanDevice& device, const VkDeviceCreateInfo& info);

/// Null for a queue that the device was not created with.
Queue* find_queue(Queues& queues, VkQueue handle);

}  // namespace cupost
