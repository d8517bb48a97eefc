// vkQueuePresentKHR on one queue. Only the thread that holds the queue uses it.
#pragma once

#include "layer/swapchain/swapchain.hpp"
#include "layer/vulkan/chain_copy.hpp"

namespace cupost {

namespace offscreen {
struct Work;
}

class Presenter {
 public:
  Presenter(Device& device, Queue& queue) : device_(device), queue_(queue) { frames_.reserve(4); }

  /// However many swapchains the present holds, they share one round, and so one switch.
  VkResult present(const VkPresentInfoKHR& info);

 private:
  struct Frame {
    Swapchain* swapchain;
    uint32_t index;
    std::optional<Job> job;
  };

  void gather_frames(const VkPresentInfoKHR& info);
  /// `images` are the offscreen ones that this present filters.
  Milestone submit_frames(const VkPresentInfoKHR& info, VkSemaphore written, offscreen::Work& images);
  Milestone submit_round(const VkPresentInfoKHR& info, VkSemaphore written, const offscreen::Work& images);

  Device& device_;
  Queue& queue_;
  // Kept from present to present, so that none allocates.
  std::vector<Frame> frames_;
  ChainCopy chain_;
};

}  // namespace cupost
