// Follows the images through the command buffers of one submit, and gathers the work that these leave.
// Used under the scheduler's lock.
#pragma once

#include "layer/offscreen/report.hpp"
#include "layer/offscreen/work.hpp"

namespace cupost::offscreen {

/// What lasts from submit to submit.
struct History {
  uint64_t batches = 0;
  uint64_t shader_runs = 0;
  /// Images with a layer that the next shaders will write.
  std::vector<ImagePointer> announced;
  /// Images that are written and wait for a present.
  std::vector<ImagePointer> unpresented;
};

/// Adds the image's written layers, for filtering in place. False if some must wait to be acquired.
bool take_written_layers(const ImagePointer& image, Work& work);

class Replay {
 public:
  Replay(History& history, Report& report, const Queue& queue)
      : history_(history), report_(report), queue_(queue) {}

  void play(const Recording& recording);

  /// Whether the gathered work must come before this command buffer. Filtering in place need only come before
  /// the next batch.
  bool must_precede(const Recording& recording, bool is_later_batch) const;
  /// Whether the gathered work must come before the next batch, whatever that holds.
  bool must_end_batch() const;

  /// The work so far.
  Work take_work();

  /// Images with a `present` rule that have been used.
  const std::vector<ImagePointer>& presentable() const { return presentable_; }

 private:
  void play(const Use& use);
  void play(const Release& release);
  void play(const ReadBack& read_back);
  void play(const BufferUse& use);
  void play(ShaderRun);

  void note_write(const ImagePointer& image, LayerState& layer);
  /// For a step that comes too early for the deliveries that it `touches`.
  template <class Touches>
  void spoil(Access access, Touches touches);
  template <class Test>
  bool any_delivery(Test test) const;

  History& history_;
  Report& report_;
  const Queue& queue_;
  std::vector<Frame> read_backs_;
  std::vector<ImagePointer> written_;  // with a `submit` rule
  std::vector<Release> releases_;
  std::vector<ImagePointer> presentable_;
};

/// Adds the image unless the list has it.
inline void include(std::vector<ImagePointer>& images, const ImagePointer& image) {
  if (std::ranges::count(images, image) == 0) images.push_back(image);
}

}  // namespace cupost::offscreen
