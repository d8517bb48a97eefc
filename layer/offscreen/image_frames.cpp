#include "layer/offscreen/image_frames.hpp"

namespace cupost::offscreen {

void ImageFrames::take(PendingFrames pending, const Queue& queue, ImageTargets& targets,
                       FutureWaits& future_waits) {
  // A target serves one submission at a time. Where waiting for it might never end, the layer gets another.
  const auto is_free = [&](const ImageTarget& target) {
    return target.last_queue == &queue || target.last_use.is_reached() || !future_waits.any();
  };
  std::vector<PendingFrame> candidates = std::exchange(pending.frames, {});
  pending_ = std::move(pending);
  for (PendingFrame& frame : candidates) {
    std::shared_ptr<ImageTarget> target = targets.find(*frame.image, frame.layer, queue.computes(), is_free);
    std::optional<Job> job = target ? target->next_job(0) : std::nullopt;
    if (!job) continue;
    pending_.frames.push_back(std::move(frame));
    targets_.push_back(std::move(target));
    frames.push_back({targets_.back().get(), std::move(job)});
  }
}

void ImageFrames::record(Submission& submission) {
  for (const TimelinePoint point : pending_.waits) submission.wait_for(point);
  for (size_t i = 0; i < frames.size(); ++i) {
    if (frames[i].job) targets_[i]->record(submission, *frames[i].job, pending_.frames[i]);
  }
  for (const VkImageMemoryBarrier& release : pending_.releases) submission.after().barrier(release);
}

bool ImageFrames::finish(const Queue& queue, TimelinePoint end) {
  bool filtered = false;
  for (size_t i = 0; i < frames.size(); ++i) {
    if (!frames[i].job) continue;
    filtered = true;
    TrackedImage& image = *pending_.frames[i].image;
    if (!image.is_filtered_at(When::present)) continue;
    image.progress.filtered_at = image.progress.used_at = end;
    image.progress.queue = &queue;
  }
  for (const ImagePointer& image : pending_.marks) {
    if (image->progress.queue == &queue) image->progress.used_at = end;
  }
  return filtered;
}

}  // namespace cupost::offscreen
