// A Recording for each of the application's command buffers. Thread safe.
#pragma once

#include <shared_mutex>
#include <unordered_map>
#include <unordered_set>

#include "layer/tracking/recorded_commands.hpp"

namespace cupost::tracking {

class CommandBuffers {
 public:
  explicit CommandBuffers(const Queues& queues) : queues_(queues) {}

  void add_pool(VkCommandPool pool, uint32_t family);
  void reset_pool(VkCommandPool pool);
  void remove_pool(VkCommandPool pool);

  void add(const VkCommandBufferAllocateInfo& info, std::span<const VkCommandBuffer> buffers);
  void reset(VkCommandBuffer buffer);
  void remove(std::span<const VkCommandBuffer> buffers);

  /// Null for a command buffer that was not allocated through the layer.
  Recording* find(VkCommandBuffer buffer);
  /// Throws instead.
  Recording& at(VkCommandBuffer buffer);

 private:
  struct Pool {
    const Queue* queue = nullptr;
    std::unordered_set<VkCommandBuffer> buffers;
  };

  const Queues& queues_;
  std::shared_mutex mutex_;
  std::unordered_map<VkCommandPool, Pool> pools_;
  std::unordered_map<VkCommandBuffer, Recording> recordings_;
};

}  // namespace cupost::tracking
