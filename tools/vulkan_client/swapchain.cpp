#include "tools/vulkan_client/swapchain.hpp"

#include <algorithm>

namespace cupost::client {

Owned<VkSurfaceKHR> headless_surface(const Instance& instance) {
  constexpr const char* kCall = "vkCreateHeadlessSurfaceEXT";
  return create(instance, instance.function<PFN_vkCreateHeadlessSurfaceEXT>(kCall), vkDestroySurfaceKHR,
                {VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT}, kCall);
}

Swapchain::Swapchain(const Device& device, VkSurfaceKHR surface, const SwapchainOptions& options, Queue queue)
    : device_(device), queue_(queue.handle ? queue : device.queue()), size_(options.size) {
  VkBool32 supported = VK_FALSE;
  check(vkGetPhysicalDeviceSurfaceSupportKHR(device.physical(), queue_.family, surface, &supported),
        "vkGetPhysicalDeviceSurfaceSupportKHR");
  if (!supported) fail("queue family {} cannot present", queue_.family);
  VkSurfaceCapabilitiesKHR capabilities;
  check(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(device.physical(), surface, &capabilities),
        "vkGetPhysicalDeviceSurfaceCapabilitiesKHR");
  const auto offered =
      enumerate<VkSurfaceFormatKHR>(vkGetPhysicalDeviceSurfaceFormatsKHR, device.physical(), surface);
  if (std::ranges::none_of(offered, [&](VkSurfaceFormatKHR offer) {
        return offer.format == options.format && offer.colorSpace == options.color_space;
      })) {
    throw VulkanError("choosing the surface's format", VK_ERROR_FORMAT_NOT_SUPPORTED);
  }

  handle_ = create(
      device, vkCreateSwapchainKHR, vkDestroySwapchainKHR,
      {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
       .pNext = options.next,
       .flags = options.flags,
       .surface = surface,
       .minImageCount = std::max(options.image_count, capabilities.minImageCount),
       .imageFormat = options.format,
       .imageColorSpace = options.color_space,
       .imageExtent = options.size,
       .imageArrayLayers = options.layers,
       .imageUsage = options.usage,
       .imageSharingMode = options.shared_by.empty() ? VK_SHARING_MODE_EXCLUSIVE : VK_SHARING_MODE_CONCURRENT,
       .queueFamilyIndexCount = count_of(options.shared_by),
       .pQueueFamilyIndices = options.shared_by.data(),
       .preTransform = capabilities.currentTransform,
       .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
       .presentMode = VK_PRESENT_MODE_FIFO_KHR,
       .oldSwapchain = options.old},
      "vkCreateSwapchainKHR");
  for (VkImage image :
       enumerate<VkImage>(vkGetSwapchainImagesKHR, VkDevice{device}, VkSwapchainKHR{handle_})) {
    frames_.push_back(
        {count_of(frames_), image, Commands(device, queue_), device.semaphore(), device.semaphore()});
  }
  spare_ = device.semaphore();
}

Swapchain::~Swapchain() { vkQueueWaitIdle(queue_.handle); }

Frame& Swapchain::acquire() {
  uint32_t index = 0;
  check(vkAcquireNextImageKHR(device_, handle_, UINT64_MAX, spare_, VK_NULL_HANDLE, &index),
        "vkAcquireNextImageKHR");
  Frame& frame = frames_.at(index);
  // Once the frame's last commands are done, nothing waits on its old semaphore.
  frame.commands.wait();
  std::swap(frame.acquired, spare_);
  return frame;
}

VkResult Swapchain::present(const Frame& frame, const void* next) const {
  const VkPresentInfoKHR info{.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                              .pNext = next,
                              .waitSemaphoreCount = 1,
                              .pWaitSemaphores = frame.drawn.address(),
                              .swapchainCount = 1,
                              .pSwapchains = handle_.address(),
                              .pImageIndices = &frame.index};
  return vkQueuePresentKHR(queue_.handle, &info);
}

void Swapchain::show(VkBuffer pixels, VkDeviceSize offset) {
  Frame& frame = acquire();
  upload(frame.commands.begin(), pixels, frame.image, size_, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR, offset);
  frame.submit();
  check(present(frame), "vkQueuePresentKHR");
}

void Swapchain::destroy_handle() {
  for (Frame& frame : frames_) frame.commands.wait();
  handle_ = {};
}

}  // namespace cupost::client
