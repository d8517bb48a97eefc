#include "layer/offscreen/submit_splitter.hpp"

#include "common/log.hpp"
#include "common/signals.hpp"
#include "layer/offscreen/batches.hpp"

namespace cupost::offscreen {

SubmitSplitter::SubmitSplitter(FilterContext& context, FrameSubmitter& submitter, size_t queues,
                               CommandBuffers& command_buffers, ImageTargets& targets, Report& report)
    : future_waits(context.vulkan),
      binary_waits(context.routes.host_signals()),
      submitter_(submitter),
      targets_(targets),
      command_buffers_(command_buffers),
      report_(report),
      has_several_queues_(queues > 1) {}

template <class Batch>
VkResult SubmitSplitter::submit(VkResult (*below)(VkQueue, uint32_t, const Batch*, VkFence), Queue& queue,
                                std::span<const Batch> batches, VkFence fence) {
  const auto note = [&](Operation operation, void (FutureWaits::*method)(VkSemaphore, uint64_t)) {
    if (!has_several_queues_) return;
    for (const Batch& batch : batches) {
      for_each_value(batch, operation, std::bind_front(method, &future_waits));
    }
  };
  note(Operation::wait, &FutureWaits::note_wait);
  const std::unique_lock held = queue.hold();
  std::vector<Split> splits;
  try {
    splits = plan(queue, batches);
  } catch (const std::exception& error) {
    log::error("offscreen frames pass unfiltered: {}", error.what());
  }
  const VkResult result = splits.empty() ? below(queue.handle, count_of(batches), batches.data(), fence)
                                         : submit_parts(below, queue, batches, fence, splits);
  if (result == VK_SUCCESS) note(Operation::signal, &FutureWaits::note_signal);
  return result;
}

template VkResult SubmitSplitter::submit(PFN_vkQueueSubmit, Queue&, std::span<const VkSubmitInfo>, VkFence);
template VkResult SubmitSplitter::submit(PFN_vkQueueSubmit2, Queue&, std::span<const VkSubmitInfo2>, VkFence);

/// PendingFrames is put off for as long as nobody can tell, so that as much as possible shares one switch.
template <class Batch>
std::vector<SubmitSplitter::Split> SubmitSplitter::plan(const Queue& queue, std::span<const Batch> batches) {
  const SignalsDeferred deferred;
  const std::lock_guard lock(mutex_);
  std::vector<Split> splits;
  SubmitAnalyzer analyzer(history_, queue, has_several_queues_ && presenting_queue_ && future_waits.any());
  const auto split = [&](size_t batch, uint32_t position, PendingFrames work) {
    if (!work.is_empty()) splits.push_back({batch, position, std::move(work)});
  };

  const auto cut_at_binaries = [&](size_t batch, Operation operation) {
    if (!binary_waits.are_followed()) return;
    std::vector<VkSemaphore> binaries = semaphores_of(batches[batch], operation);
    std::erase_if(binaries, std::bind_front(&FutureWaits::is_timeline, &future_waits));
    if (binaries.empty()) return;
    if (operation == Operation::wait) {
      splits.push_back({.batch = batch, .awaited = std::move(binaries)});
    } else {
      splits.push_back({.batch = batch + 1, .signalled = std::move(binaries)});
    }
  };

  for (size_t index = 0; index < batches.size(); ++index) {
    const Batch& batch = batches[index];
    const uint32_t count = command_count(batch);
    const auto recording_at = [&](uint32_t position) {
      return command_buffers_.find(command_buffer(batch, position));
    };
    PendingFrames late;
    bool must_precede = analyzer.must_end_batch();
    for (uint32_t position = 0; position < count && (index > 0 || presenting_queue_); ++position) {
      const Recording* const recording = recording_at(position);
      must_precede = must_precede || (recording && analyzer.must_precede(*recording, true));
      if (presenting_queue_ && has_several_queues_) catch_up(queue, recording, late);
    }
    if (must_precede) split(index, 0, analyzer.take_work());
    split(index, 0, std::move(late));
    cut_at_binaries(index, Operation::wait);

    ++history_.batches;
    bool suspended = false;
    for (uint32_t position = 0; position < count; ++position) {
      const Recording* const recording = recording_at(position);
      if (recording == nullptr) continue;
      if (!suspended && analyzer.must_precede(*recording, false))
        split(index, position, analyzer.take_work(false));
      analyzer.play(*recording);
      suspended = recording->suspends.value_or(suspended);
    }
    if (!signals(batch)) continue;
    analyzer.end_announcements();
    split(index, count, analyzer.take_work());
    cut_at_binaries(index, Operation::signal);
  }

  PendingFrames last = analyzer.take_work();
  // A present on another queue will need something to wait for.
  if (has_several_queues_ && presenting_queue_ != &queue) {
    last.marks = analyzer.presentable();
    // Shaders may sample an image that no command names.
    for (const ImagePointer& image : history_.unpresented) {
      if (image->progress.queue == &queue) include(last.marks, image);
    }
    for (const ImagePointer& image : last.marks) image->progress.used_at = {};
  }
  analyzer.end_announcements();
  for (const ImagePointer& image : analyzer.drawn()) {
    if (report_.thumbnails.is_due(*image)) last.thumbnails.push_back(glance_at(image, 0, queue));
  }
  split(batches.size(), 0, std::move(last));
  for (const ImagePointer& image : analyzer.results_read())
    report_.note(image->roles().front().rig->rule, Report::Progress::read);
  return splits;
}

template <class Batch>
VkResult SubmitSplitter::submit_parts(VkResult (*below)(VkQueue, uint32_t, const Batch*, VkFence),
                                      Queue& queue, std::span<const Batch> batches, VkFence fence,
                                      std::vector<Split>& splits) {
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
    const auto submit = [&] { return below(queue.handle, count_of(parts), parts.data(), signal); };
    check(has_begun ? with_retry(submit) : submit(), "submitting commands");
    has_begun |= !parts.empty();
  };

