// Swapchains as a source of frames, for one present at a time on one queue. Only the thread that holds the
// queue uses it, and it keeps its memory so that no present allocates.
#pragma once

#include "layer/frames/frame_submitter.hpp"
#include "layer/swapchain/swapchain.hpp"
#include "layer/vulkan/pnext_copy.hpp"

namespace cupost {

class PresentedFrames final : public FrameSource {
 public:
  explicit PresentedFrames(const Queue& queue);

  /// Starts a present, which outlives what follows. `compare` is the config's.
  void begin(const VkPresentInfoKHR& info, float compare);
  void add(Swapchain& swapchain, uint32_t index, bool can_filter);

  Hints hints() const override;
  void open(Submission& submission) override;
  void record(Submission& submission) override;

  /// What the submission is to signal once the real images are written. Null without a frame.
  VkSemaphore written() const;

  /// For the application's pNext chain, where no other thread can present on this queue meanwhile.
  PNextCopy pnext;

 private:
  Swapchain& swapchain(size_t frame) const { return static_cast<Swapchain&>(*frames[frame].target); }

  const Queue& queue_;
  std::span<const VkSemaphore> waits_;
  float compare_ = 0;
  std::vector<uint32_t> indices_;  // for each frame
};

}  // namespace cupost
