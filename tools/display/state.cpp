#include "tools/display/state.hpp"

#include "common/signals.hpp"

namespace cupost::display {

#define LOAD_CALL(name) name = reinterpret_cast<PFN_vk##name>(next(handle, "vk" #name));

Instance::Instance(VkInstance handle, PFN_vkGetInstanceProcAddr next, Settings settings)
    : handle(handle), next(next), settings(std::move(settings)) {
  CUPOST_DISPLAY_INSTANCE_CALLS(LOAD_CALL);
}

Device::Device(VkDevice handle, VkPhysicalDevice physical, const VkDeviceCreateInfo& info,
               PFN_vkGetDeviceProcAddr next)
    : handle(handle),
      physical(physical),
      instance(Instances::at(physical)),
      next(next),
      set_loader_data_(layer_kit::loader_data_setter(info)) {
  CUPOST_DISPLAY_DEVICE_CALLS(LOAD_CALL);
  if (auto alias = next(handle, "vkQueueSubmit2KHR")) {
    QueueSubmit2 = reinterpret_cast<PFN_vkQueueSubmit2>(alias);
  }
  if (auto alias = next(handle, "vkBindImageMemory2KHR")) {
    BindImageMemory2 = reinterpret_cast<PFN_vkBindImageMemory2>(alias);
  }

  for (const VkDeviceQueueCreateInfo& family : std::span(info.pQueueCreateInfos, info.queueCreateInfoCount)) {
    for (uint32_t index = 0; index < family.queueCount; ++index) {
      VkQueue found = VK_NULL_HANDLE;
      if (family.flags == 0) {
        GetDeviceQueue(handle, family.queueFamilyIndex, index, &found);
      } else {
        const VkDeviceQueueInfo2 which{VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, nullptr, family.flags,
                                       family.queueFamilyIndex, index};
        GetDeviceQueue2(handle, &which, &found);
      }
      set_loader_data_(handle, found);
      Queue& queue = queues_[found];
      queue.handle = found;
      queue.family = family.queueFamilyIndex;
      if (!first_queue_) first_queue_ = &queue;
    }
  }
}

Device::~Device() {
  for (auto& [_, queue] : queues_) DestroyCommandPool(handle, queue.pool, nullptr);
}

VkResult Device::wait_idle() {
  std::vector<std::unique_lock<std::mutex>> locks;
  locks.reserve(queues_.size());
  for (auto& [_, queue] : queues_) locks.emplace_back(queue.mutex);
  return DeviceWaitIdle(handle);
}

VkDeviceMemory Device::allocate(const VkMemoryRequirements& requirements, VkMemoryPropertyFlags properties) {
  VkPhysicalDeviceMemoryProperties memory;
  instance.GetPhysicalDeviceMemoryProperties(physical, &memory);
  for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
    const bool allowed = (requirements.memoryTypeBits >> type & 1U) != 0;
    if (!allowed || (memory.memoryTypes[type].propertyFlags & properties) != properties) continue;
    const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, requirements.size, type};
    VkDeviceMemory allocated = VK_NULL_HANDLE;
    check(AllocateMemory(handle, &info, nullptr, &allocated));
    return allocated;
  }
  throw Refused{VK_ERROR_OUT_OF_DEVICE_MEMORY};
}

VkCommandBuffer Device::begin_commands(Queue& queue, VkCommandBufferUsageFlags usage) {
  if (!queue.pool) {
    const VkCommandPoolCreateInfo info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, queue.family};
    check(CreateCommandPool(handle, &info, nullptr, &queue.pool));
  }
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, queue.pool,
                                         VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  check(AllocateCommandBuffers(handle, &info, &commands));
  check(set_loader_data_(handle, commands));
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, usage};
  check(BeginCommandBuffer(commands, &begin));
  return commands;
}

void Device::submit(Queue& queue, std::span<const VkSemaphore> waits, VkCommandBuffer commands,
                    VkFence fence) {
  if (!queue.nothing) {
    VkCommandBuffer nothing = begin_commands(queue, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    check(EndCommandBuffer(nothing));
    queue.nothing = nothing;
  }
  const std::vector<VkPipelineStageFlags> stages(waits.size(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .waitSemaphoreCount = static_cast<uint32_t>(waits.size()),
                          .pWaitSemaphores = waits.data(),
                          .pWaitDstStageMask = stages.data(),
                          .commandBufferCount = 1,
                          .pCommandBuffers = commands ? &commands : &queue.nothing};
  // A thread that a signal's handler ends inside the driver leaves a lock for which the driver's exit waits.
  const SignalsDeferred deferred;
  const std::lock_guard lock(queue.mutex);
  check(QueueSubmit(queue.handle, 1, &info, fence));
}

void Device::signal(Queue& queue, VkSemaphore semaphore, VkFence fence) {
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .signalSemaphoreCount = 1, .pSignalSemaphores = &semaphore};
  const std::lock_guard lock(queue.mutex);
  check(QueueSubmit(queue.handle, semaphore ? 1 : 0, &info, fence));
}

}  // namespace cupost::display
