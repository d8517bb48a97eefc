// An instance and a device. By default both are bare Vulkan 1.0. Failures throw VulkanError.
#pragma once

#include "tools/vulkan_client/handle.hpp"

namespace cupost::client {

struct InstanceOptions {
  uint32_t version = VK_API_VERSION_1_0;
  /// Without a name, a Vulkan 1.0 instance gets no application info at all.
  const char* application = nullptr;
  std::vector<const char*> extensions;
  const char* engine = nullptr;
};

class Instance {
 public:
  explicit Instance(const InstanceOptions& options = {});

  operator VkInstance() const { return handle_; }

  /// An NVIDIA GPU if there is one, else the first device.
  VkPhysicalDevice preferred_device() const;

  /// Throws where the function is missing.
  template <class Function>
  Function function(const char* name) const {
    return reinterpret_cast<Function>(address_of(name));
  }

 private:
  PFN_vkVoidFunction address_of(const char* name) const;

  Owned<VkInstance> handle_;
};

struct Queue {
  VkQueue handle = VK_NULL_HANDLE;
  uint32_t family = 0;
};

struct DeviceOptions {
  std::vector<const char*> extensions;
  /// Feature structures.
  const void* next = nullptr;
  /// One queue for each entry; a family may repeat. By default, one of the first graphics family.
  std::vector<uint32_t> queue_families;
  /// Fetches the queues with vkGetDeviceQueue2, which needs Vulkan 1.1.
  bool get_queue_2 = false;
  /// Needs `get_queue_2`.
  VkDeviceQueueCreateFlags queue_flags = 0;
};

/// Made on the instance's preferred device.
class Device {
 public:
  explicit Device(const Instance& instance, const DeviceOptions& options = {});

  operator VkDevice() const { return handle_; }
  VkPhysicalDevice physical() const { return physical_; }
  Queue queue(size_t index = 0) const { return queues_.at(index); }

  void wait_idle() const;

  Owned<VkDeviceMemory> allocate(const VkMemoryRequirements& requirements, VkMemoryPropertyFlags properties,
                                 const void* next = nullptr) const;
  Owned<VkSemaphore> semaphore() const;
  /// Needs the timelineSemaphore feature.
  Owned<VkSemaphore> timeline() const;
  Owned<VkFence> fence() const;
  void wait(VkFence fence) const;

  /// Throws where the function is missing.
  template <class Function>
  Function function(const char* name) const {
    return reinterpret_cast<Function>(address_of(name));
  }

 private:
  PFN_vkVoidFunction address_of(const char* name) const;

  VkPhysicalDevice physical_;
  Owned<VkDevice> handle_;
  std::vector<Queue> queues_;
};

VkPhysicalDeviceProperties properties_of(VkPhysicalDevice physical);
std::vector<VkQueueFamilyProperties> queue_families_of(VkPhysicalDevice physical);
bool has_extension(VkPhysicalDevice physical, std::string_view name);

}  // namespace cupost::client
