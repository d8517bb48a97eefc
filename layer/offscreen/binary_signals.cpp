#include "layer/offscreen/binary_signals.hpp"

#include "common/log.hpp"
#include "layer/device.hpp"

namespace cupost::offscreen {

BinarySignals::BinarySignals(Device& device)
    : device_(device), followed_(device.route && device.route->signals_from_host()) {}

void BinarySignals::note(std::span<const VkSemaphore> semaphores, Queue& queue) {
  if (semaphores.empty()) return;
  // The batch is submitted, so its call must not fail now.
  try {
    store(semaphores, device_.lane(queue).mark());
  } catch (const std::exception& error) {
    log::error("offscreen: {}", error.what());
  }
}

void BinarySignals::store(std::span<const VkSemaphore> semaphores, std::optional<Milestone> after) {
  if (!followed_) return;
  const std::lock_guard lock(mutex_);
  for (VkSemaphore semaphore : semaphores) signals_[semaphore] = after;
}

void BinarySignals::remove(VkSemaphore semaphore) {
  const std::lock_guard lock(mutex_);
  signals_.erase(semaphore);
}

void BinarySignals::await(std::span<const VkSemaphore> semaphores) {
  if (!followed_) return;
  for (VkSemaphore semaphore : semaphores) {
    std::unique_lock lock(mutex_);
    const auto signal = signals_.extract(semaphore);
    lock.unlock();
    if (signal) device_.route->await_host_signals(signal.mapped());
  }
}

}  // namespace cupost::offscreen
