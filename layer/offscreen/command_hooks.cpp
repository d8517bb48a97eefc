// The hooks on recording. Draws have none, and a barrier or pass on other images costs a few instructions.
#include "layer/offscreen/hooks.hpp"

namespace cupost::offscreen {
namespace {

template <class Barrier>
bool any_followed(const Offscreen& self, const Barrier* barriers, uint32_t count) {
  for (uint32_t i = 0; i < count; ++i) {
    if (self.catalog.may_follow(barriers[i].image)) [[unlikely]] {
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
std::span<const Barrier> review(Offscreen& self, VkCommandBuffer commands, std::span<const Barrier> barriers,
                                std::vector<Barrier>& storage, Widen widen) {
  watching([&] {
    storage.reserve(barriers.size());
    for (const Barrier& barrier : barriers) {
      if (self.recorder.barrier(commands, widen(barrier), true)) storage.push_back(barrier);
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
  Offscreen& self = Offscreen::of(commands);
  std::vector<VkImageMemoryBarrier> storage;
  const auto kept =
      review(self, commands, std::span(images, image_count), storage,
             [&](const VkImageMemoryBarrier& barrier) { return widened(barrier, earlier, later); });
  self.below.CmdPipelineBarrier(commands, earlier, later, flags, memory_count, memory, buffer_count, buffers,
                                count_of(kept), kept.data());
}

[[gnu::noinline]] void followed_barrier_2(VkCommandBuffer commands, const VkDependencyInfo* info) {
  Offscreen& self = Offscreen::of(commands);
  std::vector<VkImageMemoryBarrier2> storage;
  const auto kept =
      review(self, commands, std::span(info->pImageMemoryBarriers, info->imageMemoryBarrierCount), storage,
             std::identity());
  VkDependencyInfo changed = *info;
  changed.imageMemoryBarrierCount = count_of(kept);
  changed.pImageMemoryBarriers = kept.data();
  self.below.CmdPipelineBarrier2(commands, &changed);
}

void barrier(VkCommandBuffer commands, VkPipelineStageFlags earlier, VkPipelineStageFlags later,
             VkDependencyFlags flags, uint32_t memory_count, const VkMemoryBarrier* memory,
             uint32_t buffer_count, const VkBufferMemoryBarrier* buffers, uint32_t image_count,
             const VkImageMemoryBarrier* images) {
  const Offscreen* const self = Offscreen::find_quickly(commands);
  const bool is_plain = self && !any_followed(*self, images, image_count);
  (is_plain ? self->below.CmdPipelineBarrier : followed_barrier)(
      commands, earlier, later, flags, memory_count, memory, buffer_count, buffers, image_count, images);
}

void barrier_2(VkCommandBuffer commands, const VkDependencyInfo* info) {
  const Offscreen* const self = Offscreen::find_quickly(commands);
  const bool is_plain =
      self && !any_followed(*self, info->pImageMemoryBarriers, info->imageMemoryBarrierCount);
  (is_plain ? self->below.CmdPipelineBarrier2 : followed_barrier_2)(commands, info);
}

// Each of these serves a command in both its versions, whose regions have the same members.

void copy_buffer(Offscreen& self, VkCommandBuffer commands, VkBuffer from, VkBuffer to, uint32_t count,
                 const auto* regions) {
  for (const auto& region : std::span(regions, count)) {
    self.recorder.use_buffer(commands, {from, region.srcOffset, region.size, Access::read});
    self.recorder.use_buffer(commands, {to, region.dstOffset, region.size, Access::write});
  }
}

VkBufferImageCopy plain(const auto& region) {
  return {region.bufferOffset,     region.bufferRowLength, region.bufferImageHeight,
          region.imageSubresource, region.imageOffset,     region.imageExtent};
}

void upload(Offscreen& self, VkCommandBuffer commands, VkBuffer from, VkImage to, VkImageLayout layout,
            uint32_t count, const auto* regions) {
  for (const auto& region : std::span(regions, count)) {
    self.recorder.upload(commands, from, {to, layout}, plain(region));
  }
}

void download(Offscreen& self, VkCommandBuffer commands, VkImage from, VkImageLayout layout, VkBuffer to,
              uint32_t count, const auto* regions) {
  for (const auto& region : std::span(regions, count)) {
    self.recorder.download(commands, {from, layout}, to, plain(region));
  }
}

VkOffset3D far_corner(VkOffset3D origin, VkExtent3D extent) {
  return {origin.x + static_cast<int32_t>(extent.width), origin.y + static_cast<int32_t>(extent.height),
          origin.z + static_cast<int32_t>(extent.depth)};
}

/// A copy, a resolve, or with a filter a blit.
void copy_image(Offscreen& self, VkCommandBuffer commands, VkImage from, VkImageLayout from_layout,
                VkImage to, VkImageLayout to_layout, uint32_t count, const auto* regions,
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
    self.recorder.copy(commands, {from, from_layout}, {to, to_layout}, blit, filter);
  }
}

constexpr auto kCopyImage = [](Offscreen& self, auto... arguments) { copy_image(self, arguments...); };

constexpr auto kCopyImage2 = [](Offscreen& self, VkCommandBuffer commands, const auto* info) {
  std::optional<VkFilter> filter;
  if constexpr (requires { info->filter; }) filter = info->filter;
  copy_image(self, commands, info->srcImage, info->srcImageLayout, info->dstImage, info->dstImageLayout,
             info->regionCount, info->pRegions, filter);
};

constexpr auto kWriteBuffer = [](Offscreen& self, VkCommandBuffer commands, VkBuffer buffer,
                                 VkDeviceSize offset, VkDeviceSize size, auto) {
  self.recorder.use_buffer(commands, {buffer, offset, size, Access::write});
};

constexpr auto kBeginPass = [](Offscreen& self, VkCommandBuffer commands, const auto* info, auto...) {
  self.recorder.begin_pass(commands, *info);
};

constexpr auto kRunShaders = [](Offscreen& self, VkCommandBuffer commands, auto...) {
  self.recorder.run_shaders(commands);
};

constexpr auto kReset = [](Offscreen& self, VkCommandBuffer commands, auto) {
  self.recordings.reset(commands);
};

constexpr auto kWaitEvents = [](Offscreen& self, VkCommandBuffer commands, uint32_t, const VkEvent*,
                                VkPipelineStageFlags earlier, VkPipelineStageFlags later, uint32_t, auto,
                                uint32_t, auto, uint32_t count, const VkImageMemoryBarrier* images) {
  for (const VkImageMemoryBarrier& image : std::span(images, count)) {
    self.recorder.barrier(commands, widened(image, earlier, later), false);
  }
};

constexpr auto kWaitEvents2 = [](Offscreen& self, VkCommandBuffer commands, uint32_t count, const VkEvent*,
                                 const VkDependencyInfo* infos) {
  for (const VkDependencyInfo& info : std::span(infos, count)) {
    for (const VkImageMemoryBarrier2& image :
         std::span(info.pImageMemoryBarriers, info.imageMemoryBarrierCount)) {
      self.recorder.barrier(commands, image, false);
    }
  }
};

constexpr auto kClear = [](Offscreen& self, VkCommandBuffer commands, VkImage image, VkImageLayout layout,
                           auto, uint32_t count, const VkImageSubresourceRange* ranges) {
  for (const auto& range : std::span(ranges, count)) self.recorder.clear(commands, {image, layout}, range);
};

constexpr auto kExecute = [](Offscreen& self, VkCommandBuffer commands, uint32_t count,
                             const VkCommandBuffer* secondaries) {
  self.recorder.execute(commands, {secondaries, count});
};

constexpr auto kCopyBuffer = [](Offscreen& self, auto... arguments) { copy_buffer(self, arguments...); };
constexpr auto kCopyBuffer2 = [](Offscreen& self, VkCommandBuffer commands, const VkCopyBufferInfo2* info) {
  copy_buffer(self, commands, info->srcBuffer, info->dstBuffer, info->regionCount, info->pRegions);
};

constexpr auto kUpload = [](Offscreen& self, auto... arguments) { upload(self, arguments...); };
constexpr auto kUpload2 = [](Offscreen& self, VkCommandBuffer commands,
                             const VkCopyBufferToImageInfo2* info) {
  upload(self, commands, info->srcBuffer, info->dstImage, info->dstImageLayout, info->regionCount,
         info->pRegions);
};

constexpr auto kDownload = [](Offscreen& self, auto... arguments) { download(self, arguments...); };
constexpr auto kDownload2 = [](Offscreen& self, VkCommandBuffer commands,
                               const VkCopyImageToBufferInfo2* info) {
  download(self, commands, info->srcImage, info->srcImageLayout, info->dstBuffer, info->regionCount,
           info->pRegions);
};

template <Access Kind>
constexpr auto kCopyByAddress = [](Offscreen& self, VkCommandBuffer commands,
                                   const newer::CopyMemoryImageInfo* info) {
  for (const newer::MemoryImageCopy& region : std::span(info->pRegions, info->regionCount)) {
    self.recorder.copy_by_address(commands, {info->image, region.imageLayout}, region.imageSubresource, Kind);
  }
};

}  // namespace

PFN_vkVoidFunction find_command_hook(std::string_view name) {
  static const auto hooks = std::to_array<layer_kit::Hook>({
      {"vkCmdPipelineBarrier", barrier},
      {"vkCmdPipelineBarrier2", barrier_2},
      watch_before<&Functions::BeginCommandBuffer>("vkBeginCommandBuffer", kReset),
      watch_before<&Functions::ResetCommandBuffer>("vkResetCommandBuffer", kReset),
      watch_before<&Functions::CmdExecuteCommands>("vkCmdExecuteCommands", kExecute),
      watch_before<&Functions::CmdWaitEvents>("vkCmdWaitEvents", kWaitEvents),
      watch_before<&Functions::CmdWaitEvents2>("vkCmdWaitEvents2", kWaitEvents2),
      watch_before<&Functions::CmdBeginRenderPass>("vkCmdBeginRenderPass", kBeginPass),
      watch_before<&Functions::CmdBeginRenderPass2>("vkCmdBeginRenderPass2", kBeginPass),
      watch_before<&Functions::CmdBeginRendering>("vkCmdBeginRendering", kBeginPass),
      watch_before<&Functions::CmdDispatch>("vkCmdDispatch", kRunShaders),
      watch_before<&Functions::CmdDispatchBase>("vkCmdDispatchBase", kRunShaders),
      watch_before<&Functions::CmdDispatchIndirect>("vkCmdDispatchIndirect", kRunShaders),
      watch_before<&Functions::CmdTraceRaysKHR>("vkCmdTraceRays", kRunShaders),
      watch_before<&Functions::CmdTraceRaysIndirectKHR>("vkCmdTraceRaysIndirect", kRunShaders),
      watch_before<&Functions::CmdTraceRaysIndirect2KHR>("vkCmdTraceRaysIndirect2", kRunShaders),
      watch_before<&Functions::CmdTraceRaysNV>("vkCmdTraceRaysNV", kRunShaders),
      watch_after<&Functions::CmdClearColorImage>("vkCmdClearColorImage", kClear),
      watch_after<&Functions::CmdFillBuffer>("vkCmdFillBuffer", kWriteBuffer),
      watch_after<&Functions::CmdUpdateBuffer>("vkCmdUpdateBuffer", kWriteBuffer),
      watch_after<&Functions::CmdCopyBuffer>("vkCmdCopyBuffer", kCopyBuffer),
      watch_after<&Functions::CmdCopyBuffer2>("vkCmdCopyBuffer2", kCopyBuffer2),
      watch_after<&Functions::CmdCopyBufferToImage>("vkCmdCopyBufferToImage", kUpload),
      watch_after<&Functions::CmdCopyBufferToImage2>("vkCmdCopyBufferToImage2", kUpload2),
      watch_after<&Functions::CmdCopyImageToBuffer>("vkCmdCopyImageToBuffer", kDownload),
      watch_after<&Functions::CmdCopyImageToBuffer2>("vkCmdCopyImageToBuffer2", kDownload2),
      watch_after<&Functions::CmdCopyImageToMemory>("vkCmdCopyImageToMemory", kCopyByAddress<Access::read>),
      watch_after<&Functions::CmdCopyMemoryToImage>("vkCmdCopyMemoryToImage", kCopyByAddress<Access::write>),
      watch_after<&Functions::CmdCopyImage>("vkCmdCopyImage", kCopyImage),
      watch_after<&Functions::CmdCopyImage2>("vkCmdCopyImage2", kCopyImage2),
      watch_after<&Functions::CmdBlitImage>("vkCmdBlitImage", kCopyImage),
      watch_after<&Functions::CmdBlitImage2>("vkCmdBlitImage2", kCopyImage2),
      watch_after<&Functions::CmdResolveImage>("vkCmdResolveImage", kCopyImage),
      watch_after<&Functions::CmdResolveImage2>("vkCmdResolveImage2", kCopyImage2),
  });
  return layer_kit::find_hook(hooks, name);
}

}  // namespace cupost::offscreen
