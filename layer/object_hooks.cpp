// The hooks on the life of objects.
#include <bit>

#include "layer/hooks.hpp"
#include "layer/vulkan/formats.hpp"

namespace cupost {
namespace {

using tracking::ImagePointer;

constexpr unsigned kImages = Device::presents | Device::tracks_commands;
constexpr unsigned kAttachments = Device::imageless_twins | Device::tracks_commands;
constexpr unsigned kFollowing = Device::tracks_commands | Device::finds_scene;
constexpr unsigned kCommandBuffers = kAttachments | kFollowing;

VkResult create_image(VkDevice handle, const VkImageCreateInfo* info, Allocator allocator, VkImage* image) {
  Device& device = Devices::at(handle);
  return guarded([&] {
    if (VkImage alias =
            device.swapchains ? device.swapchains->create_alias(*info, allocator) : VK_NULL_HANDLE) {
      *image = alias;
      return VK_SUCCESS;
    }
    VkImageCreateInfo changed = *info;
    if (device.scene) changed.usage = device.scene->objects.usage_for(*info);
    if (device.offscreen)
      return device.offscreen->selector.create_image(*info, changed.usage, allocator, image);
    const VkResult result = device.vulkan.CreateImage(handle, &changed, allocator, image);
    if (result == VK_SUCCESS && device.scene) {
      device.tracking->images.add(std::make_shared<tracking::TrackedImage>(
          *image, tracking::ImageFacts(*info), tracking::Widening{tracking::ImageFacts(changed).usage}));
    }
    return result;
  });
}

void destroy_image(VkDevice handle, VkImage image, Allocator allocator) {
  Device& device = Devices::at(handle);
  logging_failure([&] {
    if (!device.offscreen) {
      device.tracking->images.remove(image);
      return device.vulkan.DestroyImage(handle, image, allocator);
    }
    if (const ImagePointer followed = device.tracking->images.followed(image))
      device.offscreen->splitter.forget(followed);
    device.offscreen->selector.destroy_image(image, allocator);
  });
}

VkResult create_view(VkDevice handle, const VkImageViewCreateInfo* info, Allocator allocator,
                     VkImageView* view) {
  return guarded([&] { return Devices::at(handle).tracking->images.create_view(*info, allocator, view); });
}

void get_requirements(VkDevice handle, const VkDeviceImageMemoryRequirements* question,
                      VkMemoryRequirements2* answer) {
  Device& device = Devices::at(handle);
  std::unique_ptr<const offscreen::ImageRequest> request;
  VkImageCreateInfo widened = *question->pCreateInfo;
  logging_failure([&] {
    if (device.scene) widened.usage = device.scene->objects.usage_for(widened);
    if (device.offscreen)
      request = device.offscreen->selector.request_for(*question->pCreateInfo, widened.usage);
  });
  VkDeviceImageMemoryRequirements changed = *question;
  changed.pCreateInfo = request ? &request->info() : &widened;
  device.vulkan.GetDeviceImageMemoryRequirements(handle, &changed, answer);
}

VkResult bind_image(VkDevice handle, VkImage image, VkDeviceMemory memory, VkDeviceSize offset) {
  Device& device = Devices::at(handle);
  VkBindImageMemoryInfo binding{VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_INFO, nullptr, image, memory, offset};
  logging_failure([&] { device.offscreen->selector.bind(binding); });
  return device.vulkan.BindImageMemory(handle, image, binding.memory, binding.memoryOffset);
}

VkResult bind_images(VkDevice handle, uint32_t count, const VkBindImageMemoryInfo* infos) {
  Device& device = Devices::at(handle);
  return guarded([&] {
    std::vector<VkBindImageMemoryInfo> bindings(infos, infos + count);
    PNextCopy pnext;
    for (VkBindImageMemoryInfo& binding : bindings) {
      if (device.swapchains) device.swapchains->bind_alias(binding, pnext);
      if (device.offscreen) logging_failure([&] { device.offscreen->selector.bind(binding); });
    }
    return device.vulkan.BindImageMemory2(handle, count, bindings.data());
  });
}

/// A store operation has no bearing on which framebuffers and pipelines fit a pass.
template <auto Function, class Info>
VkResult create_pass(VkDevice handle, const Info* info, Allocator allocator, VkRenderPass* pass) {
  Device& device = Devices::at(handle);
  return guarded([&] {
    std::vector attachments(info->pAttachments, info->pAttachments + info->attachmentCount);
    for (auto& attachment : attachments) {
      if (device.keeps_depth() && has_depth(attachment.format) &&
          attachment.storeOp == VK_ATTACHMENT_STORE_OP_DONT_CARE)
        attachment.storeOp = VK_ATTACHMENT_STORE_OP_STORE;
    }
    Info changed = *info;
    changed.pAttachments = attachments.data();
    const VkResult result = (device.vulkan.*Function)(handle, &changed, allocator, pass);
    if (result == VK_SUCCESS) logging_failure([&] { device.tracking->attachments.add_pass(*pass, changed); });
    return result;
  });
}

void name_image(Device& device, VkImage handle, const char* name) {
  if (device.offscreen) return device.offscreen->selector.set_name(handle, name);
  if (const ImagePointer image = device.scene ? device.tracking->images.find(handle) : nullptr)
    image->set_name(name ? name : "");
}

/// Any device of the instance may call this, with or without offscreen rules.
VkResult set_name(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT* info) {
  Device& device = Devices::at(handle);
  if (info->objectType == VK_OBJECT_TYPE_IMAGE)
    logging_failure(
        [&] { name_image(device, std::bit_cast<VkImage>(info->objectHandle), info->pObjectName); });
  const PFN_vkVoidFunction below =
      device.instance.next(device.instance.handle, "vkSetDebugUtilsObjectNameEXT");
  return reinterpret_cast<PFN_vkSetDebugUtilsObjectNameEXT>(below)(handle, info);
}

constexpr auto kSetMarker = [](Device& device, VkDevice, const VkDebugMarkerObjectNameInfoEXT* info) {
  if (info->objectType != VK_DEBUG_REPORT_OBJECT_TYPE_IMAGE_EXT) return;
  name_image(device, std::bit_cast<VkImage>(info->object), info->pObjectName);
};

/// Serves every call that has the shape of vkCreateFence.
constexpr auto kCreate = []<class Info, class Handle>(Device& device, VkDevice, const Info* info, Allocator,
                                                      const Handle* made) {
  if constexpr (std::is_same_v<Handle, VkDeviceMemory>) {
    device.tracking->images.add_memory(*made, *info);
  } else if constexpr (std::is_same_v<Handle, VkBuffer>) {
    device.tracking->commands.add_buffer(*made, *info);
  } else if constexpr (std::is_same_v<Handle, VkFramebuffer>) {
    device.tracking->attachments.add_framebuffer(*made, *info);
  } else if constexpr (std::is_same_v<Handle, VkCommandPool>) {
    device.tracking->command_buffers.add_pool(*made, info->queueFamilyIndex);
  } else {
    const auto* type = layer_kit::find_next<VkSemaphoreTypeCreateInfo>(
        info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    if (type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE)
      device.offscreen->splitter.future_waits.add(*made);
  }
};

/// Serves every call that has the shape of vkDestroyFence.
constexpr auto kDestroy = []<class Handle>(Device& device, VkDevice, Handle handle, Allocator) {
  if constexpr (std::is_same_v<Handle, VkDeviceMemory>) {
    for (const ImagePointer& image : device.tracking->images.remove_memory(handle))
      device.offscreen->splitter.forget(image);
  } else if constexpr (std::is_same_v<Handle, VkBuffer>) {
    device.tracking->commands.remove_buffer(handle);
  } else if constexpr (std::is_same_v<Handle, VkImageView>) {
    device.tracking->attachments.remove_view(handle);
  } else if constexpr (std::is_same_v<Handle, VkFramebuffer>) {
    device.tracking->attachments.remove_framebuffer(handle);
  } else if constexpr (std::is_same_v<Handle, VkRenderPass>) {
    device.tracking->attachments.remove_pass(handle);
  } else if constexpr (std::is_same_v<Handle, VkCommandPool>) {
    device.tracking->command_buffers.remove_pool(handle);
  } else {
    device.offscreen->splitter.future_waits.remove(handle);
    device.offscreen->splitter.binary_waits.remove(handle);
  }
};

constexpr auto kAllocateCommands = [](Device& device, VkDevice, const VkCommandBufferAllocateInfo* info,
                                      const VkCommandBuffer* made) {
  device.tracking->command_buffers.add(*info, {made, info->commandBufferCount});
};

constexpr auto kFreeCommands = [](Device& device, VkDevice, VkCommandPool, uint32_t count,
                                  const VkCommandBuffer* buffers) {
  device.tracking->command_buffers.remove({buffers, count});
};

constexpr auto kResetPool = [](Device& device, VkDevice, VkCommandPool pool, VkCommandPoolResetFlags) {
  device.tracking->command_buffers.reset_pool(pool);
};

}  // namespace

std::span<const DeviceHook> object_hooks() {
  const PFN_vkCreateRenderPass create_pass_1 = create_pass<&DeviceFunctions::CreateRenderPass>;
  const PFN_vkCreateRenderPass2 create_pass_2 = create_pass<&DeviceFunctions::CreateRenderPass2>;
  static const auto hooks = std::to_array<DeviceHook>({
      {"vkBindImageMemory", bind_image, Device::tracks_commands},
      {"vkBindImageMemory2", bind_images, kImages},
      {"vkCreateImage", create_image, kImages},
      {"vkCreateImageView", create_view, kImages},
      {"vkCreateRenderPass", create_pass_1, Device::tracks_commands},
      {"vkCreateRenderPass2", create_pass_2, Device::tracks_commands},
      {"vkDestroyImage", destroy_image, kImages},
      {"vkGetDeviceImageMemoryRequirements", get_requirements, kFollowing},
      {"vkSetDebugUtilsObjectNameEXT", set_name, kFollowing},
      watch_before<&DeviceFunctions::DebugMarkerSetObjectNameEXT>("vkDebugMarkerSetObjectNameEXT", kSetMarker,
                                                                  kFollowing),
      watch_after<&DeviceFunctions::AllocateCommandBuffers>("vkAllocateCommandBuffers", kAllocateCommands,
                                                            kCommandBuffers),
      watch_after<&DeviceFunctions::AllocateMemory>("vkAllocateMemory", kCreate),
      watch_after<&DeviceFunctions::CreateBuffer>("vkCreateBuffer", kCreate),
      watch_after<&DeviceFunctions::CreateCommandPool>("vkCreateCommandPool", kCreate, kCommandBuffers),
      watch_after<&DeviceFunctions::CreateFramebuffer>("vkCreateFramebuffer", kCreate, kAttachments),
      watch_after<&DeviceFunctions::CreateSemaphore>("vkCreateSemaphore", kCreate),
      // Once a handle is destroyed below, another thread may get it for a new object.
      watch_before<&DeviceFunctions::DestroyBuffer>("vkDestroyBuffer", kDestroy),
      watch_before<&DeviceFunctions::DestroyCommandPool>("vkDestroyCommandPool", kDestroy, kCommandBuffers),
      watch_before<&DeviceFunctions::DestroyFramebuffer>("vkDestroyFramebuffer", kDestroy, kAttachments),
      watch_before<&DeviceFunctions::DestroyImageView>("vkDestroyImageView", kDestroy, kImages),
      watch_before<&DeviceFunctions::DestroyRenderPass>("vkDestroyRenderPass", kDestroy),
      watch_before<&DeviceFunctions::DestroySemaphore>("vkDestroySemaphore", kDestroy),
      watch_before<&DeviceFunctions::FreeCommandBuffers>("vkFreeCommandBuffers", kFreeCommands,
                                                         kCommandBuffers),
      watch_before<&DeviceFunctions::FreeMemory>("vkFreeMemory", kDestroy),
      watch_before<&DeviceFunctions::ResetCommandPool>("vkResetCommandPool", kResetPool, kFollowing),
  });
  return hooks;
}

PFN_vkVoidFunction find_naming_hook(std::string_view name) {
  return name == "vkSetDebugUtilsObjectNameEXT" ? reinterpret_cast<PFN_vkVoidFunction>(set_name) : nullptr;
}

}  // namespace cupost
