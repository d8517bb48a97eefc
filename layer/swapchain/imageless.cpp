#include "layer/swapchain/imageless.hpp"

#include "layer/hooks.hpp"
#include "layer/swapchain/swapchains.hpp"

namespace cupost {

using layer_kit::find_next;

bool ImagelessFramebuffers::are_enabled(const VkDeviceCreateInfo& info) {
  const auto* all = find_next<VkPhysicalDeviceVulkan12Features>(
      info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  const auto* own = find_next<VkPhysicalDeviceImagelessFramebufferFeatures>(
      info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGELESS_FRAMEBUFFER_FEATURES);
  return (all && all->imagelessFramebuffer) || (own && own->imagelessFramebuffer);
}

void ImagelessFramebuffers::add_view(VkImageView view, Description description) {
  const std::lock_guard lock(mutex_);
  views_[view] = std::move(description);
}

void ImagelessFramebuffers::remove_view(VkImageView view) {
  const std::lock_guard lock(mutex_);
  views_.erase(view);
}

void ImagelessFramebuffers::add_framebuffer(VkFramebuffer framebuffer, const VkFramebufferCreateInfo& info) {
  if (!(info.flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT) || info.attachmentCount == 0) return;
  const auto* images = find_next<VkFramebufferAttachmentsCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENTS_CREATE_INFO);
  Framebuffer added{info};
  for (const auto& image : std::span(images->pAttachmentImageInfos, images->attachmentImageInfoCount)) {
    added.attachments.emplace_back(image).pNext = nullptr;
    added.descriptions.push_back(
        {image.flags, {image.pViewFormats, image.pViewFormats + image.viewFormatCount}});
  }
  const std::lock_guard lock(mutex_);
  framebuffers_[framebuffer] = std::move(added);
}

void ImagelessFramebuffers::remove_framebuffer(VkFramebuffer framebuffer) {
  std::unique_lock lock(mutex_);
  const auto node = framebuffers_.extract(framebuffer);
  lock.unlock();
  if (!node) return;
  for (const auto& [descriptions, twin] : node.mapped().twins) {
    device_.onward.DestroyFramebuffer(device_.vulkan.handle, twin, nullptr);
  }
}

void ImagelessFramebuffers::add_command_buffers(VkCommandBufferLevel level,
                                                std::span<const VkCommandBuffer> buffers) {
  const std::lock_guard lock(mutex_);
  for (VkCommandBuffer buffer : buffers) {
    secondaries_.erase(buffer);  // the handle may be that of a freed one
    if (level == VK_COMMAND_BUFFER_LEVEL_SECONDARY) secondaries_.insert(buffer);
  }
}

bool ImagelessFramebuffers::is_secondary(VkCommandBuffer buffer) {
  const std::lock_guard lock(mutex_);
  return secondaries_.contains(buffer);
}

VkFramebuffer ImagelessFramebuffers::fitting(const VkRenderPassBeginInfo& begin) {
  const auto* given = find_next<VkRenderPassAttachmentBeginInfo>(
      begin.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
  if (given == nullptr) return begin.framebuffer;
  const std::span views(given->pAttachments, given->attachmentCount);
  const std::lock_guard lock(mutex_);
  if (std::ranges::none_of(views, [this](VkImageView view) { return views_.contains(view); })) {
    return begin.framebuffer;
  }

  Framebuffer& original = framebuffers_.at(begin.framebuffer);
  std::vector<Description> descriptions = original.descriptions;
  for (size_t i = 0; i < views.size(); ++i) {
    const auto stand_in = views_.find(views[i]);
    if (stand_in == views_.end()) continue;
    descriptions.at(i).flags = stand_in->second.flags;
    if (!stand_in->second.view_formats.empty()) descriptions[i].view_formats = stand_in->second.view_formats;
  }
  VkFramebuffer& twin = original.twins[descriptions];
  if (!twin) twin = make_twin(original, descriptions, begin.renderPass);
  return twin;
}

/// The original's render pass may be gone by now, but the one that is beginning is compatible with it.
VkFramebuffer ImagelessFramebuffers::make_twin(const Framebuffer& original,
                                               const std::vector<Description>& descriptions,
                                               VkRenderPass pass) const {
  std::vector<VkFramebufferAttachmentImageInfo> attachments = original.attachments;
  for (size_t i = 0; i < attachments.size(); ++i) {
    attachments[i].flags = descriptions[i].flags;
    attachments[i].viewFormatCount = count_of(descriptions[i].view_formats);
    attachments[i].pViewFormats = descriptions[i].view_formats.data();
  }
  const VkFramebufferAttachmentsCreateInfo images{VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENTS_CREATE_INFO,
                                                  nullptr, count_of(attachments), attachments.data()};
  VkFramebufferCreateInfo info = original.info;
  info.pNext = &images;
  info.renderPass = pass;
  info.pAttachments = nullptr;
  VkFramebuffer twin = VK_NULL_HANDLE;
  check(device_.onward.CreateFramebuffer(device_.vulkan.handle, &info, nullptr, &twin),
        "creating a framebuffer");
  return twin;
}

namespace {

using Allocator = const VkAllocationCallbacks*;

ImagelessFramebuffers& imageless(const Device& device) { return *device.swapchains->imageless; }

VkResult create_framebuffer(VkDevice handle, const VkFramebufferCreateInfo* info, Allocator allocator,
                            VkFramebuffer* made) {
  const Device& device = Devices::at(handle);
  const VkResult result = device.onward.CreateFramebuffer(handle, info, allocator, made);
  if (result == VK_SUCCESS) watching([&] { imageless(device).add_framebuffer(*made, *info); });
  return result;
}

void destroy_framebuffer(VkDevice handle, VkFramebuffer framebuffer, Allocator allocator) {
  const Device& device = Devices::at(handle);
  imageless(device).remove_framebuffer(framebuffer);
  device.onward.DestroyFramebuffer(handle, framebuffer, allocator);
}

void destroy_view(VkDevice handle, VkImageView view, Allocator allocator) {
  const Device& device = Devices::at(handle);
  imageless(device).remove_view(view);
  device.onward.DestroyImageView(handle, view, allocator);
}

VkResult allocate_commands(VkDevice handle, const VkCommandBufferAllocateInfo* info, VkCommandBuffer* made) {
  const Device& device = Devices::at(handle);
  const VkResult result = device.onward.AllocateCommandBuffers(handle, info, made);
  if (result != VK_SUCCESS) return result;
  watching([&] { imageless(device).add_command_buffers(info->level, {made, info->commandBufferCount}); });
  return result;
}

/// A secondary command buffer need not name its framebuffer, and may not name another than the pass has.
VkResult begin_commands(VkCommandBuffer commands, const VkCommandBufferBeginInfo* info) {
  const Device& device = Devices::at(commands);
  if (!(info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT) ||
      !imageless(device).is_secondary(commands)) {
    return device.onward.BeginCommandBuffer(commands, info);
  }
  VkCommandBufferInheritanceInfo inheritance = *info->pInheritanceInfo;
  inheritance.framebuffer = VK_NULL_HANDLE;
  VkCommandBufferBeginInfo changed = *info;
  changed.pInheritanceInfo = &inheritance;
  return device.onward.BeginCommandBuffer(commands, &changed);
}

template <auto Function, class Contents>
void begin_pass(VkCommandBuffer commands, const VkRenderPassBeginInfo* begin, Contents contents) {
  const Device& device = Devices::at(commands);
  VkRenderPassBeginInfo changed = *begin;
  watching([&] { changed.framebuffer = imageless(device).fitting(*begin); });
  (device.onward.*Function)(commands, &changed, contents);
}

}  // namespace

PFN_vkVoidFunction find_imageless_hook(std::string_view name) {
  const PFN_vkCmdBeginRenderPass begin = begin_pass<&DeviceFunctions::CmdBeginRenderPass>;
  const PFN_vkCmdBeginRenderPass2 begin_2 = begin_pass<&DeviceFunctions::CmdBeginRenderPass2>;
  const PFN_vkCmdBeginRenderPass2 begin_2_khr = begin_pass<&DeviceFunctions::CmdBeginRenderPass2KHR>;
  static const auto hooks = std::to_array<layer_kit::Hook>({
      {"vkAllocateCommandBuffers", allocate_commands},
      {"vkBeginCommandBuffer", begin_commands},
      {"vkCmdBeginRenderPass", begin},
      {"vkCmdBeginRenderPass2", begin_2},
      {"vkCmdBeginRenderPass2KHR", begin_2_khr},
      {"vkCreateFramebuffer", create_framebuffer},
      {"vkDestroyFramebuffer", destroy_framebuffer},
      {"vkDestroyImageView", destroy_view},
  });
  return layer_kit::find_hook(hooks, name);
}

}  // namespace cupost
