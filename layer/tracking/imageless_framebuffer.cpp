#include "layer/tracking/imageless_framebuffer.hpp"

#include "layer/vulkan/layer_kit.hpp"

namespace cupost::tracking {

using layer_kit::find_next;

bool ImagelessFramebuffer::are_enabled(const VkDeviceCreateInfo& info) {
  const auto* all = find_next<VkPhysicalDeviceVulkan12Features>(
      info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  const auto* own = find_next<VkPhysicalDeviceImagelessFramebufferFeatures>(
      info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGELESS_FRAMEBUFFER_FEATURES);
  return (all && all->imagelessFramebuffer) || (own && own->imagelessFramebuffer);
}

ImagelessFramebuffer::ImagelessFramebuffer(const VkFramebufferCreateInfo& info) : info_(info) {
  if (info.attachmentCount == 0) return;
  const auto* images = find_next<VkFramebufferAttachmentsCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENTS_CREATE_INFO);
  for (const auto& image : std::span(images->pAttachmentImageInfos, images->attachmentImageInfoCount)) {
    attachments_.emplace_back(image).pNext = nullptr;
    descriptions_.push_back({image.flags, {image.pViewFormats, image.pViewFormats + image.viewFormatCount}});
  }
}

VkFramebuffer ImagelessFramebuffer::twin(const VulkanDevice& vulkan, std::span<const Description* const> real,
                                         VkRenderPass pass) {
  std::vector<Description> descriptions = descriptions_;
  for (size_t i = 0; i < real.size(); ++i) {
    if (real[i] == nullptr) continue;
    descriptions.at(i).flags = real[i]->flags;
    if (!real[i]->view_formats.empty()) descriptions[i].view_formats = real[i]->view_formats;
  }
  auto& twin = twins_[descriptions];
  if (twin) return twin.get();

  std::vector<VkFramebufferAttachmentImageInfo> attachments = attachments_;
  for (size_t i = 0; i < attachments.size(); ++i) {
    attachments[i].flags = descriptions[i].flags;
    attachments[i].viewFormatCount = count_of(descriptions[i].view_formats);
    attachments[i].pViewFormats = descriptions[i].view_formats.data();
  }
  const VkFramebufferAttachmentsCreateInfo images{VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENTS_CREATE_INFO,
                                                  nullptr, count_of(attachments), attachments.data()};
  VkFramebufferCreateInfo info = info_;
  info.pNext = &images;
  info.renderPass = pass;
  info.pAttachments = nullptr;
  twin = {vulkan, vulkan.CreateFramebuffer, info, "creating a framebuffer"};
  return twin.get();
}

std::span<const VkImageView> given_views(const VkRenderPassBeginInfo& begin) {
  const auto* given = layer_kit::find_next<VkRenderPassAttachmentBeginInfo>(
      begin.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
  return given ? std::span(given->pAttachments, given->attachmentCount) : std::span<const VkImageView>();
}

}  // namespace cupost::tracking
