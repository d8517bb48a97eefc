// The hooks on the life of objects, and on submits.
#include <bit>

#include "layer/offscreen/hooks.hpp"

namespace cupost::offscreen {
namespace {

using Allocator = const VkAllocationCallbacks*;

VkResult create_image(VkDevice device, const VkImageCreateInfo* info, Allocator allocator, VkImage* image) {
  return guarded([&] { return Offscreen::of(device).catalog.create_image(*info, allocator, image); });
}

void destroy_image(VkDevice device, VkImage image, Allocator allocator) {
  Offscreen& self = Offscreen::of(device);
  watching([&] {
    if (const ImagePointer followed = self.catalog.followed(image)) self.scheduler.forget(followed);
    self.catalog.destroy_image(image, allocator);
  });
}

VkResult create_view(VkDevice device, const VkImageViewCreateInfo* info, Allocator allocator,
                     VkImageView* view) {
  return guarded([&] { return Offscreen::of(device).catalog.create_view(*info, allocator, view); });
}

void get_requirements(VkDevice device, const VkDeviceImageMemoryRequirements* question,
                      VkMemoryRequirements2* answer) {
  Offscreen& self = Offscreen::of(device);
  std::unique_ptr<const ImageRequest> request;
  watching([&] { request = self.catalog.request_for(*question->pCreateInfo); });
  VkDeviceImageMemoryRequirements changed = *question;
  if (request) changed.pCreateInfo = &request->info();
  self.below.GetDeviceImageMemoryRequirements(device, &changed, answer);
}

VkResult bind_image(VkDevice device, VkImage image, VkDeviceMemory memory, VkDeviceSize offset) {
  Offscreen& self = Offscreen::of(device);
  VkBindImageMemoryInfo binding{VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_INFO, nullptr, image, memory, offset};
  watching([&] { self.catalog.bind(binding); });
  return self.below.BindImageMemory(device, image, binding.memory, binding.memoryOffset);
}

VkResult bind_images(VkDevice device, uint32_t count, const VkBindImageMemoryInfo* infos) {
  Offscreen& self = Offscreen::of(device);
  return guarded([&] {
    std::vector<VkBindImageMemoryInfo> bindings(infos, infos + count);
    for (VkBindImageMemoryInfo& binding : bindings) watching([&] { self.catalog.bind(binding); });
    return self.below.BindImageMemory2(device, count, bindings.data());
  });
}

template <class Batch, auto Function>
VkResult submit(VkQueue queue, uint32_t count, const Batch* batches, VkFence fence) {
  Offscreen& self = Offscreen::of(queue);
  return guarded(
      [&] { return self.scheduler.submit(self.below.*Function, queue, std::span(batches, count), fence); });
}

/// Any device of the instance may call this, with or without offscreen rules.
VkResult set_name(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT* info) {
  const Device& device = Devices::at(handle);
  if (device.offscreen && info->objectType == VK_OBJECT_TYPE_IMAGE) {
    watching([&] {
      device.offscreen->catalog.set_name(std::bit_cast<VkImage>(info->objectHandle), info->pObjectName);
    });
  }
  const PFN_vkVoidFunction below =
      device.instance.next(device.instance.handle, "vkSetDebugUtilsObjectNameEXT");
  return reinterpret_cast<PFN_vkSetDebugUtilsObjectNameEXT>(below)(handle, info);
}

constexpr auto kSetMarker = [](Offscreen& self, VkDevice, const VkDebugMarkerObjectNameInfoEXT* info) {
  if (info->objectType != VK_DEBUG_REPORT_OBJECT_TYPE_IMAGE_EXT) return;
  self.catalog.set_name(std::bit_cast<VkImage>(info->object), info->pObjectName);
};

/// Serves every call that has the shape of vkCreateFence.
constexpr auto kCreate = []<class Info, class Handle>(Offscreen& self, VkDevice, const Info* info, Allocator,
                                                      const Handle* made) {
  if constexpr (std::is_same_v<Handle, VkDeviceMemory>) {
    self.catalog.add_memory(*made, *info);
  } else if constexpr (std::is_same_v<Handle, VkBuffer>) {
    self.recorder.add_buffer(*made, *info);
  } else if constexpr (std::is_same_v<Handle, VkFramebuffer>) {
    self.attachments.add_framebuffer(*made, *info);
  } else if constexpr (std::is_same_v<Handle, VkRenderPass>) {
    self.attachments.add_pass(*made, *info);
  } else if constexpr (std::is_same_v<Handle, VkCommandPool>) {
    self.recordings.add_pool(*made, info->queueFamilyIndex);
  } else {
    const auto* type = layer_kit::find_next<VkSemaphoreTypeCreateInfo>(
        info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    if (type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE) self.scheduler.future_waits.add(*made);
  }
};

/// Serves every call that has the shape of vkDestroyFence.
constexpr auto kDestroy = []<class Handle>(Offscreen& self, VkDevice, Handle handle, Allocator) {
  if constexpr (std::is_same_v<Handle, VkDeviceMemory>) {
    for (const ImagePointer& image : self.catalog.remove_memory(handle)) self.scheduler.forget(image);
  } else if constexpr (std::is_same_v<Handle, VkBuffer>) {
    self.recorder.remove_buffer(handle);
  } else if constexpr (std::is_same_v<Handle, VkImageView>) {
    self.attachments.remove_view(handle);
  } else if constexpr (std::is_same_v<Handle, VkFramebuffer>) {
    self.attachments.remove_framebuffer(handle);
  } else if constexpr (std::is_same_v<Handle, VkRenderPass>) {
    self.attachments.remove_pass(handle);
  } else if constexpr (std::is_same_v<Handle, VkCommandPool>) {
    self.recordings.remove_pool(handle);
  } else {
    self.scheduler.future_waits.remove(handle);
    self.scheduler.binary_signals.remove(handle);
  }
};

constexpr auto kAllocateCommands = [](Offscreen& self, VkDevice, const VkCommandBufferAllocateInfo* info,
                                      const VkCommandBuffer* made) {
  self.recordings.add(info->commandPool, {made, info->commandBufferCount});
};

constexpr auto kFreeCommands = [](Offscreen& self, VkDevice, VkCommandPool, uint32_t count,
                                  const VkCommandBuffer* buffers) {
  self.recordings.remove({buffers, count});
};

constexpr auto kResetPool = [](Offscreen& self, VkDevice, VkCommandPool pool, VkCommandPoolResetFlags) {
  self.recordings.reset_pool(pool);
};

constexpr auto kExportSemaphore = [](Offscreen& self, VkDevice, const VkSemaphoreGetFdInfoKHR* info, int*) {
  // This kind of export is a wait.
  if (info->handleType != VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT) return;
  self.scheduler.binary_signals.await({&info->semaphore, 1});
};

constexpr auto kBindSparse = [](Offscreen& self, VkQueue, uint32_t count, const VkBindSparseInfo* infos,
                                VkFence) {
  self.scheduler.before_sparse_binding({infos, count});
};

}  // namespace

PFN_vkVoidFunction find_object_hook(std::string_view name) {
  const PFN_vkQueueSubmit submit_1 = submit<VkSubmitInfo, &Functions::QueueSubmit>;
  const PFN_vkQueueSubmit2 submit_2 = submit<VkSubmitInfo2, &Functions::QueueSubmit2>;
  static const auto hooks = std::to_array<layer_kit::Hook>({
      {"vkBindImageMemory", bind_image},
      {"vkBindImageMemory2", bind_images},
      {"vkCreateImage", create_image},
      {"vkCreateImageView", create_view},
      {"vkDestroyImage", destroy_image},
      {"vkGetDeviceImageMemoryRequirements", get_requirements},
      {"vkQueueSubmit", submit_1},
      {"vkQueueSubmit2", submit_2},
      {"vkSetDebugUtilsObjectNameEXT", set_name},
      watch_before<&Functions::DebugMarkerSetObjectNameEXT>("vkDebugMarkerSetObjectNameEXT", kSetMarker),
      watch_before<&Functions::GetSemaphoreFdKHR>("vkGetSemaphoreFd", kExportSemaphore),
      watch_before<&Functions::QueueBindSparse>("vkQueueBindSparse", kBindSparse),
      watch_after<&Functions::AllocateCommandBuffers>("vkAllocateCommandBuffers", kAllocateCommands),
      watch_after<&Functions::AllocateMemory>("vkAllocateMemory", kCreate),
      watch_after<&Functions::CreateBuffer>("vkCreateBuffer", kCreate),
      watch_after<&Functions::CreateCommandPool>("vkCreateCommandPool", kCreate),
      watch_after<&Functions::CreateFramebuffer>("vkCreateFramebuffer", kCreate),
      watch_after<&Functions::CreateRenderPass>("vkCreateRenderPass", kCreate),
      watch_after<&Functions::CreateRenderPass2>("vkCreateRenderPass2", kCreate),
      watch_after<&Functions::CreateSemaphore>("vkCreateSemaphore", kCreate),
      // Once a handle is destroyed below, another thread may get it for a new object.
      watch_before<&Functions::DestroyBuffer>("vkDestroyBuffer", kDestroy),
      watch_before<&Functions::DestroyCommandPool>("vkDestroyCommandPool", kDestroy),
      watch_before<&Functions::DestroyFramebuffer>("vkDestroyFramebuffer", kDestroy),
      watch_before<&Functions::DestroyImageView>("vkDestroyImageView", kDestroy),
      watch_before<&Functions::DestroyRenderPass>("vkDestroyRenderPass", kDestroy),
      watch_before<&Functions::DestroySemaphore>("vkDestroySemaphore", kDestroy),
      watch_before<&Functions::FreeCommandBuffers>("vkFreeCommandBuffers", kFreeCommands),
      watch_before<&Functions::FreeMemory>("vkFreeMemory", kDestroy),
      watch_before<&Functions::ResetCommandPool>("vkResetCommandPool", kResetPool),
  });
  return layer_kit::find_hook(hooks, name);
}

}  // namespace cupost::offscreen

PFN_vkVoidFunction cupost::Offscreen::find_instance_hook(std::string_view name) {
  return name == "vkSetDebugUtilsObjectNameEXT" ? offscreen::find_object_hook(name) : nullptr;
}
