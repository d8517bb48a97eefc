#include "layer/swapchain/presenter.hpp"

#include <algorithm>

#include "common/log.hpp"
#include "common/signals.hpp"
#include "layer/device.hpp"
#include "layer/offscreen/offscreen.hpp"
#include "layer/swapchain/swapchains.hpp"

namespace cupost {

namespace {

bool is_out_of_memory(VkResult result) {
  return result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

VkResult refuse(const VkPresentInfoKHR& info, VkResult result) {
  if (info.pResults) std::fill_n(info.pResults, info.swapchainCount, result);
  return result;
}

}  // namespace

// "Out of memory" promises that the application's semaphores are as they were. Once a round has waited on
// them, the specification leaves only "device lost".
VkResult Presenter::present(const VkPresentInfoKHR& info) {
  if (device_.offscreen) {
    device_.offscreen->scheduler.binary_signals.await({info.pWaitSemaphores, info.waitSemaphoreCount});
  }

  std::optional<SignalsDeferred> deferred(std::in_place);
  std::unique_lock held = queue_.hold();
  gather_frames(info);
  VkSemaphore written =
      frames_.empty() ? VK_NULL_HANDLE : frames_.front().swapchain->written(frames_.front().index);
  VkPresentInfoKHR changed = info;
  changed.waitSemaphoreCount = 1;
  changed.pWaitSemaphores = &written;
  // The application's regions say what it changed, but a filter may change any pixel.
  // On a shared queue the copy must outlast the lock, which is not held while the present waits.
  ChainCopy own_chain;
  ChainCopy& chain = held ? own_chain : chain_;
  chain.reset();
  chain.remove(changed.pNext, VK_STRUCTURE_TYPE_PRESENT_REGIONS_KHR);

  Milestone end;
  try {
    offscreen::Presenting presenting(device_.offscreen ? &device_.offscreen->scheduler : nullptr, queue_);
    if (written || presenting.work.has_jobs()) end = submit_frames(info, written, presenting.work);
    presenting.finish(end);
  } catch (const VulkanError& error) {
    // The real images hold nothing to show.
    log::error("a frame could not be presented: {}", error.what());
    frames_.clear();
    return refuse(info, error.result());
  }
  frames_.clear();
  held = {};
  deferred.reset();
  device_.route->await_host_signals(end);
  if (!written) return device_.onward.QueuePresentKHR(queue_.handle, &info);

  for (int attempt = 0; attempt < 2; ++attempt) {
    const VkResult result = device_.onward.QueuePresentKHR(queue_.handle, &changed);
    if (!is_out_of_memory(result)) return result;
  }
  return refuse(info, VK_ERROR_DEVICE_LOST);
}

void Presenter::gather_frames(const VkPresentInfoKHR& info) {
  frames_.clear();
  const bool can_filter = queue_.computes() || !device_.route->uses_shaders();
  for (uint32_t i = 0; i < info.swapchainCount; ++i) {
    Swapchain* const swapchain = device_.swapchains->find(info.pSwapchains[i]);
    if (swapchain == nullptr) {
      ++device_.counters.frames_passed;
      continue;
    }
    if (!can_filter) log::warn("frames pass unfiltered: they are presented from a queue that cannot compute");
    frames_.push_back(
        {swapchain, info.pImageIndices[i], swapchain->next_job(info.pImageIndices[i], can_filter)});
  }
}

Milestone Presenter::submit_frames(const VkPresentInfoKHR& info, VkSemaphore written,
                                   offscreen::Work& images) {
  try {
    return submit_round(info, written, images);
  } catch (const std::exception& error) {
    if (is_device_lost(error)) throw;
    bool told = images.drop_jobs(error.what(), device_.counters);
    for (Frame& frame : frames_) {
      if (!frame.job) continue;
      frame.job->program->switch_off(error.what());
      frame.job.reset();
      device_.counters.lose(1);
      told = true;
    }
    if (!told) log::warn("trying a frame again: {}", error.what());
  }
  return submit_round(info, written, images);
}

Milestone Presenter::submit_round(const VkPresentInfoKHR& info, VkSemaphore written,
                                  const offscreen::Work& images) {
  Lane& lane = device_.lane(queue_);
  const float compare = device_.swapchains->compare;
  const auto has_job = [](const Frame& frame) { return frame.job.has_value(); };
  const bool is_ordinary = images.is_empty() && frames_.size() == 1 && has_job(frames_[0]);
  Round& round =
      lane.begin(images.has_jobs() || std::ranges::any_of(frames_, has_job),
                 is_ordinary ? frames_[0].swapchain->routine_of(*frames_[0].job, compare) : Routine{});
  images.record(round);
  if (images.is_empty()) round.only_presents();
  // Without a frame of the layer's, the present keeps its own semaphores.
  for (VkSemaphore semaphore : std::span(info.pWaitSemaphores, written ? info.waitSemaphoreCount : 0)) {
    round.wait_for(semaphore);
  }
  for (const Frame& frame : frames_) {
    frame.swapchain->record(round, queue_, frame.index, frame.job, compare);
  }
  lane.submit(round, written);
  for (const Frame& frame : frames_) frame.swapchain->last_use = round.end();
  return round.end();
}

}  // namespace cupost
