// Offscreen rules as a source of frames, for one submission. For the thread that holds the queue, under the
// SubmitSplitter's lock.
#pragma once

#include "layer/frames/frame_submitter.hpp"
#include "layer/offscreen/image_targets.hpp"
#include "layer/offscreen/thumbnails.hpp"
#include "layer/tracking/future_waits.hpp"

namespace cupost::offscreen {

class ImageFrames : public FrameSource {
 public:
  /// Counts the frames, and keeps those that are to be filtered. `pending` has each camera at most once.
  void take(PendingFrames pending, const Queue& queue, ImageTargets& targets, FutureWaits& future_waits,
            Thumbnails& thumbnails);

  bool is_empty() const override { return frames.empty() && pending_.is_empty(); }
  void record(Submission& submission) override;

  /// Notes in the images where the submission ends. False if it filtered nothing.
  bool finish(const Queue& queue, TimelinePoint end);

 private:
  /// Leaves readable only what a chain reads, and says why it cannot have the rest.
  void review_companions();
  /// Of the pictures that are filtered in place, or else of what is only read: to the general layout or back.
  void transition(Commands& commands, bool of_pictures, bool to_general) const;
  template <class Step>
  void for_each_job(Step step);

  Thumbnails* thumbnails_ = nullptr;
  std::vector<Glance> glances_;  // each layer once
  PendingFrames pending_;        // its frames, and the targets, go with FrameSource::frames
  std::vector<std::shared_ptr<ImageTarget>> targets_;
};

}  // namespace cupost::offscreen
