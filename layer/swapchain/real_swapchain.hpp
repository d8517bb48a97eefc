// The swapchain that is really presented, which only the layer writes to.
#pragma once

#include "cuda/graph/frame_format.hpp"
#include "layer/vulkan/vulkan_device.hpp"

namespace cupost {

struct RealSwapchain {
  VkSwapchainKHR handle = VK_NULL_HANDLE;
  VkImageUsageFlags usage = 0;
  Extent size;
};

/// What the application asked for, at this size and made writable: by a shader if `storage` is wanted and the
/// surface allows it, and otherwise by a copy. Every attempt retires `info.oldSwapchain`, which is then
/// cleared. Throws Error.
RealSwapchain make_real_swapchain(const VulkanDevice& device, VkSwapchainCreateInfoKHR& info, Extent size,
                                  PixelFormat pixels, bool storage, const VkAllocationCallbacks* allocator);

}  // namespace cupost
