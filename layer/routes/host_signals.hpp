// The signals that the cpu route's workers have yet to give. Until one is given, Vulkan forbids waiting on
// a binary semaphore that depends on it (VUID-vkQueueSubmit-pWaitSemaphores-03238,
// VUID-vkQueuePresentKHR-pWaitSemaphores-03268). Thread safe.
#pragma once

#include <condition_variable>
#include <optional>

#include "common/log.hpp"
#include "common/signals.hpp"
#include "layer/vulkan/resources.hpp"

namespace cupost {

class HostSignals {
 public:
  void add() { ++owed_; }

  /// Runs what leads to one signal, and then gives it.
  template <class PendingFrames, class Signal>
  void settle(PendingFrames work, Signal signal) {
    ++working_;
    work();
    const std::lock_guard lock(mutex_);
    signal();
    --working_;
    --owed_;
    given_.notify_all();
  }

  /// Returns when none is owed, or when the point is reached.
  void await(std::optional<TimelinePoint> point) {
    using namespace std::chrono_literals;
    // An application that sets an event only after its submit breaks a rule, but must not hang for that.
    constexpr auto kPatience = 10s;
    auto last_work = std::chrono::steady_clock::now();
    while (true) {
      // In short spells, between which the thread holds nothing and takes its signals.
      const SignalsDeferred deferred;
      // Layers below learn of a signal only after it has taken effect, so no look may come in between.
      std::unique_lock lock(mutex_);
      if (owed_ == 0 || (point && point->is_reached())) return;
      const auto now = std::chrono::steady_clock::now();
      if (working_ != 0) last_work = now;
      if (now - last_work > kPatience) {
        return log::warn("a frame has not reached the cpu route in {} s; going on without it",
                         kPatience.count());
      }
      given_.wait_for(lock, 1ms);
    }
  }

 private:
  std::atomic<int> owed_ = 0;
  std::atomic<int> working_ = 0;
  std::mutex mutex_;
  std::condition_variable given_;
};

}  // namespace cupost
