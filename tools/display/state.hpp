// What the virtual display keeps for an instance and a device. Failures below throw a Refused.
#pragma once

#include <atomic>
#include <vector>

#include "layer/vulkan/layer_kit.hpp"
#include "tools/display/settings.hpp"

// clang-format off
#define CUPOST_DISPLAY_INSTANCE_CALLS(X)                                                                     \
  X(DestroyInstance) X(EnumerateDeviceExtensionProperties) X(GetPhysicalDeviceFormatProperties)              \
  X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties)                                        \
  X(GetPhysicalDeviceQueueFamilyProperties) X(SetDebugUtilsObjectNameEXT)
#define CUPOST_DISPLAY_DEVICE_CALLS(X)                                                                       \
  X(AllocateCommandBuffers) X(AllocateMemory) X(BeginCommandBuffer) X(BindImageMemory) X(BindBufferMemory)   \
  X(BindImageMemory2) X(CmdCopyImageToBuffer) X(CmdPipelineBarrier) X(CreateBuffer) X(CreateCommandPool)     \
  X(CreateFence) X(CreateImage) X(DestroyBuffer) X(DestroyCommandPool) X(DestroyDevice) X(DestroyFence)      \
  X(DestroyImage) X(DeviceWaitIdle) X(EndCommandBuffer) X(FreeCommandBuffers) X(FreeMemory)                  \
  X(GetBufferMemoryRequirements) X(GetDeviceQueue) X(GetDeviceQueue2) X(GetImageMemoryRequirements)          \
  X(MapMemory) X(QueueBindSparse) X(QueueSubmit) X(QueueSubmit2) X(QueueWaitIdle) X(ResetFences)             \
  X(WaitForFences)
#define CUPOST_DISPLAY_DECLARE_CALL(name) PFN_vk##name name = nullptr;
// clang-format on

namespace cupost::display {

struct Refused {
  VkResult result;
};

inline VkResult check(VkResult result) {
  if (result < 0) throw Refused{result};
  return result;
}

struct Instance {
  Instance(VkInstance handle, PFN_vkGetInstanceProcAddr next, Settings settings);

  VkInstance handle;
  PFN_vkGetInstanceProcAddr next;
  Settings settings;
  /// Counts the images presented to all the instance's surfaces.
  std::atomic<uint64_t> frames = 0;
  CUPOST_DISPLAY_INSTANCE_CALLS(CUPOST_DISPLAY_DECLARE_CALL)
};

struct Queue {
  VkQueue handle = VK_NULL_HANDLE;
  uint32_t family = 0;
  /// Acquiring an image submits to a queue that the application has not locked, so every use takes this.
  std::mutex mutex;
  /// Guards the two below: threads may present at once on an internally synchronised queue.
  std::mutex present_mutex;
  VkCommandPool pool = VK_NULL_HANDLE;
  VkCommandBuffer nothing = VK_NULL_HANDLE;
};

class Device {
 public:
  Device(VkDevice handle, VkPhysicalDevice physical, const VkDeviceCreateInfo& info,
         PFN_vkGetDeviceProcAddr next);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  Queue& queue(VkQueue queue) { return queues_.at(queue); }
  Queue& first_queue() { return *first_queue_; }
  VkResult wait_idle();

  VkDeviceMemory allocate(const VkMemoryRequirements& requirements, VkMemoryPropertyFlags properties);

  // These two are for the thread that holds the queue's present_mutex.
  VkCommandBuffer begin_commands(Queue& queue, VkCommandBufferUsageFlags usage);
  /// Without `commands`, submits an empty command buffer: some drivers hang on a submit that only waits.
  void submit(Queue& queue, std::span<const VkSemaphore> waits, VkCommandBuffer commands, VkFence fence);

  void signal(Queue& queue, VkSemaphore semaphore, VkFence fence);

  VkDevice handle;
  VkPhysicalDevice physical;
  Instance& instance;
  PFN_vkGetDeviceProcAddr next;
  CUPOST_DISPLAY_DEVICE_CALLS(CUPOST_DISPLAY_DECLARE_CALL)

 private:
  PFN_vkSetDeviceLoaderData set_loader_data_;
  std::map<VkQueue, Queue> queues_;
  Queue* first_queue_ = nullptr;
};

using Instances = layer_kit::Registry<Instance>;
using Devices = layer_kit::Registry<Device>;

}  // namespace cupost::display
