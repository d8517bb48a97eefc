#include "layer/offscreen/work.hpp"

#include "layer/offscreen/recorder.hpp"

namespace cupost::offscreen {

Work Work::take_round() {
  Work first{.waits = std::exchange(waits, {})};
  auto frame = frames.begin();
  for (; frame != frames.end(); ++frame) {
    const auto is_same = [&](const Frame& other) {
      return other.image == frame->image && other.layer == frame->layer;
    };
    if (std::ranges::any_of(first.frames, is_same)) break;
    first.frames.push_back(std::move(*frame));
  }
  frames.erase(frames.begin(), frame);
  if (frames.empty()) {
    first.releases.swap(releases);
    first.marks.swap(marks);
  }
  return first;
}

void Work::claim_jobs(const Queue& queue, FutureWaits& future_waits) {
  // A target serves one round at a time. Where waiting for it might never end, the layer gets another.
  const auto is_free = [&](const ImageTarget& target) {
    return target.last_queue == &queue || target.last_use.is_reached() || !future_waits.any();
  };
  for (Frame& frame : frames) {
    if (frame.image->progress.is_gone) continue;
    frame.target = frame.image->target(frame.layer, !frame.snapshot && queue.computes(), is_free);
    if (frame.target) frame.job = frame.target->next_job(0);
  }
}

bool Work::has_jobs() const {
  return std::ranges::any_of(frames, [](const Frame& frame) { return frame.job.has_value(); });
}

void Work::record(Round& round) const {
  for (const Milestone milestone : waits) round.wait_for(milestone);
  for (const Frame& frame : frames) {
    if (!frame.job) continue;
    round.wait_for(frame.target->last_use);
    if (frame.snapshot) {
      frame.target->record_read_back(round, *frame.job, *frame.snapshot, frame.deliveries);
    } else {
      frame.target->record_in_place(round, *frame.job, frame.layout);
    }
    round.add(*frame.job);
  }
  for (const VkImageMemoryBarrier& release : releases) {
    record_barrier(round.after().device(), round.after().next(), &release);
  }
}

bool Work::drop_jobs(std::string_view reason, Counters& counters) {
  const bool had_jobs = has_jobs();
  for (Frame& frame : frames) {
    if (!frame.job) continue;
    frame.job->program->switch_off(reason);
    frame.job.reset();
    counters.lose(1);
  }
  return had_jobs;
}

void Work::finish(const Queue& queue, Milestone end) {
  for (const Frame& frame : frames) {
    if (!frame.job) continue;
    frame.target->last_use = end;
    frame.target->last_queue = &queue;
    if (!frame.snapshot && frame.image->is_filtered_at(When::present)) {
      frame.image->progress.filtered_at = frame.image->progress.used_at = end;
      frame.image->progress.queue = &queue;
    }
  }
  for (const ImagePointer& image : marks) {
    if (image->progress.queue == &queue) image->progress.used_at = end;
  }
}

}  // namespace cupost::offscreen
