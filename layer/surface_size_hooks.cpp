// The hooks on all calls that tell a surface's size, which only an instance under `render_scale` gets.
#include "layer/device_request.hpp"
#include "layer/hooks.hpp"

namespace cupost {
namespace {

/// Returns the scale of the answer. A device whose frames will pass through could not fill the window.
double shrink(VkPhysicalDevice physical, VkSurfaceKHR surface, VkSurfaceCapabilitiesKHR& capabilities) {
  Instance& instance = Instances::at(physical);
  double scale = 1;
  logging_failure([&] {
    if (has_route(instance, physical)) scale = instance.render_scale->offer(surface, capabilities);
  });
  return scale;
}

VkResult get_capabilities(VkPhysicalDevice physical, VkSurfaceKHR surface, VkSurfaceCapabilitiesKHR* answer) {
  const VkResult result =
      Instances::at(physical).functions.GetPhysicalDeviceSurfaceCapabilitiesKHR(physical, surface, answer);
  if (result == VK_SUCCESS) shrink(physical, surface, *answer);
  return result;
}

VkResult get_capabilities_2(VkPhysicalDevice physical, const VkPhysicalDeviceSurfaceInfo2KHR* info,
                            VkSurfaceCapabilities2KHR* answer) {
  const VkResult result =
      Instances::at(physical).functions.GetPhysicalDeviceSurfaceCapabilities2KHR(physical, info, answer);
  if (result != VK_SUCCESS) return result;
  const double scale = shrink(physical, info->surface, answer->surfaceCapabilities);
  if (auto* scaling = layer_kit::find_next<VkSurfacePresentScalingCapabilitiesEXT>(
          answer->pNext, VK_STRUCTURE_TYPE_SURFACE_PRESENT_SCALING_CAPABILITIES_EXT)) {
    scaling->minScaledImageExtent = scaled(scaling->minScaledImageExtent, scale);
    scaling->maxScaledImageExtent = scaled(scaling->maxScaledImageExtent, scale);
  }
  return result;
}

VkResult get_capabilities_ext(VkPhysicalDevice physical, VkSurfaceKHR surface,
                              VkSurfaceCapabilities2EXT* answer) {
  const VkResult result =
      Instances::at(physical).functions.GetPhysicalDeviceSurfaceCapabilities2EXT(physical, surface, answer);
  if (result != VK_SUCCESS) return result;
  VkSurfaceCapabilitiesKHR sizes{.currentExtent = answer->currentExtent,
                                 .minImageExtent = answer->minImageExtent,
                                 .maxImageExtent = answer->maxImageExtent};
  shrink(physical, surface, sizes);
  answer->currentExtent = sizes.currentExtent;
  answer->minImageExtent = sizes.minImageExtent;
  answer->maxImageExtent = sizes.maxImageExtent;
  return result;
}

VkResult get_rectangles(VkPhysicalDevice physical, VkSurfaceKHR surface, uint32_t* count,
                        VkRect2D* rectangles) {
  const InstanceFunctions& below = Instances::at(physical).functions;
  const VkResult result = below.GetPhysicalDevicePresentRectanglesKHR(physical, surface, count, rectangles);
  VkSurfaceCapabilitiesKHR capabilities{};
  if (result < 0 || rectangles == nullptr ||
      below.GetPhysicalDeviceSurfaceCapabilitiesKHR(physical, surface, &capabilities) != VK_SUCCESS) {
    return result;
  }
  const double scale = shrink(physical, surface, capabilities);
  for (VkRect2D& rectangle : std::span(rectangles, *count)) {
    rectangle = {
        {static_cast<int32_t>(rectangle.offset.x * scale), static_cast<int32_t>(rectangle.offset.y * scale)},
        scaled(rectangle.extent, scale)};
  }
  return result;
}

}  // namespace

PFN_vkVoidFunction find_surface_size_hook(std::string_view name) {
  static const auto hooks = std::to_array<layer_kit::Hook>({
      {"vkGetPhysicalDevicePresentRectanglesKHR", get_rectangles},
      {"vkGetPhysicalDeviceSurfaceCapabilities2EXT", get_capabilities_ext},
      {"vkGetPhysicalDeviceSurfaceCapabilities2KHR", get_capabilities_2},
      {"vkGetPhysicalDeviceSurfaceCapabilitiesKHR", get_capabilities},
  });
  return layer_kit::find_hook(hooks, name);
}

}  // namespace cupost
