// A device's swapchains, and the calls in which the application must not notice the stand-ins. Thread safe as
// far as Vulkan asks of these calls.
#pragma once

#include <map>

#include "layer/swapchain/imageless.hpp"
#include "layer/swapchain/presenter.hpp"

namespace cupost {

struct SwapchainAbilities {
  bool mutable_format;  ///< the real images can have views in another format
  bool aliases;         ///< the application can bind its own images to a swapchain
  bool imageless;       ///< the application can make imageless framebuffers
};

class Swapchains {
 public:
  Swapchains(Device& device, SwapchainAbilities abilities);

  VkResult create(const VkSwapchainCreateInfoKHR& info, const VkAllocationCallbacks* allocator,
                  VkSwapchainKHR* created);
  void destroy(VkSwapchainKHR handle, const VkAllocationCallbacks* allocator);
  /// For those that the application has left at the device's end.
  void remove_all();
  VkResult get_images(VkSwapchainKHR handle, uint32_t* count, VkImage* images);
  VkResult present(VkQueue queue, const VkPresentInfoKHR& info);

  VkResult create_image(const VkImageCreateInfo& info, const VkAllocationCallbacks* allocator,
                        VkImage* image);
  void forget_image(VkImage image);
  VkResult bind_images(PFN_vkBindImageMemory2 bind, std::span<const VkBindImageMemoryInfo> infos);
  VkResult create_view(const VkImageViewCreateInfo& info, const VkAllocationCallbacks* allocator,
                       VkImageView* view);

  /// Null for a swapchain that passes through.
  Swapchain* find(VkSwapchainKHR handle);
  std::vector<std::shared_ptr<Swapchain>> all();

  std::atomic<float> compare;
  std::optional<ImagelessFramebuffers> imageless;

 private:
  /// Nothing says when a present has finished waiting, but the queue's next round comes after that.
  struct PresentSemaphores {
    std::vector<OwnedSemaphore> semaphores;
    Milestone next_round;
  };

  FrameFormat format_of(const VkSwapchainCreateInfoKHR& info) const;
  std::optional<Swapchain::ImageTraits> traits_of(VkImage image);

  Device& device_;
  const SwapchainAbilities abilities_;
  std::map<VkQueue, Presenter> presenters_;
  std::mutex mutex_;
  std::map<VkSwapchainKHR, std::shared_ptr<Swapchain>> swapchains_;
  std::map<VkImage, Swapchain::ImageTraits> aliases_;
  std::vector<PresentSemaphores> left_over_;
};

}  // namespace cupost
