#include "layer/frames/frame_submitter.hpp"

#include "common/log.hpp"

namespace cupost {

FrameSubmitter::FrameSubmitter(FilterContext& context, const Queues& queues) : context_(context) {
  for (const Queue& queue : queues) {
    PerQueue& state = queues_[&queue];
    state.sources.reserve(2);
    state.frames.reserve(8);
    state.bridged.reserve(8);
  }
}

TimelinePoint FrameSubmitter::submit(Queue& queue, std::initializer_list<FrameSource*> sources,
                                     VkSemaphore signal) {
  PerQueue& state = queues_.at(&queue);
  state.sources.clear();
  state.frames.clear();
  for (FrameSource* source : sources) {
    if (!source->is_empty()) state.sources.push_back(source);
    for (Frame& frame : source->frames) state.frames.push_back(&frame);
  }
  if (state.sources.empty()) return {};

  try {
    return submit_once(queue, state, signal);
  } catch (const std::exception& error) {
    state.bridged.clear();
    if (is_device_lost(error)) throw;
    bool told = false;
    for (Frame* frame : state.frames) {
      if (!frame->job) continue;
      frame->job->chain->switch_off(error.what());
      frame->job.reset();
      context_.counters.lose(1);
      told = true;
    }
    if (!told) log::warn("trying a frame again: {}", error.what());
  }
  return submit_once(queue, state, signal);
}

/// A frame's whole way.
TimelinePoint FrameSubmitter::submit_once(Queue& queue, PerQueue& state, VkSemaphore signal) {
  // Jobs that do not run on the queue itself go over its bridge, to CUDA or to the host.
  for (const Frame* frame : state.frames) {
    if (!frame->job || !frame->job->chain->route.needs_bridge()) continue;
    if (!state.bridge) state.bridge = frame->job->chain->route.make_bridge();
    state.bridged.push_back(*frame->job);
  }
  const std::optional<Handoff> handoff =
      state.bridged.empty() ? std::nullopt : std::optional(state.bridge->next_handoff(state.bridged.size()));

  const FrameSource::Hints hints =
      state.sources.size() == 1 ? state.sources[0]->hints() : FrameSource::Hints{};
  Submission& submission = queue.submitter().begin(handoff.has_value(), hints.key);
  if (hints.only_presents) submission.only_presents();
  if (!submission.is_recorded()) {
    for (FrameSource* source : state.sources) source->open(submission);
  }
  for (const Frame* frame : state.frames) {
    // A target's buffers and history serve one frame at a time, whatever the queue.
    submission.wait_for(frame->target->last_use);
    if (frame->job) frame->job->chain->begin_frame(submission, *frame->job);
  }
  for (FrameSource* source : state.sources) source->record(submission);

  // Vulkan gets both halves first, so that a bridge never waits for a signal that is not submitted.
  queue.submitter().submit(submission, handoff, signal);
  if (handoff) state.bridge->start(state.bridged);
  state.bridged.clear();

  for (const Frame* frame : state.frames) {
    frame->target->last_use = submission.end();
    frame->target->last_queue = &queue;
    if (!frame->job) continue;
    frame->job->chain->last_use = submission.end();
    frame->job->chain->submitted();
  }
  return submission.end();
}

}  // namespace cupost
