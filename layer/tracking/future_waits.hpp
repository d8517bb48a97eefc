// Whether some submit waits for a timeline value that nothing submitted so far will signal. While one does,
// making one queue wait for another could close a circle. Thread safe.
#pragma once

#include <mutex>
#include <unordered_map>

#include "layer/vulkan/vulkan_device.hpp"

namespace cupost::tracking {

class FutureWaits {
 public:
  explicit FutureWaits(const VulkanDevice& vulkan) : vulkan_(vulkan) {}

  void add(VkSemaphore timeline) {
    const std::lock_guard lock(mutex_);
    timelines_[timeline] = {};
  }
  void remove(VkSemaphore semaphore) {
    const std::lock_guard lock(mutex_);
    timelines_.erase(semaphore);
  }

  bool is_timeline(VkSemaphore semaphore) {
    const std::lock_guard lock(mutex_);
    return timelines_.contains(semaphore);
  }

  /// Binary semaphores are ignored.
  void note_wait(VkSemaphore semaphore, uint64_t value) { raise(semaphore, &Values::awaited, value); }
  void note_signal(VkSemaphore semaphore, uint64_t value) { raise(semaphore, &Values::promised, value); }

  bool any() {
    const std::lock_guard lock(mutex_);
    for (auto& [timeline, values] : timelines_) {
      if (values.awaited <= values.promised) continue;
      // The host or another process may have signalled it.
      uint64_t now = 0;
      if (vulkan_.GetSemaphoreCounterValueKHR(vulkan_.handle, timeline, &now) != VK_SUCCESS) return true;
      values.promised = std::max(values.promised, now);
      if (values.awaited > values.promised) return true;
    }
    return false;
  }

 private:
  struct Values {
    uint64_t awaited = 0;
    uint64_t promised = 0;
  };

  void raise(VkSemaphore semaphore, uint64_t Values::*which, uint64_t value) {
    const std::lock_guard lock(mutex_);
    const auto found = timelines_.find(semaphore);
    if (found != timelines_.end()) found->second.*which = std::max(found->second.*which, value);
  }

  const VulkanDevice& vulkan_;
  std::mutex mutex_;
  std::unordered_map<VkSemaphore, Values> timelines_;
};

}  // namespace cupost::tracking
