// The layer's work on one of the application's queues. Only the thread that holds the queue may use it.
#pragma once

#include <list>

#include "layer/routes/route.hpp"

namespace cupost {

/// What the layer adds to one present or submit: commands, one switch for all its jobs, and more commands.
/// It begins and ends with a barrier.
class Round {
 public:
  Round(const VulkanDevice& device, VkCommandPool pool, uint32_t family);

  Commands& before() { return before_; }
  /// The same as before() in a round without a switch.
  Commands& after() { return switches_ ? after_ : before_; }

  /// Where the queue will be when this round is over.
  Milestone end() const { return end_; }

  /// Orders the round after earlier work, which may be on another queue.
  void wait_for(Milestone milestone);
  void wait_for(VkSemaphore binary);

  /// Says that the round touches nothing but swapchain images, which the application has to acquire again.
  void only_presents() { only_presents_ = true; }

  /// Every job that is recorded must be added. That also orders it after its program's last use.
  void add(Job job);

 private:
  friend class Lane;

  Commands before_;
  Commands after_;
  bool switches_ = false;
  bool only_presents_ = false;
  Milestone end_;
  std::vector<Job> jobs_;
  std::vector<VkSemaphore> waits_;
  std::vector<uint64_t> wait_values_;
  std::vector<VkPipelineStageFlags> wait_stages_;
};

class Lane {
 public:
  Lane(const VulkanDevice& device, Route& route, VkQueue queue, uint32_t family);

  /// `filters` says whether the round will have jobs. Allocates only while the application is getting further
  /// ahead of the GPU than it has been before. Throws Error.
  Round& begin(bool filters);

  /// If this throws, nothing was submitted, unless it is a PartlySubmitted.
  void submit(Round& round, VkSemaphore signal = VK_NULL_HANDLE);

  /// A present may depend only on signals that have been submitted. Blocks on the cpu route alone.
  void await_signals() {
    if (handover_) handover_->await_signals();
  }

 private:
  VkResult submit_batch(const Commands& commands, Round& round, Milestone reached, VkSemaphore signal);

  const VulkanDevice& device_;
  Route& route_;
  VkQueue queue_;
  uint32_t family_;
  Timeline finished_;
  uint64_t submitted_ = 0;
  uint64_t switches_ = 0;
  Owned<VkCommandPool, &DeviceFunctions::DestroyCommandPool> pool_;
  std::list<Round> rounds_;  // the one that was used longest ago first
  std::unique_ptr<Handover> handover_;
};

/// The round's waits are used up, and its images are not back: the application has to get the error.
class PartlySubmitted : public VulkanError {
 public:
  using VulkanError::VulkanError;
};

/// One of the application's queues.
struct Queue {
  VkQueue handle;
  uint32_t family;
  VkQueueFlags flags;
  std::unique_ptr<Lane> lane;  ///< made at its first use

  bool computes() const { return (flags & VK_QUEUE_COMPUTE_BIT) != 0; }
  bool copies() const {
    return (flags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT)) != 0;
  }
};

}  // namespace cupost
