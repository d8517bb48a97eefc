// Which routes a device gets, and the application's VkDeviceCreateInfo with what they need added.
#pragma once

#include "layer/instance.hpp"
#include "layer/routes/routes.hpp"
#include "layer/vulkan/pnext_copy.hpp"
#include "layer/vulkan/vulkan_device.hpp"

namespace cupost {

/// The sets that would do, the best first. Throws an Error that says why none would.
std::vector<RouteSet> route_sets_for(const VkPhysicalDeviceProperties& device, RouteName wanted);

/// Whether there is such a set under the config's route.
bool has_route(const Instance& instance, VkPhysicalDevice physical);

class DeviceRequest {
 public:
  /// Throws an Error that says why these routes cannot run.
  DeviceRequest(const Instance& instance, const VulkanDevice& device, const VkDeviceCreateInfo& original,
                RouteSet routes);
  DeviceRequest(const DeviceRequest&) = delete;
  DeviceRequest& operator=(const DeviceRequest&) = delete;

  RouteSet routes() const { return routes_; }
  const VkDeviceCreateInfo& info() const { return info_; }

 private:
  bool is_offered(std::string_view extension) const;
  void require(std::initializer_list<const char*> extensions);
  template <class Features>
  void enable(VkBool32 VkPhysicalDeviceVulkan12Features::*in_1_2, Features& own, VkBool32 Features::*in_own);

  RouteSet routes_;
  VkDeviceCreateInfo info_;
  std::vector<VkExtensionProperties> offered_;
  std::vector<const char*> extensions_;
  PNextCopy chain_;
  VkPhysicalDeviceTimelineSemaphoreFeatures timelines_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES};
  VkPhysicalDeviceBufferDeviceAddressFeatures addresses_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES};
};

bool enables(const VkDeviceCreateInfo& info, std::string_view extension);

}  // namespace cupost
