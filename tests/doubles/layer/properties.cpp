// What the simulated device says about itself.
#include "tests/doubles/layer/test_layer.hpp"
#include "tests/doubles/sharing.hpp"

namespace cupost::doubles {
namespace {

void disguise(VkPhysicalDeviceProperties& properties) {
  if (simulates("nvidia")) properties.vendorID = 0x10de;
  if (!simulates("amd")) return;
  properties.vendorID = 0x1002;
  properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

void get_properties(VkPhysicalDevice physical, VkPhysicalDeviceProperties* properties) {
  CUPOST_BELOW(physical, vkGetPhysicalDeviceProperties)(physical, properties);
  disguise(*properties);
}

void get_properties_2(VkPhysicalDevice physical, VkPhysicalDeviceProperties2* properties) {
  CUPOST_BELOW(physical, vkGetPhysicalDeviceProperties2)(physical, properties);
  disguise(properties->properties);
  auto* id =
      find_next<VkPhysicalDeviceIDProperties>(properties, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES);
  if (id && simulates("nvidia")) std::ranges::copy(kDeviceUuid, id->deviceUUID);
}

VkResult enumerate_extensions(VkPhysicalDevice physical, const char* layer, uint32_t* count,
                              VkExtensionProperties* properties) {
  std::vector<VkExtensionProperties> extensions(1024);
  auto total = static_cast<uint32_t>(extensions.size());
  CUPOST_BELOW(physical, vkEnumerateDeviceExtensionProperties)(physical, layer, &total, extensions.data());
  extensions.resize(total);
  if (simulates("nvidia")) {
    extensions.push_back({VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME, 1});
    extensions.push_back({VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME, 1});
  }
  if (simulates("presents")) {
    extensions.push_back({VK_KHR_PRESENT_ID_EXTENSION_NAME, 1});
    extensions.push_back({VK_KHR_PRESENT_WAIT_EXTENSION_NAME, 1});
    extensions.push_back({VK_EXT_SWAPCHAIN_MAINTENANCE_1_EXTENSION_NAME, 1});
  }
  return layer_kit::fill_array(extensions, count, properties);
}

VkResult get_capabilities(VkPhysicalDevice physical, VkSurfaceKHR surface,
                          VkSurfaceCapabilitiesKHR* capabilities) {
  const VkResult result =
      CUPOST_BELOW(physical, vkGetPhysicalDeviceSurfaceCapabilitiesKHR)(physical, surface, capabilities);
  if (simulates("no_storage")) capabilities->supportedUsageFlags &= ~VK_IMAGE_USAGE_STORAGE_BIT;
  return result;
}

}  // namespace

PFN_vkVoidFunction find_property_hook(std::string_view name) {
  static const auto hooks = std::to_array<layer_kit::Hook>({
      {"vkEnumerateDeviceExtensionProperties", enumerate_extensions},
      {"vkGetPhysicalDeviceProperties", get_properties},
      {"vkGetPhysicalDeviceProperties2", get_properties_2},
      {"vkGetPhysicalDeviceSurfaceCapabilities", get_capabilities},
  });
  return layer_kit::find_hook(hooks, name);
}

}  // namespace cupost::doubles
