// One layer of a selected image as something to filter, and the commands that move its pixels.
#pragma once

#include "layer/frames/target.hpp"
#include "layer/offscreen/matching.hpp"
#include "layer/tracking/pending_frames.hpp"

namespace cupost::offscreen {

/// The chain that a config has for the rule at this place in `rules`, which the device started with.
const Chain& current_chain(const Config& config, const std::vector<OffscreenRule>& rules, size_t place);

class ImageTarget final : public Target {
 public:
  ImageTarget(FilterContext& context, const std::vector<OffscreenRule>& rules, const TrackedImage& image,
              uint32_t layer, TargetSource source, bool queue_computes);

  uint32_t layer() const { return layer_; }
  /// Whether the chain reads the image where it lies, rather than a mirror.
  bool is_direct() const { return source_.kind == TargetSource::Kind::images; }
  bool needs_compute() const { return needs_compute_; }

  /// In place, the image is in the frame's layout before and after. A read-back's snapshot is filtered, and
  /// the result goes where the application's copies put the frame.
  void record(Submission& submission, const Job& job, const PendingFrame& frame);

 private:
  Chain chain_in(const Config& config) const override;
  TargetSource source() override;

  void record_in_place(Submission& submission, const Job& job, VkImageLayout layout);
  void deliver(Commands& commands, Rows result, const ToBuffer& delivery);
  void deliver(Commands& commands, Rows result, const ToImage& delivery);
  VkImage fill_blit_source(Commands& commands, Rows result);

  const std::vector<OffscreenRule>& rules_;
  const size_t rule_;
  VkImage image_;
  const ImageFacts facts_;
  const uint32_t layer_;
  const TargetSource source_;
  const bool needs_compute_;
  ImagePair pair_;
  BoundImage blit_source_;
};

}  // namespace cupost::offscreen
