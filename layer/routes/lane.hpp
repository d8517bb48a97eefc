// The layer's work on one of the application's queues. Only the thread that holds the queue may use it.
#pragma once

#include <list>

#include "layer/routes/round.hpp"

namespace cupost {

class Lane {
 public:
  Lane(const VulkanDevice& device, Route& route, VkQueue queue, uint32_t family);

  /// `filters` says whether the round will have jobs. Allocates only while the application is getting further
  /// ahead of the GPU than it has been before. Throws Error.
  Round& begin(bool filters, Routine routine = {});

  /// If this throws, nothing was submitted, unless the error is that the device is lost.
  void submit(Round& round, VkSemaphore signal = VK_NULL_HANDLE);

  /// Submits an empty round, to tell when the queue has got this far. Throws Error.
  Milestone mark();

  /// The end of the last round. Thread safe.
  Milestone latest() const { return {&finished_, submitted_}; }

 private:
  void start_handover();
  Round& choose_round(const Routine& routine);
  void submit_commands(const Round& round, VkSemaphore signal);

  const VulkanDevice& device_;
  Route& route_;
  VkQueue queue_;
  uint32_t family_;
  Timeline finished_;
  std::atomic<uint64_t> submitted_ = 0;
  uint64_t switches_ = 0;
  bool lost_ = false;  // half a round is submitted: its waits are used up, and its images are not back
  Owned<VkCommandPool, &DeviceFunctions::DestroyCommandPool> pool_;
  std::optional<Buffer> headers_;
  std::list<Round> rounds_;  // the one that was used longest ago first
  std::unique_ptr<Handover> handover_;
};

/// One of the application's queues.
struct Queue {
  VkQueue handle;
  uint32_t family;
  VkQueueFlags flags;
  bool synchronizes_itself;
  std::unique_ptr<Lane> lane;          ///< made at its first use
  std::atomic<bool> has_lane = false;  ///< for other threads
  std::mutex mutex;

  Queue(VkQueue handle, uint32_t family, VkQueueFlags flags, bool synchronizes_itself)
      : handle(handle), family(family), flags(flags), synchronizes_itself(synchronizes_itself) {}

  /// Makes this thread the one that holds the queue. For most queues the application has seen to that.
  std::unique_lock<std::mutex> hold() {
    return synchronizes_itself ? std::unique_lock(mutex) : std::unique_lock<std::mutex>();
  }

  bool computes() const { return (flags & VK_QUEUE_COMPUTE_BIT) != 0; }
  bool copies() const {
    return (flags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT)) != 0;
  }
};

}  // namespace cupost
