// Follows the images through the command buffers of one submit, and gathers the work that these leave.
// It calls nothing of Vulkan. All analyzers of a device must be used under one lock.
#pragma once

#include "layer/tracking/pending_frames.hpp"

namespace cupost::tracking {

/// What lasts from submit to submit.
struct SubmitHistory {
  uint64_t batches = 0;
  uint64_t shader_runs = 0;
  uint64_t writes = 0;
  std::weak_ptr<TrackedImage> last_drawn;
  /// Images that are written and wait for a present.
  std::vector<ImagePointer> unpresented;
};

/// Adds the image's written layers, for filtering in place. False if some must wait to be acquired.
bool take_written_layers(const ImagePointer& image, const Queue& queue, PendingFrames& work);

/// At the point that the analysis has reached.
Glance glance_at(const ImagePointer& image, uint32_t layer, const Queue& queue);

class SubmitAnalyzer {
 public:
  /// With `out_of_order`, submits to different queues may run in another order than they were made.
  SubmitAnalyzer(SubmitHistory& history, const Queue& queue, bool out_of_order)
      : history_(history), queue_(queue), out_of_order_(out_of_order) {}

  void play(const Recording& recording);

  /// Whether the gathered work must come before this command buffer. Filtering in place need only come before
  /// the next batch.
  bool must_precede(const Recording& recording, bool is_later_batch) const;
  /// Whether the gathered work must come before the next batch, whatever that holds.
  bool must_end_batch() const;

  /// The work so far. Within a batch the application may not be done writing, so that work waits if it can.
  PendingFrames take_work(bool ends_batch = true);

  /// Where the application may learn that its commands are over. Later shaders may belong to other images.
  void end_announcements();

  /// Images with a `present` rule that have been used.
  const std::vector<ImagePointer>& presentable() const { return presentable_; }
  const std::vector<ImagePointer>& drawn() const { return drawn_; }
  /// Images in which a command has read the result of an earlier filtering.
  const std::vector<ImagePointer>& results_read() const { return results_read_; }

 private:
  void play(const ImageUse& use);
  void play(const Release& release);
  void play(const ReadBack& read_back);
  void play(const BufferUse& use);
  void play(ShaderRun);

  /// Whether a frame that is gathered needs what this command would draw over.
  bool overwrites_companion(const ImageUse& use, bool is_later_batch) const;
  void note_write(const ImagePointer& image, LayerState& layer);
  /// For a command that comes too early for the deliveries that it `touches`.
  template <class Touches>
  void spoil(Access access, Touches touches);
  template <class Test>
  bool any_delivery(Test test) const;

  SubmitHistory& history_;
  const Queue& queue_;
  bool out_of_order_;
  std::vector<ImagePointer> announced_;  // with a layer that the next shaders will write
  std::vector<PendingFrame> read_backs_;
  std::vector<ImagePointer> written_;  // with a `submit` rule
  std::vector<Release> releases_;
  std::vector<ImagePointer> presentable_;
  std::vector<ImagePointer> results_read_;
  std::vector<ImagePointer> drawn_;
};

/// Adds the image unless the list has it.
inline void include(std::vector<ImagePointer>& images, const ImagePointer& image) {
  if (std::ranges::count(images, image) == 0) images.push_back(image);
}

}  // namespace cupost::tracking
