// A swapchain whose images the application never sees. It draws into stand-ins, which the layer can export,
// and each present moves one into the real image, through the chain.
#pragma once

#include "layer/swapchain/camera.hpp"
#include "layer/swapchain/imageless.hpp"
#include "layer/swapchain/real_swapchain.hpp"
#include "layer/target.hpp"

namespace cupost {

class Swapchain final : public Target {
 public:
  struct ImageTraits {
    VkImageUsageFlags usage;  ///< as the application asked for it, without what the layer added
    ImagelessFramebuffers::Description description;
  };

  /// With `aliases`, the application may bind images of its own to the stand-ins' memory. Throws Error.
  Swapchain(Device& device, std::string name, const FrameFormat& format, const VkSwapchainCreateInfoKHR& info,
            const RealSwapchain& real, bool aliases);

  VkSwapchainKHR handle() const { return real_.handle; }
  Camera& camera() { return camera_; }

  VkResult get_images(uint32_t* count, VkImage* images) const;
  bool has_image(VkImage image) const;
  ImageTraits traits() const { return {usage_, {image_info_.flags, view_formats_}}; }

  /// An image that can be bound to memory(index). Throws VulkanError.
  VkImage make_alias(const VkAllocationCallbacks* allocator) const;
  VkDeviceMemory memory(uint32_t index) const { return stand_ins_.at(index)->memory.get(); }

  /// What record() would make of this job, or none if the frame needs commands of its own.
  Routine routine_of(const Job& job, float compare) const;
  /// All that a present of this image needs. Without a job it is one copy.
  void record(Round& round, const Queue& queue, uint32_t index, std::optional<Job> job, float compare);
  /// For the present to wait on. It is free again when the image is acquired again.
  VkSemaphore written(uint32_t index) const { return written_.at(index).get(); }

  /// Waits for the layer's last frame, and lets go of all that refers to the real images.
  void finish();
  /// After the real swapchain is destroyed. Returns the semaphores, on which a present may still be waiting.
  std::vector<OwnedSemaphore> release();

 private:
  const Chain& chain_of(const Config& config) const override { return config.filters; }
  FrameFormat format_in(const Config& config) const override;
  std::shared_ptr<Canvas> make_canvas() override;
  void describe_stand_ins(const VkSwapchainCreateInfoKHR& info, bool aliases);
  uint32_t split_at(float compare) const;
  void record_commands(Round& round, const Queue& queue, const ImagePair& pair, const std::optional<Job>& job,
                       float compare);

  const RealSwapchain real_;
  const VkImageUsageFlags usage_;
  const bool is_pass_through_;

  VkImageCreateInfo image_info_{};
  VkImageFormatListCreateInfo format_list_{VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO};
  std::vector<VkFormat> view_formats_;
  std::vector<uint32_t> families_;

  std::vector<std::shared_ptr<const BoundImage>> stand_ins_;
  std::vector<ImagePair> pairs_;
  std::vector<OwnedSemaphore> written_;
  Camera camera_;
};

}  // namespace cupost