  try {
    for (Split& split : splits) {
      submit_up_to(split.batch, split.position, VK_NULL_HANDLE);
      {
        const SignalsDeferred deferred;
        run(queue, split.work);
        binary_waits.note(split.signalled, queue);
      }
      binary_waits.await(split.awaited);
    }
    submit_up_to(batches.size(), 0, fence);
    return VK_SUCCESS;
  } catch (const VulkanError& error) {
    // Any other error would promise the application that nothing has been submitted.
    return has_begun ? VK_ERROR_DEVICE_LOST : error.result();
  }
}

void SubmitSplitter::before_sparse_binding(std::span<const VkBindSparseInfo> batches) {
  for (const VkBindSparseInfo& batch : batches) {
    binary_waits.await({batch.pWaitSemaphores, batch.waitSemaphoreCount});
    for (VkSemaphore semaphore : std::span(batch.pSignalSemaphores, batch.signalSemaphoreCount)) {
      if (!future_waits.is_timeline(semaphore)) binary_waits.note({&semaphore, 1});
    }
  }
}

void SubmitSplitter::run(Queue& queue, PendingFrames& work) {
  // Held across the layer's own submits, which do not block, since a target takes one submission at a time.
  const std::lock_guard lock(mutex_);
  while (!work.is_empty()) {
    try {
      ImageFrames frames;
      take(work.take_submission(), queue, frames);
      frames.finish(queue, submitter_.submit(queue, {&frames}));
    } catch (const std::exception& error) {
      if (is_device_lost(error)) throw;
      log::error("offscreen: {}", error.what());
    }
  }
}

void SubmitSplitter::take(PendingFrames work, const Queue& queue, ImageFrames& frames) {
  for (const PendingFrame& frame : work.frames) {
    if (!frame.camera.alone)
      report_.note(*frame.camera.rule,
                   frame.has_reader ? Report::Progress::read : Report::Progress::filtered);
  }
  frames.take(std::move(work), queue, targets_, future_waits, report_.thumbnails);
}

/// What a present on another queue means for this command buffer: to wait for its filtering, or to make up
/// for it.
void SubmitSplitter::catch_up(const Queue& queue, const Recording* recording, PendingFrames& work) {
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
  for (const RecordedCommand& command : recording->commands) {
    const auto* use = std::get_if<ImageUse>(&command);
    if (use == nullptr || !use->image->is_filtered_at(When::present)) continue;
    make_up(use->image);
    const TimelinePoint filtered = use->image->progress.filtered_at;
    if (use->image->progress.queue != &queue && !filtered.is_reached()) work.waits.push_back(filtered);
  }
}

bool SubmitSplitter::take_unpresented(const ImagePointer& image, const Queue& queue, PendingFrames& work) {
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
  progress.overdue = !take_written_layers(image, queue, work);
  return !progress.overdue;
}

void SubmitSplitter::begin_present(const Queue& queue, ImageFrames& frames) {
  presenting_queue_ = &queue;
  if (const ImagePointer shown = std::exchange(history_.last_drawn, {}).lock()) ++shown->times_shown;
  PendingFrames work;
  try {
    // The submission might stand behind such a wait, and the application cannot know to wait for the
    // submission.
    const bool may_be_held_up = !history_.unpresented.empty() && future_waits.any();
    std::erase_if(history_.unpresented, [&](const ImagePointer& image) {
      image->progress.overdue = true;
      return !may_be_held_up && take_unpresented(image, queue, work);
    });
    take(std::move(work), queue, frames);
  } catch (const std::exception& error) {
    log::error("offscreen frames pass unfiltered: {}", error.what());
  }
}

void SubmitSplitter::forget(const ImagePointer& image) {
  std::unique_lock lock(mutex_);
  std::erase(history_.unpresented, image);
  image->is_gone = true;
  const TimelinePoint filtered = image->progress.filtered_at;
  lock.unlock();
  filtered.wait();
}

}  // namespace cupost::offscreen
