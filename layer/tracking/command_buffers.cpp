#include "layer/tracking/command_buffers.hpp"

namespace cupost::tracking {
namespace {

void forget_commands(Recording& recording) {
  recording.commands.clear();
  recording.suspends.reset();
  if (recording.scene) recording.scene->forget_commands();
}

}  // namespace

void CommandBuffers::add_pool(VkCommandPool pool, uint32_t family) {
  const auto queue = std::ranges::find(queues_, family, &Queue::family);
  const std::lock_guard lock(mutex_);
  pools_[pool].queue = queue != queues_.end() ? &*queue : &queues_.front();
}

void CommandBuffers::reset_pool(VkCommandPool pool) {
  const std::shared_lock lock(mutex_);
  for (VkCommandBuffer buffer : pools_.at(pool).buffers) forget_commands(recordings_.at(buffer));
}

void CommandBuffers::remove_pool(VkCommandPool pool) {
  const std::lock_guard lock(mutex_);
  if (const auto node = pools_.extract(pool)) {
    for (VkCommandBuffer buffer : node.mapped().buffers) recordings_.erase(buffer);
  }
}

void CommandBuffers::add(const VkCommandBufferAllocateInfo& info, std::span<const VkCommandBuffer> buffers) {
  const std::lock_guard lock(mutex_);
  Pool& owner = pools_.at(info.commandPool);
  for (VkCommandBuffer buffer : buffers) {
    recordings_[buffer] = {info.commandPool, owner.queue, info.level == VK_COMMAND_BUFFER_LEVEL_SECONDARY};
    owner.buffers.insert(buffer);
  }
}

void CommandBuffers::reset(VkCommandBuffer buffer) { forget_commands(at(buffer)); }

void CommandBuffers::remove(std::span<const VkCommandBuffer> buffers) {
  const std::lock_guard lock(mutex_);
  for (VkCommandBuffer buffer : buffers) {
    if (const auto node = recordings_.extract(buffer)) pools_.at(node.mapped().pool).buffers.erase(buffer);
  }
}

Recording* CommandBuffers::find(VkCommandBuffer buffer) {
  const std::shared_lock lock(mutex_);
  const auto found = recordings_.find(buffer);
  return found == recordings_.end() ? nullptr : &found->second;
}

Recording& CommandBuffers::at(VkCommandBuffer buffer) {
  Recording* const recording = find(buffer);
  if (recording == nullptr) {
    fail("the layer cannot follow a command buffer that it has not seen");
  }
  return *recording;
}

}  // namespace cupost::tracking
