#include "layer/offscreen/scheduler.hpp"

#include "common/log.hpp"
#include "common/signals.hpp"
#include "layer/device.hpp"
#include "layer/offscreen/batches.hpp"

namespace cupost::offscreen {

Scheduler::Scheduler(Device& device, Recordings& recordings, Report& report)
    : future_waits(device.vulkan),
      binary_signals(device),
      device_(device),
      recordings_(recordings),
      report_(report),
      has_several_queues_(device.queues.size() > 1) {}

template <class Batch>
VkResult Scheduler::submit(VkResult (*below)(VkQueue, uint32_t, const Batch*, VkFence), VkQueue handle,
                           std::span<const Batch> batches, VkFence fence) {
  const auto note = [&](Operation operation, void (FutureWaits::*method)(VkSemaphore, uint64_t)) {
    if (!has_several_queues_) return;
    for (const Batch& batch : batches) {
      for_each_value(batch, operation, std::bind_front(method, &future_waits));
    }
  };
  note(Operation::wait, &FutureWaits::note_wait);
  Queue* queue = nullptr;
  std::unique_lock<std::mutex> held;
  std::vector<Cut> cuts;
  try {
    queue = &device_.queue(handle);
    held = queue->hold();
    cuts = plan(*queue, batches);
  } catch (const std::exception& error) {
    log::error("offscreen frames pass unfiltered: {}", error.what());
  }
  const VkResult result = cuts.empty() ? below(handle, count_of(batches), batches.data(), fence)
                                       : submit_parts(below, *queue, batches, fence, cuts);
  if (result == VK_SUCCESS) note(Operation::signal, &FutureWaits::note_signal);
  return result;
}

template VkResult Scheduler::submit(PFN_vkQueueSubmit, VkQueue, std::span<const VkSubmitInfo>, VkFence);
template VkResult Scheduler::submit(PFN_vkQueueSubmit2, VkQueue, std::span<const VkSubmitInfo2>, VkFence);

/// Work is put off for as long as nobody can tell, so that as much as possible shares one switch.
template <class Batch>
std::vector<Scheduler::Cut> Scheduler::plan(const Queue& queue, std::span<const Batch> batches) {
  const SignalsDeferred deferred;
  const std::lock_guard lock(mutex_);
  std::vector<Cut> cuts;
  Replay replay(history_, report_, queue, has_several_queues_ && presenting_queue_ && future_waits.any());
  const auto cut = [&](size_t batch, uint32_t position, Work work) {
    if (!work.is_empty()) cuts.push_back({batch, position, std::move(work)});
  };

  const auto cut_at_binaries = [&](size_t batch, Operation operation) {
    if (!binary_signals.are_followed()) return;
    std::vector<VkSemaphore> binaries = semaphores_of(batches[batch], operation);
    std::erase_if(binaries, std::bind_front(&FutureWaits::is_timeline, &future_waits));
    if (binaries.empty()) return;
    if (operation == Operation::wait) {
      cuts.push_back({.batch = batch, .awaited = std::move(binaries)});
    } else {
      cuts.push_back({.batch = batch + 1, .signalled = std::move(binaries)});
    }
  };

  for (size_t index = 0; index < batches.size(); ++index) {
    const Batch& batch = batches[index];
    const uint32_t count = command_count(batch);
    const auto recording_at = [&](uint32_t position) {
      return recordings_.find(command_buffer(batch, position));
    };
    Work late;
    bool must_precede = replay.must_end_batch();
    for (uint32_t position = 0; position < count && (index > 0 || presenting_queue_); ++position) {
      const Recording* const recording = recording_at(position);
      must_precede = must_precede || (recording && replay.must_precede(*recording, true));
      if (presenting_queue_ && has_several_queues_) catch_up(queue, recording, late);
    }
    if (must_precede) cut(index, 0, replay.take_work());
    cut(index, 0, std::move(late));
    cut_at_binaries(index, Operation::wait);

    ++history_.batches;
    bool suspended = false;
    for (uint32_t position = 0; position < count; ++position) {
      const Recording* const recording = recording_at(position);
      if (recording == nullptr) continue;
      if (!suspended && replay.must_precede(*recording, false)) cut(index, position, replay.take_work(false));
      replay.play(*recording);
      suspended = recording->suspends.value_or(suspended);
    }
    if (!signals(batch)) continue;
    replay.end_announcements();
    cut(index, count, replay.take_work());
    cut_at_binaries(index, Operation::signal);
  }

  Work last = replay.take_work();
  // A present on another queue will need something to wait for.
  if (has_several_queues_ && presenting_queue_ != &queue) {
    last.marks = replay.presentable();
    // Shaders may sample an image that no command names.
    for (const ImagePointer& image : history_.unpresented) {
      if (image->progress.queue == &queue) include(last.marks, image);
    }
    for (const ImagePointer& image : last.marks) image->progress.used_at = {};
  }
  replay.end_announcements();
  cut(batches.size(), 0, std::move(last));
  return cuts;
}

template <class Batch>
VkResult Scheduler::submit_parts(VkResult (*below)(VkQueue, uint32_t, const Batch*, VkFence), Queue& queue,
                                 std::span<const Batch> batches, VkFence fence, std::vector<Cut>& cuts) {
  BatchParts maker;
  std::vector<Batch> parts;
  size_t batch = 0;
  uint32_t position = 0;
  bool has_begun = false;
  const auto submit_up_to = [&](size_t end_batch, uint32_t end_position, VkFence signal) {
    parts.clear();
    for (; batch < end_batch; ++batch, position = 0) {
      parts.push_back(maker.make(batches[batch], {position, command_count(batches[batch]), true}));
    }
    if (position < end_position) {
      parts.push_back(
          maker.make(batches[batch], {std::exchange(position, end_position), end_position, false}));
    }
    if (parts.empty() && !signal) return;
    VkResult result = below(queue.handle, count_of(parts), parts.data(), signal);
    if (result != VK_SUCCESS && result != VK_ERROR_DEVICE_LOST && has_begun) {
      result = below(queue.handle, count_of(parts), parts.data(), signal);
    }
    check(result, "submitting commands");
    has_begun |= !parts.empty();
  };

  try {
    for (Cut& cut : cuts) {
      submit_up_to(cut.batch, cut.position, VK_NULL_HANDLE);
      {
        const SignalsDeferred deferred;
        run(queue, cut.work);
        binary_signals.note(cut.signalled, queue);
      }
      binary_signals.await(cut.awaited);
    }
    submit_up_to(batches.size(), 0, fence);
    return VK_SUCCESS;
  } catch (const VulkanError& error) {
    // Any other error would promise the application that nothing has been submitted.
    return has_begun ? VK_ERROR_DEVICE_LOST : error.result();
  }
}

void Scheduler::before_sparse_binding(std::span<const VkBindSparseInfo> batches) {
  for (const VkBindSparseInfo& batch : batches) {
    binary_signals.await({batch.pWaitSemaphores, batch.waitSemaphoreCount});
    for (VkSemaphore semaphore : std::span(batch.pSignalSemaphores, batch.signalSemaphoreCount)) {
      if (!future_waits.is_timeline(semaphore)) binary_signals.note({&semaphore, 1});
    }
  }
}

void Scheduler::run(Queue& queue, Work& work) {
  // Held across the layer's own submits, which do not block, since a target takes one round at a time.
  const std::lock_guard lock(mutex_);
  while (!work.is_empty()) {
    Work round = work.take_round();
    for (int attempt = 0; attempt < 2; ++attempt) {
      try {
        if (attempt == 0) round.claim_jobs(queue, future_waits);
        submit_round(queue, round);
        break;
      } catch (const std::exception& error) {
        if (is_device_lost(error)) throw;
        if (!round.drop_jobs(error.what(), device_.counters)) log::error("offscreen: {}", error.what());
      }
    }
  }
}

void Scheduler::submit_round(Queue& queue, Work& work) {
  if (!work.has_jobs() && work.waits.empty() && work.releases.empty() && work.marks.empty()) return;
  Lane& lane = device_.lane(queue);
  Round& round = lane.begin(work.has_jobs());
  work.record(round);
  lane.submit(round);
  work.finish(queue, round.end());
}

/// What a present on another queue means for this command buffer: to wait for its filtering, or to make up
/// for it.
void Scheduler::catch_up(const Queue& queue, const Recording* recording, Work& work) {
  const auto make_up = [&](const ImagePointer& image) {
    if (image->progress.overdue && take_unpresented(image, queue, work)) {
      std::erase(history_.unpresented, image);
    }
  };
  for (const ImagePointer& image : std::vector(history_.unpresented)) {
    if (image->progress.queue == &queue && !future_waits.any()) make_up(image);
  }
  if (last_present_.queue != &queue && !last_present_.end.is_reached()) {
    work.waits.push_back(last_present_.end);
  }
  if (recording == nullptr) return;
  for (const Step& step : recording->steps) {
    const auto* use = std::get_if<Use>(&step);
    if (use == nullptr || !use->image->is_filtered_at(When::present)) continue;
    make_up(use->image);
    const Milestone filtered = use->image->progress.filtered_at;
    if (use->image->progress.queue != &queue && !filtered.is_reached()) work.waits.push_back(filtered);
  }
}

bool Scheduler::take_unpresented(const ImagePointer& image, const Queue& queue, Work& work) {
  TrackedImage::Progress& progress = image->progress;
  if (!queue.copies()) return false;
  if (progress.unordered) {
    log::warn("a frame of {} stays unfiltered: two queues use it in an order that cannot be told",
              image->facts.shape());
    for (LayerState& layer : progress.layers) layer.written = false;
    return true;
  }
  if (progress.queue != &queue) {
    const bool may_use = image->facts.concurrent || progress.queue->family == queue.family;
    if (!may_use || progress.used_at.timeline == nullptr) return false;
    if (!progress.used_at.is_reached() && future_waits.any()) return false;
    work.waits.push_back(progress.used_at);
  }
  progress.overdue = !take_written_layers(image, work, report_);
  return !progress.overdue;
}

Work Scheduler::begin_present(const Queue& queue) {
  presenting_queue_ = &queue;
  Work work;
  try {
    // The round might stand behind such a wait, and the application cannot know to wait for the round.
    const bool may_be_held_up = !history_.unpresented.empty() && future_waits.any();
    std::erase_if(history_.unpresented, [&](const ImagePointer& image) {
      image->progress.overdue = true;
      return !may_be_held_up && take_unpresented(image, queue, work);
    });
    work.claim_jobs(queue, future_waits);
  } catch (const std::exception& error) {
    log::error("offscreen frames pass unfiltered: {}", error.what());
  }
  return work;
}

void Scheduler::forget(const ImagePointer& image) {
  using namespace std::chrono_literals;
  std::unique_lock lock(mutex_);
  std::erase(history_.unpresented, image);
  image->progress.is_gone = true;
  const Milestone filtered = image->progress.filtered_at;
  lock.unlock();
  while (filtered.timeline != nullptr && !filtered.timeline->wait(filtered.value, 1s)) {
  }
}

}  // namespace cupost::offscreen
