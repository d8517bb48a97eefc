#include "tools/vulkan_client/device.hpp"

#include <algorithm>
#include <map>

namespace cupost::client {
namespace {

constexpr uint32_t kNvidia = 0x10de;

std::string name_of(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return "VK_ERROR_OUT_OF_HOST_MEMORY";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "VK_ERROR_OUT_OF_DEVICE_MEMORY";
    case VK_ERROR_INITIALIZATION_FAILED: return "VK_ERROR_INITIALIZATION_FAILED";
    case VK_ERROR_DEVICE_LOST: return "VK_ERROR_DEVICE_LOST";
    case VK_ERROR_LAYER_NOT_PRESENT: return "VK_ERROR_LAYER_NOT_PRESENT";
    case VK_ERROR_EXTENSION_NOT_PRESENT: return "VK_ERROR_EXTENSION_NOT_PRESENT";
    case VK_ERROR_FEATURE_NOT_PRESENT: return "VK_ERROR_FEATURE_NOT_PRESENT";
    case VK_ERROR_INCOMPATIBLE_DRIVER: return "VK_ERROR_INCOMPATIBLE_DRIVER";
    case VK_ERROR_FORMAT_NOT_SUPPORTED: return "VK_ERROR_FORMAT_NOT_SUPPORTED";
    case VK_ERROR_SURFACE_LOST_KHR: return "VK_ERROR_SURFACE_LOST_KHR";
    case VK_ERROR_OUT_OF_DATE_KHR: return "VK_ERROR_OUT_OF_DATE_KHR";
    default: return formatted("VkResult {}", static_cast<int>(result));
  }
}

uint32_t graphics_family(VkPhysicalDevice physical) {
  const std::vector<VkQueueFamilyProperties> families = queue_families_of(physical);
  for (uint32_t family = 0; family < families.size(); ++family) {
    if (families[family].queueFlags & VK_QUEUE_GRAPHICS_BIT) return family;
  }
  fail("the Vulkan device has no graphics queue");
}

PFN_vkVoidFunction required(PFN_vkVoidFunction function, const char* name) {
  if (!function) fail("Vulkan has no {} here", name);
  return function;
}

}  // namespace

VulkanError::VulkanError(const char* call, VkResult result)
    : Error(formatted("{} failed: {}", call, name_of(result))), result_(result) {}

Instance::Instance(const InstanceOptions& options) {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pApplicationName = options.application,
                                      .pEngineName = options.engine,
                                      .apiVersion = options.version};
  const bool bare = options.version == VK_API_VERSION_1_0 && !options.application && !options.engine;
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = bare ? nullptr : &application,
                                  .enabledExtensionCount = count_of(options.extensions),
                                  .ppEnabledExtensionNames = options.extensions.data()};
  VkInstance instance = VK_NULL_HANDLE;
  check(vkCreateInstance(&info, nullptr, &instance), "vkCreateInstance");
  handle_ = {instance, [](VkInstance made) { vkDestroyInstance(made, nullptr); }};
}

VkPhysicalDevice Instance::preferred_device() const {
  const auto devices = enumerate<VkPhysicalDevice>(vkEnumeratePhysicalDevices, VkInstance{handle_});
  if (devices.empty()) fail("there is no Vulkan device");
  for (VkPhysicalDevice device : devices) {
    if (properties_of(device).vendorID == kNvidia) return device;
  }
  return devices.front();
}

PFN_vkVoidFunction Instance::address_of(const char* name) const {
  return required(vkGetInstanceProcAddr(handle_, name), name);
}

