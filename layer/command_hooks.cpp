// The hooks on recording. Draws have none, and a barrier or pass on other images costs a few instructions.
#include "layer/hooks.hpp"

namespace cupost {
namespace {

using tracking::Access;

template <class Barrier>
bool any_followed(const Device& device, const Barrier* barriers, uint32_t count) {
  for (uint32_t i = 0; i < count; ++i) {
    if (device.tracking->images.may_follow(barriers[i].image)) [[unlikely]] {
      return true;
    }
  }
  return false;
}

VkImageMemoryBarrier2 widened(const VkImageMemoryBarrier& barrier, VkPipelineStageFlags earlier,
                              VkPipelineStageFlags later) {
  return {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
          nullptr,
          earlier,
          barrier.srcAccessMask,
          later,
          barrier.dstAccessMask,
          barrier.oldLayout,
          barrier.newLayout,
          barrier.srcQueueFamilyIndex,
          barrier.dstQueueFamilyIndex,
          barrier.image,
          barrier.subresourceRange};
}

/// Shows the barriers to the recorder, and returns those that are to go down, in `storage` if it drops any.
template <class Barrier, class Widen>
std::span<const Barrier> review(Device& device, VkCommandBuffer commands, std::span<const Barrier> barriers,
                                std::vector<Barrier>& storage, Widen widen) {
  logging_failure([&] {
    storage.reserve(barriers.size());
    for (const Barrier& barrier : barriers) {
      if (device.tracking->commands.barrier(commands, widen(barrier), true)) storage.push_back(barrier);
    }
    barriers = storage;
  });
  return barriers;
}

// Apart from the hooks, so that those need no stack frame and end in a jump.
[[gnu::noinline]] void followed_barrier(VkCommandBuffer commands, VkPipelineStageFlags earlier,
                                        VkPipelineStageFlags later, VkDependencyFlags flags,
                                        uint32_t memory_count, const VkMemoryBarrier* memory,
                                        uint32_t buffer_count, const VkBufferMemoryBarrier* buffers,
                                        uint32_t image_count, const VkImageMemoryBarrier* images) {
  Device& device = Devices::at(commands);
  std::vector<VkImageMemoryBarrier> storage;
  const auto kept =
      review(device, commands, std::span(images, image_count), storage,
             [&](const VkImageMemoryBarrier& barrier) { return widened(barrier, earlier, later); });
  device.vulkan.CmdPipelineBarrier(commands, earlier, later, flags, memory_count, memory, buffer_count,
                                   buffers, count_of(kept), kept.data());
}

[[gnu::noinline]] void followed_barrier_2(VkCommandBuffer commands, const VkDependencyInfo* info) {
  Device& device = Devices::at(commands);
  std::vector<VkImageMemoryBarrier2> storage;
  const auto kept =
      review(device, commands, std::span(info->pImageMemoryBarriers, info->imageMemoryBarrierCount), storage,
             std::identity());
  VkDependencyInfo changed = *info;
  changed.imageMemoryBarrierCount = count_of(kept);
  changed.pImageMemoryBarriers = kept.data();
  device.vulkan.CmdPipelineBarrier2(commands, &changed);
}

void barrier(VkCommandBuffer commands, VkPipelineStageFlags earlier, VkPipelineStageFlags later,
             VkDependencyFlags flags, uint32_t memory_count, const VkMemoryBarrier* memory,
             uint32_t buffer_count, const VkBufferMemoryBarrier* buffers, uint32_t image_count,
             const VkImageMemoryBarrier* images) {
  const Device& device = Devices::at(commands);
  const bool is_plain = !any_followed(device, images, image_count);
  (is_plain ? device.vulkan.CmdPipelineBarrier : followed_barrier)(
      commands, earlier, later, flags, memory_count, memory, buffer_count, buffers, image_count, images);
}

void barrier_2(VkCommandBuffer commands, const VkDependencyInfo* info) {
  const Device& device = Devices::at(commands);
  const bool is_plain = !any_followed(device, info->pImageMemoryBarriers, info->imageMemoryBarrierCount);
  (is_plain ? device.vulkan.CmdPipelineBarrier2 : followed_barrier_2)(commands, info);
}

VkResult begin_commands(VkCommandBuffer commands, const VkCommandBufferBeginInfo* info) {
  Device& device = Devices::at(commands);
  bool is_secondary = false;
  logging_failure([&] {
    device.tracking->command_buffers.reset(commands);
    is_secondary = device.tracking->command_buffers.at(commands).is_secondary;
  });
  if (!(device.needs() & Device::imageless_twins) || !is_secondary ||
      !(info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT)) {
    return device.vulkan.BeginCommandBuffer(commands, info);
  }
  // A secondary command buffer need not name its framebuffer, and may not name another than the pass has.
  VkCommandBufferInheritanceInfo inheritance = *info->pInheritanceInfo;
  inheritance.framebuffer = VK_NULL_HANDLE;
  VkCommandBufferBeginInfo changed = *info;
  changed.pInheritanceInfo = &inheritance;
  return device.vulkan.BeginCommandBuffer(commands, &changed);
}

template <auto Function, class Contents>
void begin_pass(VkCommandBuffer commands, const VkRenderPassBeginInfo* begin, Contents contents) {
  Device& device = Devices::at(commands);
  VkRenderPassBeginInfo changed = *begin;
  logging_failure([&] {
    if (device.needs() & Device::imageless_twins)
      changed.framebuffer = device.tracking->attachments.fitting_framebuffer(*begin);
    if (device.offscreen) device.tracking->commands.begin_pass(commands, *begin);
  });
  (device.vulkan.*Function)(commands, &changed, contents);
}

void begin_rendering(VkCommandBuffer commands, const VkRenderingInfo* info) {
  Device& device = Devices::at(commands);
  logging_failure([&] { device.tracking->commands.begin_pass(commands, *info); });
  if (!device.keeps_depth() || !info->pDepthAttachment ||
      info->pDepthAttachment->storeOp != VK_ATTACHMENT_STORE_OP_DONT_CARE)
    return device.vulkan.CmdBeginRendering(commands, info);
  VkRenderingAttachmentInfo depth = *info->pDepthAttachment;
  depth.storeOp = VK_ATTACHMENT_STORE_OP_STORE;
  VkRenderingInfo changed = *info;
  changed.pDepthAttachment = &depth;
  device.vulkan.CmdBeginRendering(commands, &changed);
}

// Each of these serves a command in both its versions, whose regions have the same members.

void copy_buffer(Device& device, VkCommandBuffer commands, VkBuffer from, VkBuffer to, uint32_t count,
                 const auto* regions) {
  for (const auto& region : std::span(regions, count)) {
    device.tracking->commands.use_buffer(commands, {from, region.srcOffset, region.size, Access::read});
    device.tracking->commands.use_buffer(commands, {to, region.dstOffset, region.size, Access::write});
  }
}

VkBufferImageCopy plain(const auto& region) {
  return {region.bufferOffset,     region.bufferRowLength, region.bufferImageHeight,
          region.imageSubresource, region.imageOffset,     region.imageExtent};
}

void upload(Device& device, VkCommandBuffer commands, VkBuffer from, VkImage to, VkImageLayout layout,
            uint32_t count, const auto* regions) {
  for (const auto& region : std::span(regions, count)) {
    device.tracking->commands.upload(commands, from, {to, layout}, plain(region));
  }
}

void download(Device& device, VkCommandBuffer commands, VkImage from, VkImageLayout layout, VkBuffer to,
              uint32_t count, const auto* regions) {
  for (const auto& region : std::span(regions, count)) {
    device.tracking->commands.download(commands, {from, layout}, to, plain(region));
  }
}

VkOffset3D far_corner(VkOffset3D origin, VkExtent3D extent) {
  return {origin.x + static_cast<int32_t>(extent.width), origin.y + static_cast<int32_t>(extent.height),
          origin.z + static_cast<int32_t>(extent.depth)};
}

/// A copy, a resolve, or with a filter a blit.
void copy_image(Device& device, VkCommandBuffer commands, VkImage from, VkImageLayout from_layout, VkImage to,
                VkImageLayout to_layout, uint32_t count, const auto* regions,
                std::optional<VkFilter> filter = std::nullopt) {
  for (const auto& region : std::span(regions, count)) {
    VkImageBlit blit{.srcSubresource = region.srcSubresource, .dstSubresource = region.dstSubresource};
    if constexpr (requires { region.extent; }) {
      blit.srcOffsets[0] = region.srcOffset;
      blit.srcOffsets[1] = far_corner(region.srcOffset, region.extent);
      blit.dstOffsets[0] = region.dstOffset;
    } else {
      std::ranges::copy(region.srcOffsets, blit.srcOffsets);
      std::ranges::copy(region.dstOffsets, blit.dstOffsets);
    }
    device.tracking->commands.copy(commands, {from, from_layout}, {to, to_layout}, blit, filter);
  }
}

constexpr auto kCopyImage = [](Device& device, auto... arguments) { copy_image(device, arguments...); };

constexpr auto kCopyImage2 = [](Device& device, VkCommandBuffer commands, const auto* info) {
  std::optional<VkFilter> filter;
  if constexpr (requires { info->filter; }) filter = info->filter;
  copy_image(device, commands, info->srcImage, info->srcImageLayout, info->dstImage, info->dstImageLayout,
             info->regionCount, info->pRegions, filter);
};

constexpr auto kWriteBuffer = [](Device& device, VkCommandBuffer commands, VkBuffer buffer,
                                 VkDeviceSize offset, VkDeviceSize size, auto) {
  device.tracking->commands.use_buffer(commands, {buffer, offset, size, Access::write});
};

constexpr auto kRunShaders = [](Device& device, VkCommandBuffer commands, auto...) {
  device.tracking->commands.run_shaders(commands);
};

constexpr auto kReset = [](Device& device, VkCommandBuffer commands, auto) {
  device.tracking->command_buffers.reset(commands);
};

constexpr auto kWaitEvents = [](Device& device, VkCommandBuffer commands, uint32_t, const VkEvent*,
                                VkPipelineStageFlags earlier, VkPipelineStageFlags later, uint32_t, auto,
                                uint32_t, auto, uint32_t count, const VkImageMemoryBarrier* images) {
  for (const VkImageMemoryBarrier& image : std::span(images, count)) {
    device.tracking->commands.barrier(commands, widened(image, earlier, later), false);
  }
};

constexpr auto kWaitEvents2 = [](Device& device, VkCommandBuffer commands, uint32_t count, const VkEvent*,
                                 const VkDependencyInfo* infos) {
  for (const VkDependencyInfo& info : std::span(infos, count)) {
    for (const VkImageMemoryBarrier2& image :
         std::span(info.pImageMemoryBarriers, info.imageMemoryBarrierCount)) {
      device.tracking->commands.barrier(commands, image, false);
    }
  }
};

constexpr auto kClear = [](Device& device, VkCommandBuffer commands, VkImage image, VkImageLayout layout,
                           auto, uint32_t count, const VkImageSubresourceRange* ranges) {
  for (const auto& range : std::span(ranges, count))
    device.tracking->commands.clear(commands, {image, layout}, range);
};

constexpr auto kExecute = [](Device& device, VkCommandBuffer commands, uint32_t count,
                             const VkCommandBuffer* secondaries) {
  device.tracking->commands.execute(commands, {secondaries, count});
};

constexpr auto kCopyBuffer = [](Device& device, auto... arguments) { copy_buffer(device, arguments...); };
constexpr auto kCopyBuffer2 = [](Device& device, VkCommandBuffer commands, const VkCopyBufferInfo2* info) {
  copy_buffer(device, commands, info->srcBuffer, info->dstBuffer, info->regionCount, info->pRegions);
};

constexpr auto kUpload = [](Device& device, auto... arguments) { upload(device, arguments...); };
constexpr auto kUpload2 = [](Device& device, VkCommandBuffer commands, const VkCopyBufferToImageInfo2* info) {
  upload(device, commands, info->srcBuffer, info->dstImage, info->dstImageLayout, info->regionCount,
         info->pRegions);
};

constexpr auto kDownload = [](Device& device, auto... arguments) { download(device, arguments...); };
constexpr auto kDownload2 = [](Device& device, VkCommandBuffer commands,
                               const VkCopyImageToBufferInfo2* info) {
  download(device, commands, info->srcImage, info->srcImageLayout, info->dstBuffer, info->regionCount,
           info->pRegions);
};

template <Access Kind>
constexpr auto kCopyByAddress =
    [](Device& device, VkCommandBuffer commands, const newer::CopyMemoryImageInfo* info) {
      for (const newer::MemoryImageCopy& region : std::span(info->pRegions, info->regionCount)) {
        device.tracking->commands.copy_by_address(commands, {info->image, region.imageLayout},
                                                  region.imageSubresource, Kind);
      }
    };

}  // namespace

std::span<const DeviceHook> command_hooks() {
  constexpr unsigned kPasses = Device::imageless_twins | Device::tracks_commands;
  const PFN_vkCmdBeginRenderPass begin_pass_1 = begin_pass<&DeviceFunctions::CmdBeginRenderPass>;
  const PFN_vkCmdBeginRenderPass2 begin_pass_2 = begin_pass<&DeviceFunctions::CmdBeginRenderPass2>;
  static const auto hooks = std::to_array<DeviceHook>({
      {"vkCmdPipelineBarrier", barrier, Device::tracks_commands},
      {"vkCmdPipelineBarrier2", barrier_2, Device::tracks_commands},
      {"vkBeginCommandBuffer", begin_commands, kPasses | Device::finds_scene},
      watch_before<&DeviceFunctions::ResetCommandBuffer>("vkResetCommandBuffer", kReset,
                                                         Device::tracks_commands | Device::finds_scene),
      watch_before<&DeviceFunctions::CmdExecuteCommands>("vkCmdExecuteCommands", kExecute),
      watch_before<&DeviceFunctions::CmdWaitEvents>("vkCmdWaitEvents", kWaitEvents),
      watch_before<&DeviceFunctions::CmdWaitEvents2>("vkCmdWaitEvents2", kWaitEvents2),
      {"vkCmdBeginRenderPass", begin_pass_1, kPasses},
      {"vkCmdBeginRenderPass2", begin_pass_2, kPasses},
      {"vkCmdBeginRendering", begin_rendering, Device::tracks_commands},
      watch_before<&DeviceFunctions::CmdDispatch>("vkCmdDispatch", kRunShaders),
      watch_before<&DeviceFunctions::CmdDispatchBase>("vkCmdDispatchBase", kRunShaders),
      watch_before<&DeviceFunctions::CmdDispatchIndirect>("vkCmdDispatchIndirect", kRunShaders),
      watch_before<&DeviceFunctions::CmdTraceRaysKHR>("vkCmdTraceRays", kRunShaders),
      watch_before<&DeviceFunctions::CmdTraceRaysIndirectKHR>("vkCmdTraceRaysIndirect", kRunShaders),
      watch_before<&DeviceFunctions::CmdTraceRaysIndirect2KHR>("vkCmdTraceRaysIndirect2", kRunShaders),
      watch_before<&DeviceFunctions::CmdTraceRaysNV>("vkCmdTraceRaysNV", kRunShaders),
      watch_after<&DeviceFunctions::CmdClearColorImage>("vkCmdClearColorImage", kClear),
      watch_after<&DeviceFunctions::CmdClearDepthStencilImage>("vkCmdClearDepthStencilImage", kClear),
      watch_after<&DeviceFunctions::CmdFillBuffer>("vkCmdFillBuffer", kWriteBuffer),
      watch_after<&DeviceFunctions::CmdUpdateBuffer>("vkCmdUpdateBuffer", kWriteBuffer),
      watch_after<&DeviceFunctions::CmdCopyBuffer>("vkCmdCopyBuffer", kCopyBuffer),
      watch_after<&DeviceFunctions::CmdCopyBuffer2>("vkCmdCopyBuffer2", kCopyBuffer2),
      watch_after<&DeviceFunctions::CmdCopyBufferToImage>("vkCmdCopyBufferToImage", kUpload),
      watch_after<&DeviceFunctions::CmdCopyBufferToImage2>("vkCmdCopyBufferToImage2", kUpload2),
      watch_after<&DeviceFunctions::CmdCopyImageToBuffer>("vkCmdCopyImageToBuffer", kDownload),
      watch_after<&DeviceFunctions::CmdCopyImageToBuffer2>("vkCmdCopyImageToBuffer2", kDownload2),
      watch_after<&DeviceFunctions::CmdCopyImageToMemory>("vkCmdCopyImageToMemory",
                                                          kCopyByAddress<Access::read>),
      watch_after<&DeviceFunctions::CmdCopyMemoryToImage>("vkCmdCopyMemoryToImage",
                                                          kCopyByAddress<Access::write>),
      watch_after<&DeviceFunctions::CmdCopyImage>("vkCmdCopyImage", kCopyImage),
      watch_after<&DeviceFunctions::CmdCopyImage2>("vkCmdCopyImage2", kCopyImage2),
      watch_after<&DeviceFunctions::CmdBlitImage>("vkCmdBlitImage", kCopyImage),
      watch_after<&DeviceFunctions::CmdBlitImage2>("vkCmdBlitImage2", kCopyImage2),
      watch_after<&DeviceFunctions::CmdResolveImage>("vkCmdResolveImage", kCopyImage),
      watch_after<&DeviceFunctions::CmdResolveImage2>("vkCmdResolveImage2", kCopyImage2),
  });
  return hooks;
}

}  // namespace cupost
