#include "layer/offscreen/binary_waits.hpp"

#include "common/log.hpp"

namespace cupost::offscreen {

void BinaryWaits::note(std::span<const VkSemaphore> semaphores, Queue& queue) {
  if (semaphores.empty()) return;
  // The batch is submitted, so its call must not fail now.
  try {
    store(semaphores, queue.submitter().mark());
  } catch (const std::exception& error) {
    log::error("offscreen: {}", error.what());
  }
}

void BinaryWaits::store(std::span<const VkSemaphore> semaphores, std::optional<TimelinePoint> after) {
  if (!host_signals_) return;
  const std::lock_guard lock(mutex_);
  for (VkSemaphore semaphore : semaphores) signals_[semaphore] = after;
}

void BinaryWaits::remove(VkSemaphore semaphore) {
  const std::lock_guard lock(mutex_);
  signals_.erase(semaphore);
}

void BinaryWaits::await(std::span<const VkSemaphore> semaphores) {
  if (!host_signals_) return;
  for (VkSemaphore semaphore : semaphores) {
    std::unique_lock lock(mutex_);
    const auto signal = signals_.extract(semaphore);
    lock.unlock();
    if (signal) host_signals_->await(signal.mapped());
  }
}

}  // namespace cupost::offscreen
