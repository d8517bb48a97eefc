// Which route a device gets, and the application's VkDeviceCreateInfo with what that route needs added.
#pragma once

#include <optional>

#include "layer/instance.hpp"
#include "layer/vulkan/chain_copy.hpp"
#include "layer/vulkan/vulkan_device.hpp"

namespace cupost {

class DeviceRequest {
 public:
  /// Throws an Error that says why no route can run.
  DeviceRequest(const Instance& instance, const VulkanDevice& device, const VkDeviceCreateInfo& original,
                RouteName wanted);
  DeviceRequest(const DeviceRequest&) = delete;
  DeviceRequest& operator=(const DeviceRequest&) = delete;

  RouteName route() const { return route_; }
  const VkDeviceCreateInfo& info() const { return info_; }

 private:
  bool is_offered(std::string_view extension) const;
  void require(std::initializer_list<const char*> extensions);
  template <class Features>
  void enable(VkBool32 VkPhysicalDeviceVulkan12Features::*in_1_2, Features& own, VkBool32 Features::*in_own);

  RouteName route_;
  VkDeviceCreateInfo info_;
  std::vector<VkExtensionProperties> offered_;
  std::vector<const char*> extensions_;
  ChainCopy chain_;
  VkPhysicalDeviceTimelineSemaphoreFeatures timelines_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES};
  VkPhysicalDeviceBufferDeviceAddressFeatures addresses_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES};
};

bool enables(const VkDeviceCreateInfo& info, std::string_view extension);

}  // namespace cupost
