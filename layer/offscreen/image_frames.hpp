// Offscreen rules as a source of frames, for one submission. For the thread that holds the queue, under the
// SubmitSplitter's lock.
#pragma once

#include "layer/frames/frame_submitter.hpp"
#include "layer/offscreen/image_targets.hpp"
#include "layer/tracking/future_waits.hpp"

namespace cupost::offscreen {

class ImageFrames : public FrameSource {
 public:
  /// Counts the frames, and keeps those that are to be filtered. `pending` has each layer at most once.
  void take(PendingFrames pending, const Queue& queue, ImageTargets& targets, FutureWaits& future_waits);

  bool is_empty() const override { return frames.empty() && pending_.is_empty(); }
  void record(Submission& submission) override;

  /// Notes in the images where the submission ends. False if it filtered nothing.
  bool finish(const Queue& queue, TimelinePoint end);

 private:
  PendingFrames pending_;  // its frames, and the targets, go with FrameSource::frames
  std::vector<std::shared_ptr<ImageTarget>> targets_;
};

}  // namespace cupost::offscreen
