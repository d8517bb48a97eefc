// Every call that can fail, made to fail on request. One more fault, "swallow:N:1", loses the device at the
// Nth vkQueueSubmit, which reports success and does nothing.

#include "tests/doubles/layer/test_layer.hpp"

namespace cupost::doubles {
namespace {

template <size_t Size>
struct Name {
  constexpr Name(const char (&literal)[Size]) { std::copy_n(literal, Size, text); }
  char text[Size];
};

/// The calls that go on saying so once the device is lost.
bool reports_loss(std::string_view name) {
  return name.starts_with("vkQueue") || name.starts_with("vkWait") || name.starts_with("vkAcquire") ||
         name == "vkDeviceWaitIdle" || name == "vkGetFenceStatus" || name == "vkGetSemaphoreCounterValue";
}

/// Lavapipe is not really lost, and must be done with what the application will now destroy.
void drain(const void* of_device) {
  CUPOST_BELOW(of_device, vkDeviceWaitIdle)(Devices::at(of_device).handle);
}

template <Name kName, class Handle, class... Arguments>
VkResult fallible(Handle handle, Arguments... arguments) {
  const std::string_view name = kName.text;
  const auto fault = static_cast<VkResult>(planned_fault(kName.text, __builtin_return_address(0)));
  if constexpr (!std::is_same_v<Handle, VkPhysicalDevice>) {
    std::atomic<bool>& lost = Devices::at(handle).lost;
    if (fault == VK_ERROR_DEVICE_LOST && !lost.exchange(true)) drain(handle);
    if (name == "vkQueueSubmit" && planned_fault("swallow") && !lost.exchange(true)) {
      drain(handle);
      return VK_SUCCESS;
    }
    if (lost && reports_loss(name)) return VK_ERROR_DEVICE_LOST;
  }
  // A present that is out of date still waits for its semaphores, and a suboptimal call does its work.
  const bool happens = fault >= 0 || (name == "vkQueuePresentKHR" && fault == VK_ERROR_OUT_OF_DATE_KHR);
  if (!happens) return fault;

  const PFN_vkVoidFunction simulation = find_simulation(name);
  const auto call = reinterpret_cast<VkResult (*)(Handle, Arguments...)>(
      simulation ? simulation : below(handle, kName.text));
  const VkResult result = call(handle, arguments...);
  if constexpr ((std::is_same_v<Arguments, const VkPresentInfoKHR*> && ...) && sizeof...(Arguments) == 1) {
    const VkPresentInfoKHR* info = (arguments, ...);
    if (layer_kit::find_next<void>(info, VK_STRUCTURE_TYPE_PRESENT_REGIONS_KHR)) {
      std::fputs("the driver got present regions\n", stderr);
    }
    if (fault != VK_SUCCESS && info->pResults) info->pResults[info->swapchainCount - 1] = fault;
  }
  return fault == VK_SUCCESS ? result : fault;
}

}  // namespace

PFN_vkVoidFunction find_fault_hook(std::string_view name) {
#define FALLIBLE(call) \
  { core_name(#call), static_cast<PFN_##call>(fallible<#call>) }
  static const auto hooks = std::to_array<layer_kit::Hook>({
      FALLIBLE(vkAcquireNextImageKHR),
      FALLIBLE(vkAllocateCommandBuffers),
      FALLIBLE(vkAllocateDescriptorSets),
      FALLIBLE(vkAllocateMemory),
      FALLIBLE(vkBeginCommandBuffer),
      FALLIBLE(vkBindBufferMemory),
      FALLIBLE(vkBindImageMemory),
      FALLIBLE(vkBindImageMemory2),
      FALLIBLE(vkCreateBuffer),
      FALLIBLE(vkCreateCommandPool),
      FALLIBLE(vkCreateComputePipelines),
      FALLIBLE(vkCreateCuFunctionNVX),
      FALLIBLE(vkCreateCuModuleNVX),
      FALLIBLE(vkCreateDescriptorPool),
      FALLIBLE(vkCreateDescriptorSetLayout),
      FALLIBLE(vkCreateFence),
      FALLIBLE(vkCreateImage),
      FALLIBLE(vkCreateImageView),
      FALLIBLE(vkCreatePipelineLayout),
      FALLIBLE(vkCreateQueryPool),
      FALLIBLE(vkCreateSampler),
      FALLIBLE(vkCreateSemaphore),
      FALLIBLE(vkCreateShaderModule),
      FALLIBLE(vkCreateSwapchainKHR),
      FALLIBLE(vkDeviceWaitIdle),
      FALLIBLE(vkEndCommandBuffer),
      FALLIBLE(vkEnumerateDeviceExtensionProperties),
      FALLIBLE(vkGetFenceStatus),
      FALLIBLE(vkGetMemoryFdKHR),
      FALLIBLE(vkGetPhysicalDeviceImageFormatProperties),
      FALLIBLE(vkGetPhysicalDeviceImageFormatProperties2),
      FALLIBLE(vkGetPhysicalDeviceSurfaceCapabilitiesKHR),
      FALLIBLE(vkGetQueryPoolResults),
      FALLIBLE(vkGetSemaphoreCounterValue),
      FALLIBLE(vkGetSemaphoreFdKHR),
      FALLIBLE(vkGetSwapchainImagesKHR),
      FALLIBLE(vkMapMemory),
      FALLIBLE(vkQueuePresentKHR),
      FALLIBLE(vkQueueSubmit),
      FALLIBLE(vkQueueSubmit2),
      FALLIBLE(vkQueueWaitIdle),
      FALLIBLE(vkResetCommandBuffer),
      FALLIBLE(vkResetCommandPool),
      FALLIBLE(vkResetFences),
      FALLIBLE(vkSignalSemaphore),
      FALLIBLE(vkWaitForFences),
      FALLIBLE(vkWaitSemaphores),
  });
  return layer_kit::find_hook(hooks, core_name(name));
}

}  // namespace cupost::doubles
