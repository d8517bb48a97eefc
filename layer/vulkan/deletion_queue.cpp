#include "layer/vulkan/deletion_queue.hpp"

#include "common/thread.hpp"
#include "layer/vulkan/exit_gate.hpp"

namespace cupost {

DeletionQueue::DeletionQueue() : thread_(start_thread("cupost-delete", [this] { serve(); })) {}

DeletionQueue::~DeletionQueue() { stop(); }

void DeletionQueue::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
  // Destroying one thing may retire another, so `rest` goes after the lock.
  while (true) {
    std::list<Retired> rest;
    const std::lock_guard lock(mutex_);
    if (retired_.empty()) return;
    rest.swap(retired_);
  }
}

void DeletionQueue::retire(std::shared_ptr<const void> object, TimelinePoint after) {
  if (!object) return;
  const std::lock_guard lock(mutex_);
  retired_.push_back({std::move(object), after});
  changed_.notify_one();
}

void DeletionQueue::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return stopping_ || !retired_.empty(); });
    if (stopping_) return;
    std::list<Retired> taken;
    taken.swap(retired_);
    lock.unlock();
    if (const ExitGate gate; gate.is_open()) {
      taken.remove_if([](const Retired& retired) { return retired.after.is_reached(); });
    }
    lock.lock();
    if (taken.empty()) continue;
    retired_.splice(retired_.begin(), taken);
    changed_.wait_for(lock, std::chrono::milliseconds(5));
  }
}

}  // namespace cupost
