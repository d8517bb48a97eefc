// The batches of vkQueueSubmit and vkQueueSubmit2 behind one interface, and parts of them.
#pragma once

#include <list>
#include <span>

#include "layer/vulkan/layer_kit.hpp"
#include "layer/vulkan/pnext_copy.hpp"

namespace cupost::offscreen {

inline uint32_t command_count(const VkSubmitInfo& batch) { return batch.commandBufferCount; }
inline uint32_t command_count(const VkSubmitInfo2& batch) { return batch.commandBufferInfoCount; }

inline VkCommandBuffer command_buffer(const VkSubmitInfo& batch, uint32_t index) {
  return batch.pCommandBuffers[index];
}
inline VkCommandBuffer command_buffer(const VkSubmitInfo2& batch, uint32_t index) {
  return batch.pCommandBufferInfos[index].commandBuffer;
}

inline bool signals(const VkSubmitInfo& batch) { return batch.signalSemaphoreCount != 0; }
inline bool signals(const VkSubmitInfo2& batch) { return batch.signalSemaphoreInfoCount != 0; }

enum class Operation { wait, signal };

/// Calls `visit(semaphore, value)` for all that have a value, which may include binary semaphores.
template <class Visit>
void for_each_value(const VkSubmitInfo& batch, Operation operation, Visit visit) {
  const auto* values = layer_kit::find_next<VkTimelineSemaphoreSubmitInfo>(
      batch.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
  if (values == nullptr) return;
  const bool waits = operation == Operation::wait;
  const uint64_t* const numbers = waits ? values->pWaitSemaphoreValues : values->pSignalSemaphoreValues;
  const uint32_t count = waits ? std::min(batch.waitSemaphoreCount, values->waitSemaphoreValueCount)
                               : std::min(batch.signalSemaphoreCount, values->signalSemaphoreValueCount);
  for (uint32_t i = 0; numbers && i < count; ++i) {
    visit((waits ? batch.pWaitSemaphores : batch.pSignalSemaphores)[i], numbers[i]);
  }
}

template <class Visit>
void for_each_value(const VkSubmitInfo2& batch, Operation operation, Visit visit) {
  for (const VkSemaphoreSubmitInfo& info :
       operation == Operation::wait
           ? std::span(batch.pWaitSemaphoreInfos, batch.waitSemaphoreInfoCount)
           : std::span(batch.pSignalSemaphoreInfos, batch.signalSemaphoreInfoCount)) {
    visit(info.semaphore, info.value);
  }
}

inline std::vector<VkSemaphore> semaphores_of(const VkSubmitInfo& batch, Operation operation) {
  const auto all = operation == Operation::wait
                       ? std::span(batch.pWaitSemaphores, batch.waitSemaphoreCount)
                       : std::span(batch.pSignalSemaphores, batch.signalSemaphoreCount);
  return {all.begin(), all.end()};
}

inline std::vector<VkSemaphore> semaphores_of(const VkSubmitInfo2& batch, Operation operation) {
  std::vector<VkSemaphore> all;
  for_each_value(batch, operation,
                 [&](VkSemaphore semaphore, uint64_t /*value*/) { all.push_back(semaphore); });
  return all;
}

/// Makes parts of batches, and holds what they point at. A wait also holds up later submits, and a signal
/// also waits for earlier ones, so the parts together mean what the whole did.
class BatchParts {
 public:
  /// The command buffers from `first` to before `end`. It has the waits if it starts at 0.
  struct Part {
    uint32_t first;
    uint32_t end;
    bool has_signals;
  };

  VkSubmitInfo make(VkSubmitInfo batch, Part part) {
    batch.pCommandBuffers += part.first;
    batch.commandBufferCount = part.end - part.first;
    if (part.first != 0) batch.waitSemaphoreCount = 0;
    if (!part.has_signals) batch.signalSemaphoreCount = 0;
    if (auto* values = chains_.edit<VkTimelineSemaphoreSubmitInfo>(
            batch.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO)) {
      if (part.first != 0) values->waitSemaphoreValueCount = 0;
      if (!part.has_signals) values->signalSemaphoreValueCount = 0;
    }
    // The layer filters only on single devices, where its masks say nothing.
    chains_.remove(batch.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
    return batch;
  }

  VkSubmitInfo2 make(VkSubmitInfo2 batch, Part part) {
    batch.pCommandBufferInfos += part.first;
    batch.commandBufferInfoCount = part.end - part.first;
    if (part.first != 0) batch.waitSemaphoreInfoCount = 0;
    if (!part.has_signals) batch.signalSemaphoreInfoCount = 0;
    // The application's stages are those of its own commands, not of the layer's.
    std::vector<VkSemaphoreSubmitInfo>& signals = signals_.emplace_back(
        batch.pSignalSemaphoreInfos, batch.pSignalSemaphoreInfos + batch.signalSemaphoreInfoCount);
    for (VkSemaphoreSubmitInfo& signal : signals) signal.stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
    batch.pSignalSemaphoreInfos = signals.data();
    return batch;
  }

 private:
  PNextCopy chains_;
  std::list<std::vector<VkSemaphoreSubmitInfo>> signals_;
};

}  // namespace cupost::offscreen
