#include "layer/tracking/command_tracker.hpp"

#include "common/log.hpp"
#include "layer/vulkan/formats.hpp"

namespace cupost::tracking {
namespace {

constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkImageAspectFlags kStencil = VK_IMAGE_ASPECT_STENCIL_BIT;

bool names_shader_write(VkPipelineStageFlags2 stages, VkAccessFlags2 access) {
  return (access & (VK_ACCESS_2_SHADER_WRITE_BIT | VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT)) ||
         ((access & VK_ACCESS_2_MEMORY_WRITE_BIT) && (stages & VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT));
}

bool is_outside(uint32_t family) {
  return family == VK_QUEUE_FAMILY_EXTERNAL || family == VK_QUEUE_FAMILY_FOREIGN_EXT;
}

ImageUse::Ownership ownership_after(const VkImageMemoryBarrier2& barrier, const ImageFacts& facts,
                                    uint32_t family) {
  const uint32_t giver = barrier.srcQueueFamilyIndex;
  const uint32_t taker = barrier.dstQueueFamilyIndex;
  if (giver == taker) return ImageUse::Ownership::kept;
  if (is_outside(taker)) return ImageUse::Ownership::released;
  if (is_outside(giver)) return ImageUse::Ownership::acquired;
  if (facts.concurrent || taker == VK_QUEUE_FAMILY_IGNORED) return ImageUse::Ownership::kept;
  return giver == family ? ImageUse::Ownership::released : ImageUse::Ownership::acquired;
}

ImageUse use_of(const ImagePointer& image, const VkImageMemoryBarrier2& barrier, uint32_t family) {
  ImageUse use{.image = image,
               .layers = layers_of(barrier.subresourceRange, image->facts),
               .ownership = ownership_after(barrier, image->facts, family)};
  // Equal layouts say nothing about the image's own.
  if (barrier.oldLayout != barrier.newLayout) {
    use.layout = barrier.newLayout;
    use.discards = barrier.oldLayout == VK_IMAGE_LAYOUT_UNDEFINED;
  }
  if (image->facts.usage & VK_IMAGE_USAGE_STORAGE_BIT) {
    use.follows_shader_write = barrier.oldLayout == kGeneral &&
                               use.ownership != ImageUse::Ownership::acquired &&
                               names_shader_write(barrier.srcStageMask, barrier.srcAccessMask);
    use.precedes_shader_write = barrier.newLayout == kGeneral &&
                                (names_shader_write(barrier.dstStageMask, barrier.dstAccessMask) ||
                                 (use.discards && (barrier.dstAccessMask & VK_ACCESS_2_MEMORY_WRITE_BIT)));
  }
  return use;
}

/// A texel has a byte at the least, unless it is compressed, and a row is all that is surely contiguous.
BufferUse buffer_side(VkBuffer buffer, const VkBufferImageCopy& region, Access access) {
  return {buffer, region.bufferOffset, region.imageExtent.width, access, true};
}

/// The read-back that still shows this layer as it is now, if the recording has one.
ReadBack* same_frame(Recording& recording, const TrackedImage& image, uint32_t layer) {
  const bool shaders_may_write = (image.facts.usage & VK_IMAGE_USAGE_STORAGE_BIT) != 0;
  for (auto command = recording.commands.rbegin(); command != recording.commands.rend(); ++command) {
    if (auto* read_back = std::get_if<ReadBack>(&*command)) {
      if (read_back->image.get() == &image && read_back->layer == layer) return read_back;
    } else if (const auto* use = std::get_if<ImageUse>(&*command); use && use->image.get() == &image) {
      if (use->access == Access::write || use->discards || use->ownership != ImageUse::Ownership::kept) break;
    } else if (shaders_may_write && std::holds_alternative<ShaderRun>(*command)) {
      break;
    }
  }
  return nullptr;
}

}  // namespace

CommandTracker::CommandTracker(const VulkanDevice& vulkan, ImageTracker& images,
                               AttachmentTracker& attachments, CommandBuffers& command_buffers,
                               Interest interest)
    : vulkan_(vulkan),
      images_(images),
      attachments_(attachments),
      command_buffers_(command_buffers),
      interest_(std::move(interest)) {}

void CommandTracker::add_buffer(VkBuffer buffer, const VkBufferCreateInfo& info) {
  constexpr VkBufferUsageFlags kCopies = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  // Usage of 0 means that the real one is in a chained structure.
  if (info.usage != 0 && !((info.usage & VK_BUFFER_USAGE_TRANSFER_DST_BIT) && (info.usage & ~kCopies))) {
    return;
  }
  const std::lock_guard lock(mutex_);
  open_buffers_.insert(buffer);
}

void CommandTracker::remove_buffer(VkBuffer buffer) {
  const std::lock_guard lock(mutex_);
  open_buffers_.erase(buffer);
}

void CommandTracker::add(Recording& recording, ImageUse use) {
  TrackedImage& image = *use.image;
  image.used = true;
  for (const auto& [neighbour, is_twin] : images_.neighbours(image.handle)) {
    ImageUse effect{neighbour, {0, neighbour->facts.layers}};
    if (is_twin) effect = {neighbour, use.layers, Access::none, use.layout};
    effect.discards = !is_twin || use.discards || use.access == Access::write;
    recording.commands.emplace_back(std::move(effect));
  }
  if (image.is_filtered_in_place() &&
      (use.access == Access::write || use.follows_shader_write || use.precedes_shader_write)) {
    for (uint32_t layer = use.layers.first; layer < use.layers.end(); ++layer) {
      interest_.expect_frame(use.image, layer,
                             recording.queue->computes() || image.is_filtered_at(When::present));
    }
  }
  recording.commands.emplace_back(std::move(use));
}

void CommandTracker::add_shader_run(VkCommandBuffer commands) {
  std::vector<RecordedCommand>& recorded = command_buffers_.at(commands).commands;
  if (recorded.empty() || !std::holds_alternative<ShaderRun>(recorded.back()))
    recorded.emplace_back(ShaderRun{});
}

bool CommandTracker::barrier(VkCommandBuffer commands, const VkImageMemoryBarrier2& barrier, bool may_edit) {
  const ImagePointer image = images_.followed(barrier.image);
  if (!image || barrier.subresourceRange.baseMipLevel != 0 || barrier.subresourceRange.aspectMask == kStencil)
    return true;
  Recording& recording = command_buffers_.at(commands);
  ImageUse use = use_of(image, barrier, recording.queue->family);
  if (use.ownership != ImageUse::Ownership::released) restore_releases(commands, recording, use);
  if (use.ownership != ImageUse::Ownership::released || !may_edit || use.discards ||
      !image->is_filtered_at(When::submit)) {
    add(recording, std::move(use));
    return true;
  }

  add(recording, {.image = image, .layers = use.layers, .follows_shader_write = use.follows_shader_write});
  recording.commands.emplace_back(
      Release{image,
              {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT, 0,
               barrier.oldLayout, barrier.newLayout, barrier.srcQueueFamilyIndex, barrier.dstQueueFamilyIndex,
               barrier.image, barrier.subresourceRange}});
  return false;
}

/// The application takes the image back within the same command buffer, so the release cannot wait.
void CommandTracker::restore_releases(VkCommandBuffer commands, Recording& recording, const ImageUse& use) {
  const TrackedImage& image = *use.image;
  if (!image.is_filtered_at(When::submit)) return;
  for (RecordedCommand& command : recording.commands) {
    const auto* release = std::get_if<Release>(&command);
    if (release == nullptr || release->image.get() != &image) continue;
    const Layers held = layers_of(release->barrier.subresourceRange, image.facts);
    if (held.end() <= use.layers.first || use.layers.end() <= held.first) continue;
    record_full_barrier(vulkan_, commands, &release->barrier);
    command = ImageUse{.image = release->image,
                       .layers = held,
                       .layout = release->barrier.newLayout,
                       .ownership = ImageUse::Ownership::released};
  }
}

void CommandTracker::execute(VkCommandBuffer commands, std::span<const VkCommandBuffer> secondaries) {
  Recording& primary = command_buffers_.at(commands);
  for (VkCommandBuffer handle : secondaries) {
    const Recording& secondary = command_buffers_.at(handle);
    for (const RecordedCommand& command : secondary.commands) {
      const auto* use = std::get_if<ImageUse>(&command);
      if (use && use->ownership == ImageUse::Ownership::acquired) restore_releases(commands, primary, *use);
      primary.commands.push_back(command);
    }
    if (secondary.suspends) primary.suspends = secondary.suspends;
  }
}

template <class Pass>
void CommandTracker::add_pass(VkCommandBuffer commands, const Pass& pass) {
  if (!attachments_.may_matter(pass)) return;
  if (images_.follows_multisampled()) {
    for (const auto& [source, destination] : attachments_.resolves(pass)) {
      if (source->awaits_resolve) interest_.resolve(*source, destination);
    }
  }
  std::vector<ImageUse> uses = attachments_.uses(pass);
  // So they count as drawn before the picture.
  std::stable_partition(uses.begin(), uses.end(),
                        [](const ImageUse& use) { return use.image->is_companion.load(); });
  for (ImageUse& use : uses) add(command_buffers_.at(commands), std::move(use));
}

void CommandTracker::begin_pass(VkCommandBuffer commands, const VkRenderPassBeginInfo& begin) {
  run_shaders(commands);
  add_pass(commands, begin);
}

void CommandTracker::begin_pass(VkCommandBuffer commands, const VkRenderingInfo& rendering) {
  run_shaders(commands);
  if (rendering.flags & (VK_RENDERING_SUSPENDING_BIT | VK_RENDERING_RESUMING_BIT)) {
    command_buffers_.at(commands).suspends = (rendering.flags & VK_RENDERING_SUSPENDING_BIT) != 0;
  }
  add_pass(commands, rendering);
}

void CommandTracker::add_transfer(VkCommandBuffer commands, TransferImage side,
                                  const VkImageSubresourceLayers& subresource, Access access,
                                  bool is_delivered) {
  const ImagePointer image = images_.followed(side.image);
  if (!image || subresource.mipLevel != 0 || subresource.aspectMask == kStencil) return;
  add(command_buffers_.at(commands), {.image = image,
                                      .layers = layers_of(subresource, image->facts),
                                      .access = access,
                                      .layout = side.layout,
                                      .is_delivered = is_delivered,
                                      .is_copied_out = access == Access::read});
}

void CommandTracker::clear(VkCommandBuffer commands, TransferImage image,
                           const VkImageSubresourceRange& range) {
  add_transfer(commands, image,
               {range.aspectMask, range.baseMipLevel, range.baseArrayLayer, range.layerCount}, Access::write);
}

void CommandTracker::use_buffer(VkCommandBuffer commands, const BufferUse& use) {
  if (interest_.read_backs || interest_.all_read_backs)
    command_buffers_.at(commands).commands.emplace_back(use);
}

void CommandTracker::upload(VkCommandBuffer commands, VkBuffer from, TransferImage to,
                            const VkBufferImageCopy& region) {
  use_buffer(commands, buffer_side(from, region, Access::read));
  add_transfer(commands, to, region.imageSubresource, Access::write);
}

void CommandTracker::download(VkCommandBuffer commands, TransferImage from, VkBuffer to,
                              const VkBufferImageCopy& region) {
  add_transfer(commands, from, region.imageSubresource, Access::read);
  const ImagePointer image = images_.followed(from.image);
  if (!image || !can_follow_read_back(*image, region.imageSubresource)) {
    return use_buffer(commands, buffer_side(to, region, Access::write));
  }
  std::unique_lock lock(mutex_);
  const bool is_open = open_buffers_.contains(to);
  lock.unlock();

  // An unknown format comes this far only to be counted.
  const VkDeviceSize pixel =
      bytes_per_pixel(pixel_format_of(image->facts.format).value_or(PixelFormat::rgba8));
  const auto [width, height, depth] = region.imageExtent;
  ToBuffer rows{to,     region.bufferOffset, std::max(region.bufferRowLength, width) * pixel, width * pixel,
                height, region.imageOffset};
  const Layers layers = layers_of(region.imageSubresource, image->facts);
  for (uint32_t layer = layers.first; layer < layers.end(); ++layer) {
    add_delivery(commands, image, from.layout, layer, {rows, is_open});
    rows.offset += rows.pitch * std::max(region.bufferImageHeight, height);
  }
}

void CommandTracker::copy_by_address(VkCommandBuffer commands, TransferImage side,
                                     const VkImageSubresourceLayers& subresource, Access access) {
  add_transfer(commands, side, subresource, access);
  const ImagePointer image = images_.followed(side.image);
  if (image && access == Access::read) {
    image->note_unfiltered_read_back("vkCmdCopyImageToMemoryKHR names no buffer, and gets unfiltered pixels");
  }
}

void CommandTracker::copy(VkCommandBuffer commands, TransferImage from, TransferImage to,
                          const VkImageBlit& region, std::optional<VkFilter> filter) {
  const ImagePointer source = images_.followed(from.image);
  if (source && source->awaits_resolve) interest_.resolve(*source, to.image);
  const ImagePointer destination = images_.followed(to.image);
  bool delivers = source && destination && destination->host_visible &&
                  can_follow_read_back(*source, region.srcSubresource);
  if (delivers && (region.dstSubresource.mipLevel != 0 || destination->facts.type != VK_IMAGE_TYPE_2D)) {
    source->note_unfiltered_read_back("it goes to a mipmap or a 3D image, which gets unfiltered pixels");
    delivers = false;
  }
  if (delivers && (has_depth(source->facts.format) || source->facts.is_multisampled())) {
    source->note_unfiltered_read_back(
        "a z-buffer or a multisampled image that goes to an image arrives as it is");
    delivers = false;
  }
  add_transfer(commands, from, region.srcSubresource, Access::read);
  add_transfer(commands, to, region.dstSubresource, Access::write, delivers);
  if (!delivers) return;

  const bool is_open = (destination->facts.usage & ~kCopyUsage) != 0;
  const Layers layers = layers_of(region.srcSubresource, source->facts);
  VkImageBlit one = region;
  one.dstSubresource.layerCount = 1;
  for (uint32_t layer = layers.first; layer < layers.end(); ++layer, ++one.dstSubresource.baseArrayLayer) {
    add_delivery(commands, source, from.layout, layer, {ToImage{destination, one, filter}, is_open});
  }
}

bool CommandTracker::can_follow_read_back(TrackedImage& image,
                                          const VkImageSubresourceLayers& subresource) const {
  if ((!image.is_filtered_at(When::readback) && !interest_.all_read_backs) ||
      subresource.aspectMask == kStencil)
    return false;
  if (subresource.mipLevel != 0) {
    image.note_unfiltered_read_back("it takes a smaller mipmap level, and only the first is filtered");
  }
  return subresource.mipLevel == 0;
}

void CommandTracker::add_delivery(VkCommandBuffer commands, const ImagePointer& image, VkImageLayout layout,
                                  uint32_t layer, Delivery delivery) {
  if (delivery.open_to_shaders) has_open_destinations_ = true;
  Recording& recording = command_buffers_.at(commands);
  // A command of its own even so, since what came between the two copies does not concern the second.
  ReadBack read_back{image, layer, nullptr, std::move(delivery)};
  if (const ReadBack* earlier = same_frame(recording, *image, layer)) {
    read_back.snapshot = earlier->snapshot;
    read_back.is_repeat = true;
  } else if (image->is_filtered_at(When::readback)) {
    take_snapshot(commands, read_back, layout);
  }
  recording.commands.emplace_back(std::move(read_back));
}

/// The application may draw over the frame before the command buffer ends, so it is saved at once.
void CommandTracker::take_snapshot(VkCommandBuffer commands, ReadBack& read_back,
                                   VkImageLayout layout) const {
  TrackedImage& image = *read_back.image;
  try {
    read_back.snapshot = image.snapshot(vulkan_);
  } catch (const Error& error) {
    return log::error("a read-back of {} stays unfiltered: {}", image.facts.shape(), error.what());
  }
  interest_.expect_frame(read_back.image, read_back.layer, command_buffers_.at(commands).queue->computes());
  // The application's barriers may name only the stage of its own command, which can be a blit.
  const VkBufferImageCopy region = whole_layer(image.format(), read_back.layer, 0);
  record_full_barrier(vulkan_, commands);
  vulkan_.CmdCopyImageToBuffer(commands, image.handle, layout, read_back.snapshot->get(), 1, &region);
  record_full_barrier(vulkan_, commands);
}

}  // namespace cupost::tracking
