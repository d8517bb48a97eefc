// A binary semaphore may be waited on only once all that its signal depends on is submitted, and on the cpu
// route that includes the host's signals at the end of each submission. So there a call that waits on one is
// held until they are given. This cannot deadlock: by the same rule, the application has submitted the rest.
// Thread safe.
#pragma once

#include <unordered_map>

#include "layer/routes/host_signals.hpp"
#include "layer/vulkan/queue.hpp"

namespace cupost::offscreen {

class BinaryWaits {
 public:
  /// `host_signals` is null on the other routes, where nothing here does anything.
  explicit BinaryWaits(HostSignals* host_signals) : host_signals_(host_signals) {}

  bool are_followed() const { return host_signals_ != nullptr; }

  /// After the batch that signals them, for the thread that holds its queue.
  void note(std::span<const VkSemaphore> semaphores, Queue& queue);
  /// For signals that are not in order with a queue's commands, and so may depend on any submission.
  void note(std::span<const VkSemaphore> semaphores) { store(semaphores, std::nullopt); }
  void remove(VkSemaphore semaphore);

  /// Before the call that waits on them.
  void await(std::span<const VkSemaphore> semaphores);

 private:
  void store(std::span<const VkSemaphore> semaphores, std::optional<TimelinePoint> after);

  HostSignals* const host_signals_;
  std::mutex mutex_;
  /// For each pending signal, a point just after it, if there is one.
  std::unordered_map<VkSemaphore, std::optional<TimelinePoint>> signals_;
};

}  // namespace cupost::offscreen
