#include "layer/swapchain/real_swapchain.hpp"

#include <link.h>

#include <algorithm>

#include "layer/vulkan/formats.hpp"
#include "layer/vulkan/pnext_copy.hpp"

namespace cupost {
namespace {

/// vkBasalt hands out stand-ins too, and these allow no views in a format that it did not choose.
bool vkbasalt_is_loaded() {
  const auto is_vkbasalt = [](dl_phdr_info* library, size_t /*size*/, void* /*data*/) -> int {
    return std::string_view(library->dlpi_name).find("libvkbasalt") != std::string_view::npos;
  };
  return dl_iterate_phdr(is_vkbasalt, nullptr) != 0;
}

bool is_offered(const VulkanDevice& device, VkSurfaceKHR surface, VkSurfaceFormatKHR wanted) {
  uint32_t count = 0;
  if (device.instance.GetPhysicalDeviceSurfaceFormatsKHR(device.physical, surface, &count, nullptr) < 0) {
    return false;
  }
  std::vector<VkSurfaceFormatKHR> formats(count);
  device.instance.GetPhysicalDeviceSurfaceFormatsKHR(device.physical, surface, &count, formats.data());
  return std::ranges::any_of(formats, [&](const VkSurfaceFormatKHR& format) {
    return format.format == wanted.format && format.colorSpace == wanted.colorSpace;
  });
}

/// A null handle if the driver will not have it.
RealSwapchain make_with_storage(const VulkanDevice& device, VkSwapchainCreateInfoKHR info, PixelFormat pixels,
                                const VkAllocationCallbacks* allocator, VkSwapchainKHR& old) {
  // The format itself must allow storage: an overlay below makes views of these images with all their usage.
  // An sRGB format never does, but the same bytes reach the screen without the curve in its name.
  if (is_offered(device, info.surface, {without_srgb(info.imageFormat), info.imageColorSpace})) {
    info.imageFormat = without_srgb(info.imageFormat);
  }
  info.imageUsage |= VK_IMAGE_USAGE_STORAGE_BIT;
  info.flags |= VK_SWAPCHAIN_CREATE_MUTABLE_FORMAT_BIT_KHR;
  VkImageFormatProperties limits{};
  if (device.instance.GetPhysicalDeviceImageFormatProperties(
          device.physical, info.imageFormat, VK_IMAGE_TYPE_2D, VK_IMAGE_TILING_OPTIMAL, info.imageUsage,
          VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT, &limits) < 0) {
    return {};
  }

  const VkFormat formats[] = {info.imageFormat, raw_format(pixels)};
  PNextCopy chain;
  VkImageFormatListCreateInfo own{VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO, info.pNext};
  auto* list = chain.edit<VkImageFormatListCreateInfo>(info.pNext, own.sType);
  if (list == nullptr) info.pNext = list = &own;
  list->viewFormatCount = count_of(formats);
  list->pViewFormats = formats;

  info.oldSwapchain = std::exchange(old, VK_NULL_HANDLE);
  RealSwapchain real{.usage = info.imageUsage, .size = {info.imageExtent.width, info.imageExtent.height}};
  return device.CreateSwapchainKHR(device.handle, &info, allocator, &real.handle) == VK_SUCCESS
             ? real
             : RealSwapchain{};
}

}  // namespace

RealSwapchain make_real_swapchain(const VulkanDevice& device, VkSwapchainCreateInfoKHR& info, Extent size,
                                  PixelFormat pixels, bool storage, const VkAllocationCallbacks* allocator) {
  VkSurfaceCapabilitiesKHR surface{};
  check(device.instance.GetPhysicalDeviceSurfaceCapabilitiesKHR(device.physical, info.surface, &surface),
        "asking what the surface can do");
  if ((surface.supportedUsageFlags & VK_IMAGE_USAGE_TRANSFER_DST_BIT) == 0) {
    fail("its images cannot be copied to");
  }

  VkSwapchainCreateInfoKHR changed = info;
  changed.imageExtent = {size.width, size.height};
  changed.imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                       (surface.supportedUsageFlags & VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
  // The layer's views are made at once, and need their images' memory.
  changed.flags &= ~VK_SWAPCHAIN_CREATE_DEFERRED_MEMORY_ALLOCATION_BIT_EXT;
  if (storage && (surface.supportedUsageFlags & VK_IMAGE_USAGE_STORAGE_BIT) != 0 && !vkbasalt_is_loaded()) {
    const RealSwapchain real = make_with_storage(device, changed, pixels, allocator, info.oldSwapchain);
    if (real.handle) return real;
  }
  changed.oldSwapchain = std::exchange(info.oldSwapchain, VK_NULL_HANDLE);
  RealSwapchain real{.usage = changed.imageUsage, .size = size};
  check(device.CreateSwapchainKHR(device.handle, &changed, allocator, &real.handle),
        "creating the swapchain");
  return real;
}

}  // namespace cupost
