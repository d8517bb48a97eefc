// Surfaces. Whatever window they are made for, they all describe the same display and hold no state.
#include "tools/display/hooks.hpp"

namespace cupost::display {
namespace {

using layer_kit::fill_array;
using layer_kit::find_next;

/// Nothing is paced: in every mode, a frame is shown as soon as it is drawn.
constexpr std::array kPresentModes{VK_PRESENT_MODE_FIFO_KHR, VK_PRESENT_MODE_IMMEDIATE_KHR,
                                   VK_PRESENT_MODE_MAILBOX_KHR, VK_PRESENT_MODE_FIFO_RELAXED_KHR};

VkResult create_surface(VkInstance, const void* /*info*/, const VkAllocationCallbacks*,
                        VkSurfaceKHR* surface) {
  *surface = reinterpret_cast<VkSurfaceKHR>(new (std::nothrow) char);
  return *surface ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

void destroy_surface(VkInstance, VkSurfaceKHR surface, const VkAllocationCallbacks*) {
  delete reinterpret_cast<char*>(surface);
}

/// Also serves each window system's own query, whose further arguments do not matter.
VkBool32 can_present(VkPhysicalDevice physical, uint32_t family) {
  std::array<VkQueueFamilyProperties, 32> families{};
  uint32_t count = families.size();
  Instances::at(physical).GetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  return family < count &&
         (families[family].queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)) != 0;
}

VkResult get_support(VkPhysicalDevice physical, uint32_t family, VkSurfaceKHR, VkBool32* supported) {
  *supported = can_present(physical, family);
  return VK_SUCCESS;
}

VkResult get_capabilities(VkPhysicalDevice physical, VkSurfaceKHR, VkSurfaceCapabilitiesKHR* capabilities) {
  const Instance& instance = Instances::at(physical);
  VkPhysicalDeviceProperties properties;
  instance.GetPhysicalDeviceProperties(physical, &properties);
  const uint32_t largest = properties.limits.maxImageDimension2D;
  const std::optional<VkExtent2D>& size = instance.settings.size;
  *capabilities = {
      .minImageCount = 2,
      .maxImageCount = 8,
      .currentExtent = size.value_or(VkExtent2D{UINT32_MAX, UINT32_MAX}),
      .minImageExtent = size.value_or(VkExtent2D{1, 1}),
      .maxImageExtent = size.value_or(VkExtent2D{largest, largest}),
      .maxImageArrayLayers = 2,
      .supportedTransforms = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
      .currentTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
      .supportedCompositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR | VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR,
      .supportedUsageFlags = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                             VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT |
                             VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT};
  return VK_SUCCESS;
}

VkResult get_capabilities_2(VkPhysicalDevice physical, const VkPhysicalDeviceSurfaceInfo2KHR* info,
                            VkSurfaceCapabilities2KHR* capabilities) {
  const void* const next = capabilities->pNext;
  if (auto* protection = find_next<VkSurfaceProtectedCapabilitiesKHR>(
          next, VK_STRUCTURE_TYPE_SURFACE_PROTECTED_CAPABILITIES_KHR)) {
    protection->supportsProtected = VK_FALSE;
  }
  if (auto* modes = find_next<VkSurfacePresentModeCompatibilityEXT>(
          next, VK_STRUCTURE_TYPE_SURFACE_PRESENT_MODE_COMPATIBILITY_EXT)) {
    fill_array(kPresentModes, &modes->presentModeCount, modes->pPresentModes);
  }
  if (auto* scaling = find_next<VkSurfacePresentScalingCapabilitiesEXT>(
          next, VK_STRUCTURE_TYPE_SURFACE_PRESENT_SCALING_CAPABILITIES_EXT)) {
    *scaling = {scaling->sType, scaling->pNext};
  }
  return get_capabilities(physical, info->surface, &capabilities->surfaceCapabilities);
}

template <class Element, class Store>
VkResult list_formats(VkPhysicalDevice physical, uint32_t* count, Element* formats, Store store) {
  return guarded([&] {
    const Instance& instance = Instances::at(physical);
    std::vector<VkSurfaceFormatKHR> offered = instance.settings.formats;
    std::erase_if(offered, [&](VkSurfaceFormatKHR offer) {
      VkFormatProperties properties;
      instance.GetPhysicalDeviceFormatProperties(physical, offer.format, &properties);
      return (properties.optimalTilingFeatures & VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT) == 0;
    });
    return fill_array(offered, count, formats, store);
  });
}

VkResult get_formats(VkPhysicalDevice physical, VkSurfaceKHR, uint32_t* count, VkSurfaceFormatKHR* formats) {
  return list_formats(physical, count, formats,
                      [](auto offer, VkSurfaceFormatKHR& format) { format = offer; });
}

VkResult get_formats_2(VkPhysicalDevice physical, const VkPhysicalDeviceSurfaceInfo2KHR*, uint32_t* count,
                       VkSurfaceFormat2KHR* formats) {
  return list_formats(physical, count, formats,
                      [](auto offer, VkSurfaceFormat2KHR& format) { format.surfaceFormat = offer; });
}

VkResult get_present_modes(VkPhysicalDevice, VkSurfaceKHR, uint32_t* count, VkPresentModeKHR* modes) {
  return fill_array(kPresentModes, count, modes);
}

VkResult get_rectangles(VkPhysicalDevice physical, VkSurfaceKHR surface, uint32_t* count,
                        VkRect2D* rectangles) {
  VkSurfaceCapabilitiesKHR capabilities;
  get_capabilities(physical, surface, &capabilities);
  return fill_array(std::array{VkRect2D{{0, 0}, capabilities.maxImageExtent}}, count, rectangles);
}

}  // namespace

PFN_vkVoidFunction find_surface_hook(std::string_view name) {
  static const auto hooks = std::to_array<layer_kit::Hook>({
      {"vkCreateHeadlessSurfaceEXT", create_surface},
      {"vkCreateWaylandSurfaceKHR", create_surface},
      {"vkCreateXcbSurfaceKHR", create_surface},
      {"vkCreateXlibSurfaceKHR", create_surface},
      {"vkDestroySurfaceKHR", destroy_surface},
      {"vkGetPhysicalDevicePresentRectanglesKHR", get_rectangles},
      {"vkGetPhysicalDeviceSurfaceCapabilities2KHR", get_capabilities_2},
      {"vkGetPhysicalDeviceSurfaceCapabilitiesKHR", get_capabilities},
      {"vkGetPhysicalDeviceSurfaceFormats2KHR", get_formats_2},
      {"vkGetPhysicalDeviceSurfaceFormatsKHR", get_formats},
      {"vkGetPhysicalDeviceSurfacePresentModesKHR", get_present_modes},
      {"vkGetPhysicalDeviceSurfaceSupportKHR", get_support},
      {"vkGetPhysicalDeviceWaylandPresentationSupportKHR", can_present},
      {"vkGetPhysicalDeviceXcbPresentationSupportKHR", can_present},
      {"vkGetPhysicalDeviceXlibPresentationSupportKHR", can_present},
  });
  return layer_kit::find_hook(hooks, name);
}

}  // namespace cupost::display
