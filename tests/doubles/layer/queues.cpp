// Four queues in three families, all served by lavapipe's one. So validation can check how they are used,
// but one cannot wait for work that another is given later. The virtual display below does the locking.
#include "tests/doubles/layer/test_layer.hpp"

namespace cupost::doubles {
namespace {

constexpr VkQueueFlags kCompute = VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT;
constexpr std::array<VkQueueFamilyProperties, 3> kFamilies{
    {{VK_QUEUE_GRAPHICS_BIT | kCompute, 2, 64, {1, 1, 1}},
     {VK_QUEUE_TRANSFER_BIT, 1, 0, {1, 1, 1}},
     {kCompute, 1, 64, {1, 1, 1}}}};

void get_families(VkPhysicalDevice, uint32_t* count, VkQueueFamilyProperties* families) {
  layer_kit::fill_array(kFamilies, count, families);
}

void get_families_2(VkPhysicalDevice, uint32_t* count, VkQueueFamilyProperties2* families) {
  layer_kit::fill_array(kFamilies, count, families,
                        [](const auto& family, auto& element) { element.queueFamilyProperties = family; });
}

VkResult get_support(VkPhysicalDevice, uint32_t family, VkSurfaceKHR, VkBool32* supported) {
  *supported = (kFamilies.at(family).queueFlags & VK_QUEUE_COMPUTE_BIT) != 0;
  return VK_SUCCESS;
}

void get_queue(VkDevice device, uint32_t family, uint32_t index, VkQueue* queue) {
  *queue = reinterpret_cast<VkQueue>(&Devices::at(device).queues.at(family == 0 ? index : family + 1));
}

void get_queue_2(VkDevice device, const VkDeviceQueueInfo2* info, VkQueue* queue) {
  get_queue(device, info->queueFamilyIndex, info->queueIndex, queue);
}

VkResult create_pool(VkDevice device, const VkCommandPoolCreateInfo* info,
                     const VkAllocationCallbacks* allocator, VkCommandPool* pool) {
  VkCommandPoolCreateInfo changed = *info;
  changed.queueFamilyIndex = 0;
  return CUPOST_BELOW(device, vkCreateCommandPool)(device, &changed, allocator, pool);
}

VkQueue real(VkQueue queue) { return reinterpret_cast<SimulatedQueue*>(queue)->real; }

VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo* submits, VkFence fence) {
  return CUPOST_BELOW(queue, vkQueueSubmit)(real(queue), count, submits, fence);
}

VkResult submit_2(VkQueue queue, uint32_t count, const VkSubmitInfo2* submits, VkFence fence) {
  return CUPOST_BELOW(queue, vkQueueSubmit2)(real(queue), count, submits, fence);
}

VkResult wait_idle(VkQueue queue) { return CUPOST_BELOW(queue, vkQueueWaitIdle)(real(queue)); }

VkResult present(VkQueue queue, const VkPresentInfoKHR* info) {
  return CUPOST_BELOW(queue, vkQueuePresentKHR)(real(queue), info);
}

}  // namespace

PFN_vkVoidFunction find_queue_hook(std::string_view name) {
  static const auto hooks = std::to_array<layer_kit::Hook>({
      {"vkCreateCommandPool", create_pool},
      {"vkGetDeviceQueue", get_queue},
      {"vkGetDeviceQueue2", get_queue_2},
      {"vkGetPhysicalDeviceQueueFamilyProperties", get_families},
      {"vkGetPhysicalDeviceQueueFamilyProperties2", get_families_2},
      {"vkGetPhysicalDeviceSurfaceSupport", get_support},
      {"vkQueuePresent", present},
      {"vkQueueSubmit", submit},
      {"vkQueueSubmit2", submit_2},
      {"vkQueueWaitIdle", wait_idle},
  });
  return layer_kit::find_hook(hooks, name);
}

}  // namespace cupost::doubles
