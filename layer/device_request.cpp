#include "layer/device_request.hpp"

#include <algorithm>
#include <span>

#include "layer/vulkan/layer_kit.hpp"
#include "layer/vulkan/newer_vulkan.hpp"

namespace cupost {
namespace {

constexpr uint32_t kNvidia = 0x10DE;

}  // namespace

std::vector<RouteSet> route_sets_for(const VkPhysicalDeviceProperties& device, RouteName wanted) {
  const bool is_nvidia = device.vendorID == kNvidia;
  const bool chooses = wanted == RouteName::automatic || wanted == RouteName::fastest;
  if (chooses && !is_nvidia && device.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU) {
    fail("it is not an NVIDIA GPU (\"route\": \"cpu\" would filter on the processor, slowly)");
  }
  if (wanted == RouteName::cpu || (chooses && !is_nvidia)) return {{.cpu = true}};
  const char* const name = to_string(chooses ? RouteName::interop : wanted);
  if (!is_nvidia) fail("the {} route needs an NVIDIA GPU", name);
  if (!CUPOST_HAS_CUDA) fail("the {} route is missing, as cupost was built without nvcc", name);
  if (wanted == RouteName::fastest) return {{.interop = true, .in_line = true}, {.interop = true}};
  return {{.interop = wanted != RouteName::in_line, .in_line = wanted == RouteName::in_line}};
}

bool has_route(const Instance& instance, VkPhysicalDevice physical) try {
  VkPhysicalDeviceProperties properties{};
  instance.functions.GetPhysicalDeviceProperties(physical, &properties);
  return !route_sets_for(properties, instance.config()->config.route).empty();
} catch (const Error&) {
  return false;
}

bool enables(const VkDeviceCreateInfo& info, std::string_view extension) {
  return std::ranges::count(std::span(info.ppEnabledExtensionNames, info.enabledExtensionCount), extension) !=
         0;
}

DeviceRequest::DeviceRequest(const Instance& instance, const VulkanDevice& device,
                             const VkDeviceCreateInfo& original, RouteSet routes)
    : routes_(routes),
      info_(original),
      extensions_(original.ppEnabledExtensionNames,
                  original.ppEnabledExtensionNames + original.enabledExtensionCount) {
  if (!instance.has_route_extensions) fail("the Vulkan loader lacks the extensions for sharing memory");
  const auto* group = layer_kit::find_next<VkDeviceGroupDeviceCreateInfo>(
      original.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
  if (group && group->physicalDeviceCount > 1) fail("it is one of a group of GPUs");
  constexpr auto kKnownQueues = VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT | newer::kInternallySynchronizedQueue;
  for (const auto& queues : std::span(original.pQueueCreateInfos, original.queueCreateInfoCount)) {
    if (queues.flags & ~kKnownQueues)
      fail("it has a kind of queue that is unknown (flags {:#x})", queues.flags);
  }

  uint32_t count = 0;
  const auto list = [&](VkExtensionProperties* extensions) {
    check(instance.functions.EnumerateDeviceExtensionProperties(device.physical, nullptr, &count, extensions),
          "listing the device's extensions");
    offered_.resize(count);
  };
  list(nullptr);
  list(offered_.data());

  // Each list holds its extensions' dependencies, as a Vulkan 1.0 application has none of them.
  require({VK_KHR_TIMELINE_SEMAPHORE_EXTENSION_NAME, VK_KHR_MAINTENANCE_2_EXTENSION_NAME});
  enable(&VkPhysicalDeviceVulkan12Features::timelineSemaphore, timelines_,
         &VkPhysicalDeviceTimelineSemaphoreFeatures::timelineSemaphore);
  if (routes.interop) {
    require({VK_KHR_EXTERNAL_MEMORY_EXTENSION_NAME, VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME,
             VK_KHR_EXTERNAL_SEMAPHORE_EXTENSION_NAME, VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME,
             VK_KHR_GET_MEMORY_REQUIREMENTS_2_EXTENSION_NAME, VK_KHR_DEDICATED_ALLOCATION_EXTENSION_NAME});
  }
  if (routes.in_line) {
    if (enables(original, VK_EXT_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME)) {
      fail("the inline route cannot run beside the application's VK_EXT_buffer_device_address");
    }
    require({VK_NVX_BINARY_IMPORT_EXTENSION_NAME, VK_NVX_IMAGE_VIEW_HANDLE_EXTENSION_NAME,
             VK_KHR_DEVICE_GROUP_EXTENSION_NAME, VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME});
    enable(&VkPhysicalDeviceVulkan12Features::bufferDeviceAddress, addresses_,
           &VkPhysicalDeviceBufferDeviceAddressFeatures::bufferDeviceAddress);
  }
  if (!routes.cpu && enables(original, VK_KHR_SWAPCHAIN_EXTENSION_NAME) &&
      is_offered(VK_KHR_SWAPCHAIN_MUTABLE_FORMAT_EXTENSION_NAME)) {
    require({VK_KHR_IMAGE_FORMAT_LIST_EXTENSION_NAME, VK_KHR_SWAPCHAIN_MUTABLE_FORMAT_EXTENSION_NAME});
  }
}

bool DeviceRequest::is_offered(std::string_view extension) const {
  return std::ranges::any_of(offered_, [&](const auto& offer) { return extension == offer.extensionName; });
}

void DeviceRequest::require(std::initializer_list<const char*> extensions) {
  for (const char* name : extensions) {
    if (enables(info_, name)) continue;
    if (!is_offered(name))
      fail("the {} route needs {}, which the driver lacks",
           routes_.in_line   ? "inline"
           : routes_.interop ? "interop"
                             : "cpu",
           name);
    extensions_.push_back(name);
    info_.enabledExtensionCount = count_of(extensions_);
    info_.ppEnabledExtensionNames = extensions_.data();
  }
}

/// A feature may stand in a chain only once, so it goes into the application's structure if there is one.
template <class Features>
void DeviceRequest::enable(VkBool32 VkPhysicalDeviceVulkan12Features::*in_1_2, Features& own,
                           VkBool32 Features::*in_own) {
  if (auto* all = chain_.edit<VkPhysicalDeviceVulkan12Features>(
          info_.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)) {
    all->*in_1_2 = VK_TRUE;
  } else if (auto* theirs = chain_.edit<Features>(info_.pNext, own.sType)) {
    theirs->*in_own = VK_TRUE;
  } else {
    own.*in_own = VK_TRUE;
    own.pNext = const_cast<void*>(std::exchange(info_.pNext, &own));
  }
}

}  // namespace cupost
