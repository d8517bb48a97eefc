// One camera's layer of a selected image as something to filter, and the commands that move its pixels.
#pragma once

#include "layer/frames/target.hpp"
#include "layer/offscreen/matching.hpp"
#include "layer/offscreen/plane_conversion.hpp"
#include "layer/tracking/pending_frames.hpp"

namespace cupost::offscreen {

/// The place that a config has for the rule at this place in `rules`, which the device started with. Nothing
/// if it has been deleted.
std::optional<size_t> current_place(const Config& config, const std::vector<OffscreenRule>& rules,
                                    size_t place);
const Chain& current_chain(const Config& config, const std::vector<OffscreenRule>& rules, size_t place);

class ImageTarget final : public Target {
 public:
  struct Identity {
    CameraView view;
    CameraName name;
    Word noise_key;
  };

  /// A mirror serves any image that is like this one.
  ImageTarget(FilterContext& context, const std::vector<OffscreenRule>& rules, const TrackedImage& image,
              Identity identity, TargetSource source, bool queue_computes);

  const CameraView& view() const { return identity_.view; }
  /// Whether the chain reads the image where it lies, rather than a mirror.
  bool is_direct() const { return source_.kind == TargetSource::Kind::images; }
  bool needs_compute() const { return needs_compute_; }

  /// True if the chain has to be prepared again for such depth and labels. Null leaves a plane as it is.
  bool expect(const PerPlane<const TrackedImage*>& companions);

  // A frame's steps, in this order. Frames share each step's barriers, which are the caller's, as it is to
  // have the images in the general layout.

  /// Into the mirror, and the planes' buffer. A companion that cannot be read gives its fill value.
  void fetch(Commands& commands, const Job& job, const PendingFrame& frame);
  void hand_over(Submission& submission, const Job& job) const;
  void run(Submission& submission, const Job& job) const;
  /// A read-back's result goes where the application's copies put the frame.
  void deliver(Commands& commands, const Job& job, const PendingFrame& frame);

 private:
  Chain chain_in(const Config& config) const override;
  std::optional<size_t> rule_in(const Config& config) const override;
  GraphOptions options(const Config& config) const override;
  bool is_upside_down() const override { return view().rule->is_upside_down; }
  TargetSource source() override;

  void fetch_planes(Commands& commands, const PreparedChain& chain, const PendingFrame& frame);
  void deliver(Commands& commands, Rows result, const ToBuffer& delivery);
  void deliver(Commands& commands, Rows result, const ToImage& delivery);
  VkImage fill_blit_source(Commands& commands, Rows result);

  const std::vector<OffscreenRule>& rules_;
  const size_t rule_;
  VkImage image_;
  const ImageFacts facts_;
  const Identity identity_;
  const TargetSource source_;
  const bool needs_compute_;
  ImagePair pair_;
  BoundImage blit_source_;

  mutable std::mutex planes_mutex_;
  PerPlane<std::optional<PixelFormat>> companion_formats_;
};

}  // namespace cupost::offscreen
