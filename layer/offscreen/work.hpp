// What the layer has to do at one point on a queue, and how that becomes rounds.
#pragma once

#include "layer/offscreen/future_waits.hpp"
#include "layer/offscreen/steps.hpp"

namespace cupost::offscreen {

/// One layer of an image to filter: in place, or from a snapshot.
struct Frame {
  ImagePointer image;
  uint32_t layer = 0;
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;
  std::shared_ptr<const Buffer> snapshot;
  std::vector<Delivery> deliveries;

  // From Work::claim_jobs() on.
  std::shared_ptr<ImageTarget> target;
  std::optional<Job> job;
};

/// Used by the thread that holds the queue.
struct Work {
  std::vector<Frame> frames;
  /// Work on other queues that must be over first.
  std::vector<Milestone> waits;
  /// Recorded last.
  std::vector<VkImageMemoryBarrier> releases;
  /// Images whose `used_at` is to be the end of this work.
  std::vector<ImagePointer> marks;

  bool is_empty() const { return frames.empty() && waits.empty() && releases.empty() && marks.empty(); }

  /// Splits off what fits into one round, where each layer can be only once.
  Work take_round();

  // For what fits into one round, in this order.

  /// Counts the frames, and gives a job to each that is to be filtered.
  void claim_jobs(const Queue& queue, FutureWaits& future_waits);
  bool has_jobs() const;
  /// May be called again if the round could not be submitted.
  void record(Round& round) const;
  /// After a failure: the frames pass unfiltered, as later ones will. False if there was no job.
  bool drop_jobs(std::string_view reason, Counters& counters);
  /// Under the scheduler's lock.
  void finish(const Queue& queue, Milestone end);
};

}  // namespace cupost::offscreen