Device::Device(const Instance& instance, const DeviceOptions& options)
    : physical_(instance.preferred_device()) {
  std::vector<uint32_t> families = options.queue_families;
  if (families.empty()) families.push_back(graphics_family(physical_));
  if (const uint32_t last = std::ranges::max(families); last >= queue_families_of(physical_).size()) {
    fail("the Vulkan device has no queue family {}", last);
  }

  std::map<uint32_t, uint32_t> counts;
  for (const uint32_t family : families) ++counts[family];
  const std::vector<float> priorities(families.size(), 1.0F);
  std::vector<VkDeviceQueueCreateInfo> queue_infos;
  queue_infos.reserve(counts.size());
  for (const auto& [family, count] : counts) {
    queue_infos.push_back({.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                           .flags = options.queue_flags,
                           .queueFamilyIndex = family,
                           .queueCount = count,
                           .pQueuePriorities = priorities.data()});
  }
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = options.next,
                                .queueCreateInfoCount = count_of(queue_infos),
                                .pQueueCreateInfos = queue_infos.data(),
                                .enabledExtensionCount = count_of(options.extensions),
                                .ppEnabledExtensionNames = options.extensions.data()};
  VkDevice device = VK_NULL_HANDLE;
  check(vkCreateDevice(physical_, &info, nullptr, &device), "vkCreateDevice");
  handle_ = {device, [](VkDevice made) { vkDestroyDevice(made, nullptr); }};

  counts.clear();
  for (const uint32_t family : families) {
    const VkDeviceQueueInfo2 which{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2,
                                   .flags = options.queue_flags,
                                   .queueFamilyIndex = family,
                                   .queueIndex = counts[family]++};
    Queue& queue = queues_.emplace_back(Queue{.family = family});
    if (options.get_queue_2) {
      vkGetDeviceQueue2(device, &which, &queue.handle);
    } else {
      vkGetDeviceQueue(device, family, which.queueIndex, &queue.handle);
    }
  }
}

void Device::wait_idle() const { check(vkDeviceWaitIdle(handle_), "vkDeviceWaitIdle"); }

Owned<VkDeviceMemory> Device::allocate(const VkMemoryRequirements& requirements,
                                       VkMemoryPropertyFlags properties, const void* next) const {
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(physical_, &memory);
  for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
    const bool allowed = (requirements.memoryTypeBits >> type & 1U) != 0;
    if (allowed && (memory.memoryTypes[type].propertyFlags & properties) == properties) {
      return create(handle_, vkAllocateMemory, vkFreeMemory,
                    {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, next, requirements.size, type},
                    "vkAllocateMemory");
    }
  }
  fail("the Vulkan device has no memory with properties {:#x}", properties);
}

Owned<VkSemaphore> Device::semaphore() const {
  return create(handle_, vkCreateSemaphore, vkDestroySemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO},
                "vkCreateSemaphore");
}

Owned<VkSemaphore> Device::timeline() const {
  const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                       VK_SEMAPHORE_TYPE_TIMELINE};
  return create(handle_, vkCreateSemaphore, vkDestroySemaphore,
                {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type}, "vkCreateSemaphore");
}

Owned<VkFence> Device::fence() const {
  return create(handle_, vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO},
                "vkCreateFence");
}

void Device::wait(VkFence fence) const {
  check(vkWaitForFences(handle_, 1, &fence, VK_TRUE, UINT64_MAX), "vkWaitForFences");
}

PFN_vkVoidFunction Device::address_of(const char* name) const {
  return required(vkGetDeviceProcAddr(handle_, name), name);
}

VkPhysicalDeviceProperties properties_of(VkPhysicalDevice physical) {
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(physical, &properties);
  return properties;
}

std::vector<VkQueueFamilyProperties> queue_families_of(VkPhysicalDevice physical) {
  return enumerate<VkQueueFamilyProperties>(vkGetPhysicalDeviceQueueFamilyProperties, physical);
}

bool has_extension(VkPhysicalDevice physical, std::string_view name) {
  return std::ranges::any_of(
      enumerate<VkExtensionProperties>(vkEnumerateDeviceExtensionProperties, physical, nullptr),
      [name](const VkExtensionProperties& extension) { return extension.extensionName == name; });
}

}  // namespace cupost::client
