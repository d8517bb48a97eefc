#include "layer/offscreen/recordings.hpp"

namespace cupost::offscreen {
namespace {

void forget_commands(Recording& recording) {
  recording.steps.clear();
  recording.suspends.reset();
}

}  // namespace

void Recordings::add_pool(VkCommandPool pool, uint32_t family) {
  const auto queue = std::ranges::find(queues_, family, &Queue::family);
  const std::lock_guard lock(mutex_);
  pools_[pool].queue = queue != queues_.end() ? &*queue : &queues_.front();
}

void Recordings::reset_pool(VkCommandPool pool) {
  const std::shared_lock lock(mutex_);
  for (VkCommandBuffer buffer : pools_.at(pool).buffers) forget_commands(recordings_.at(buffer));
}

void Recordings::remove_pool(VkCommandPool pool) {
  const std::lock_guard lock(mutex_);
  if (const auto node = pools_.extract(pool)) {
    for (VkCommandBuffer buffer : node.mapped().buffers) recordings_.erase(buffer);
  }
}

void Recordings::add(VkCommandPool pool, std::span<const VkCommandBuffer> buffers) {
  const std::lock_guard lock(mutex_);
  Pool& owner = pools_.at(pool);
  for (VkCommandBuffer buffer : buffers) {
    recordings_[buffer] = {pool, owner.queue};
    owner.buffers.insert(buffer);
  }
}

void Recordings::reset(VkCommandBuffer buffer) { forget_commands(at(buffer)); }

void Recordings::remove(std::span<const VkCommandBuffer> buffers) {
  const std::lock_guard lock(mutex_);
  for (VkCommandBuffer buffer : buffers) {
    if (const auto node = recordings_.extract(buffer)) pools_.at(node.mapped().pool).buffers.erase(buffer);
  }
}

void Recordings::clear() {
  const std::lock_guard lock(mutex_);
  recordings_.clear();
  pools_.clear();
}

Recording* Recordings::find(VkCommandBuffer buffer) {
  const std::shared_lock lock(mutex_);
  const auto found = recordings_.find(buffer);
  return found == recordings_.end() ? nullptr : &found->second;
}

Recording& Recordings::at(VkCommandBuffer buffer) {
  Recording* const recording = find(buffer);
  if (recording == nullptr) {
    fail("offscreen rules cannot follow a command buffer that the layer has not seen");
  }
  return *recording;
}

}  // namespace cupost::offscreen
