// Every call that takes a swapchain, which the driver must never see, and every call that uses a queue.
#include "tools/display/hooks.hpp"
#include "tools/display/swapchain.hpp"

namespace cupost::display {
namespace {

using layer_kit::find_next;

VkResult create_swapchain(VkDevice device, const VkSwapchainCreateInfoKHR* info, const VkAllocationCallbacks*,
                          VkSwapchainKHR* swapchain) {
  return guarded([&] {
    *swapchain = reinterpret_cast<VkSwapchainKHR>(new Swapchain(Devices::at(device), *info));
    return VK_SUCCESS;
  });
}

void destroy_swapchain(VkDevice, VkSwapchainKHR swapchain, const VkAllocationCallbacks*) {
  delete reinterpret_cast<Swapchain*>(swapchain);
}

VkResult get_images(VkDevice, VkSwapchainKHR swapchain, uint32_t* count, VkImage* images) {
  return Swapchain::of(swapchain).get_images(count, images);
}

VkResult acquire(VkDevice, VkSwapchainKHR swapchain, uint64_t timeout, VkSemaphore semaphore, VkFence fence,
                 uint32_t* index) {
  return guarded([&] { return Swapchain::of(swapchain).acquire(timeout, semaphore, fence, index); });
}

VkResult acquire_2(VkDevice device, const VkAcquireNextImageInfoKHR* info, uint32_t* index) {
  return acquire(device, info->swapchain, info->timeout, info->semaphore, info->fence, index);
}

VkResult present(VkQueue handle, const VkPresentInfoKHR* info) {
  const VkResult result = guarded([&] {
    Device& device = Devices::at(handle);
    Queue& queue = device.queue(handle);
    const auto* ids = find_next<VkPresentIdKHR>(info->pNext, VK_STRUCTURE_TYPE_PRESENT_ID_KHR);
    const auto* fences = find_next<VkSwapchainPresentFenceInfoEXT>(
        info->pNext, VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_FENCE_INFO_EXT);
    // The first submit's waits hold back the others too, which follow it on the queue.
    std::span<const VkSemaphore> waits(info->pWaitSemaphores, info->waitSemaphoreCount);
    for (uint32_t entry = 0; entry < info->swapchainCount; ++entry) {
      const uint64_t id = ids && ids->pPresentIds ? ids->pPresentIds[entry] : 0;
      Swapchain::of(info->pSwapchains[entry])
          .present(queue, info->pImageIndices[entry], std::exchange(waits, {}), id);
      if (fences && fences->pFences[entry]) device.signal(queue, VK_NULL_HANDLE, fences->pFences[entry]);
    }
    return VK_SUCCESS;
  });
  if (info->pResults) std::fill_n(info->pResults, info->swapchainCount, result);
  return result;
}

VkResult release_images(VkDevice, const VkReleaseSwapchainImagesInfoEXT* info) {
  return guarded([&] {
    for (const uint32_t index : std::span(info->pImageIndices, info->imageIndexCount)) {
      Swapchain::of(info->swapchain).release(index);
    }
    return VK_SUCCESS;
  });
}

VkResult wait_for_present(VkDevice, VkSwapchainKHR swapchain, uint64_t id, uint64_t timeout) {
  return guarded([&] { return Swapchain::of(swapchain).wait_for_present(id, timeout); });
}

void set_hdr_metadata(VkDevice, uint32_t, const VkSwapchainKHR*, const VkHdrMetadataEXT*) {}

VkResult get_group_capabilities(VkDevice, VkDeviceGroupPresentCapabilitiesKHR* capabilities) {
  *capabilities = {capabilities->sType, capabilities->pNext, {1}, VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR};
  return VK_SUCCESS;
}

VkResult get_group_modes(VkDevice, VkSurfaceKHR, VkDeviceGroupPresentModeFlagsKHR* modes) {
  *modes = VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR;
  return VK_SUCCESS;
}

VkResult create_image(VkDevice device, const VkImageCreateInfo* info, const VkAllocationCallbacks* allocator,
                      VkImage* image) {
  const auto* owner = find_next<VkImageSwapchainCreateInfoKHR>(
      info->pNext, VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR);
  if (owner && owner->swapchain) return Swapchain::of(owner->swapchain).create_image(allocator, image);
  return Devices::at(device).CreateImage(device, info, allocator, image);
}

VkResult bind_images(VkDevice device, uint32_t count, const VkBindImageMemoryInfo* infos) {
  return guarded([&] {
    std::vector<VkBindImageMemoryInfo> binds(infos, infos + count);
    for (VkBindImageMemoryInfo& bind : binds) {
      if (const auto* owner = find_next<VkBindImageMemorySwapchainInfoKHR>(
              bind.pNext, VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_SWAPCHAIN_INFO_KHR)) {
        bind = {bind.sType, nullptr, bind.image, Swapchain::of(owner->swapchain).memory(owner->imageIndex),
                0};
      }
    }
    return Devices::at(device).BindImageMemory2(device, count, binds.data());
  });
}

VkResult set_name(VkDevice device, const VkDebugUtilsObjectNameInfoEXT* info) {
  const bool ours =
      info->objectType == VK_OBJECT_TYPE_SURFACE_KHR || info->objectType == VK_OBJECT_TYPE_SWAPCHAIN_KHR;
  const PFN_vkSetDebugUtilsObjectNameEXT below = Devices::at(device).instance.SetDebugUtilsObjectNameEXT;
  return ours || !below ? VK_SUCCESS : below(device, info);
}

template <auto kCall, class... Arguments>
VkResult with_queue_locked(VkQueue queue, Arguments... arguments) {
  return guarded([&] {
    Device& device = Devices::at(queue);
    const std::lock_guard lock(device.queue(queue).mutex);
    return (device.*kCall)(queue, arguments...);
  });
}

VkResult wait_idle(VkDevice device) {
  return guarded([&] { return Devices::at(device).wait_idle(); });
}

}  // namespace

PFN_vkVoidFunction find_device_hook(std::string_view name) {
  const PFN_vkQueueBindSparse bind_sparse = with_queue_locked<&Device::QueueBindSparse>;
  const PFN_vkQueueSubmit submit = with_queue_locked<&Device::QueueSubmit>;
  const PFN_vkQueueSubmit2 submit_2 = with_queue_locked<&Device::QueueSubmit2>;
  const PFN_vkQueueWaitIdle wait_queue_idle = with_queue_locked<&Device::QueueWaitIdle>;
  static const auto hooks = std::to_array<layer_kit::Hook>({
      {"vkAcquireNextImage2KHR", acquire_2},
      {"vkAcquireNextImageKHR", acquire},
      {"vkBindImageMemory2", bind_images},
      {"vkBindImageMemory2KHR", bind_images},
      {"vkCreateImage", create_image},
      {"vkCreateSwapchainKHR", create_swapchain},
      {"vkDestroySwapchainKHR", destroy_swapchain},
      {"vkDeviceWaitIdle", wait_idle},
      {"vkGetDeviceGroupPresentCapabilitiesKHR", get_group_capabilities},
      {"vkGetDeviceGroupSurfacePresentModesKHR", get_group_modes},
      {"vkGetSwapchainImagesKHR", get_images},
      {"vkQueueBindSparse", bind_sparse},
      {"vkQueuePresentKHR", present},
      {"vkQueueSubmit", submit},
      {"vkQueueSubmit2", submit_2},
      {"vkQueueSubmit2KHR", submit_2},
      {"vkQueueWaitIdle", wait_queue_idle},
      {"vkReleaseSwapchainImagesEXT", release_images},
      {"vkReleaseSwapchainImagesKHR", release_images},
      {"vkSetDebugUtilsObjectNameEXT", set_name},
      {"vkSetHdrMetadataEXT", set_hdr_metadata},
      {"vkWaitForPresentKHR", wait_for_present},
  });
  return layer_kit::find_hook(hooks, name);
}

}  // namespace cupost::display
