// A swapchain whose images the application never sees. It draws into stand-ins, which the layer can export,
// and each present moves one into the real image, through the chain. Under `render_scale` the real images are
// the larger.
#pragma once

#include "layer/frames/target.hpp"
#include "layer/scene/scene.hpp"
#include "layer/swapchain/overlay_copy.hpp"
#include "layer/swapchain/real_swapchain.hpp"
#include "layer/swapchain/screenshot_capture.hpp"
#include "layer/tracking/tracked_image.hpp"

namespace cupost {

class Swapchain final : public Target {
 public:
  /// `drawn` is the size that the application's frames had before it stretched them, or else the format's.
  /// With `aliases`, the application may bind images of its own to the stand-ins' memory. `scene` may be
  /// null. Throws Error.
  Swapchain(FilterContext& context, std::string name, const FrameFormat& format, Extent drawn,
            const VkSwapchainCreateInfoKHR& info, const RealSwapchain& real, bool aliases,
            scene::Scene* scene);

  VkSwapchainKHR handle() const { return real_.handle; }
  bool is_scaled() const { return real_.format.size() != format().size(); }
  OverlayCopy& overlay() { return overlay_; }
  ScreenshotCapture& screenshots() { return screenshots_; }

  std::vector<VkImage> images() const;
  /// A stand-in or an alias of one, as the application sees it and as it is.
  tracking::ImagePointer describe(VkImage image) const;

  /// An image that can be bound to memory(index). Throws VulkanError.
  VkImage make_alias(const VkAllocationCallbacks* allocator) const;
  VkDeviceMemory memory(uint32_t index) const { return stand_ins_.at(index)->memory.get(); }

  /// As next_job().
  std::optional<Job> begin_frame(uint32_t index, bool can_filter);
  /// What record() would make of this job, or none if the frame needs commands of its own.
  ReuseKey reuse_key(const Job& job, float compare) const;
  /// These two record all that a present of this image needs. Without a job it is one copy.
  void open(Submission& submission, uint32_t index) const;
  void record(Submission& submission, const Queue& queue, uint32_t index, const std::optional<Job>& job,
              float compare);
  /// For the present to wait on. It is free again when the image is acquired again.
  VkSemaphore written(uint32_t index) const { return written_.at(index).get(); }

  /// Waits for the layer's last frame, and lets go of all that refers to the real images.
  void finish();
  /// After the real swapchain is destroyed. Returns the semaphores, on which a present may still be waiting.
  std::vector<OwnedSemaphore> release();

  VkSurfaceKHR const surface;

 private:
  Chain chain_in(const Config& config) const override;
  FrameFormat format_in(const Config& config) const override;
  GraphOptions options(const Config& config) const override;
  void add_to(TargetStatus& status) const override;
  TargetSource source() override;
  /// Only a shader can stretch or convert a frame that passes unfiltered, whatever the route.
  bool uses_shaders() const { return context_.routes.uses_shaders() || real_.format != format(); }
  void describe_stand_ins(const VkSwapchainCreateInfoKHR& info, bool aliases);
  uint32_t split_at(float compare) const;

  const RealSwapchain real_;
  const Extent drawn_;
  const VkImageUsageFlags usage_;
  const bool is_pass_through_;
  const bool finds_hud_;

  VkImageCreateInfo image_info_{};
  VkImageFormatListCreateInfo format_list_{VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO};
  std::vector<VkFormat> view_formats_;
  std::vector<uint32_t> families_;

  std::vector<std::shared_ptr<const BoundImage>> stand_ins_;
  std::vector<ImagePair> pairs_;
  std::vector<OwnedSemaphore> written_;
  ScreenshotCapture screenshots_;
  OverlayCopy overlay_;
  std::unique_ptr<scene::Window> window_;  // where depth or the HUD is to be found
};

}  // namespace cupost
