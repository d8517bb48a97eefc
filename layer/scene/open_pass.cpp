#include "layer/scene/open_pass.hpp"

#include "layer/tracking/imageless_framebuffer.hpp"

namespace cupost::scene {
namespace {

void keep(VkAttachmentStoreOp& store) {
  if (store == VK_ATTACHMENT_STORE_OP_DONT_CARE) store = VK_ATTACHMENT_STORE_OP_STORE;
}

/// Multiview loses the command buffer's state at each beginning, and further structures may hold layouts.
template <class Info>
bool can_be_resumed(const Info& info) {
  if (info.subpassCount != 1 || info.pNext != nullptr) return false;
  if constexpr (std::is_same_v<Info, VkRenderPassCreateInfo2>) {
    return info.pSubpasses[0].viewMask == 0 &&
           std::ranges::none_of(std::span(info.pAttachments, info.attachmentCount),
                                &VkAttachmentDescription2::pNext);
  }
  return true;
}

}  // namespace

template <class Info>
VkResult create_storing_pass(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*,
                                                VkRenderPass*),
                             VkDevice device, const Info& info, const VkAllocationCallbacks* allocator,
                             VkRenderPass* pass, VkRenderPass& resumption) {
  std::vector attachments(info.pAttachments, info.pAttachments + info.attachmentCount);
  for (auto& attachment : attachments) {
    keep(attachment.storeOp);
    keep(attachment.stencilStoreOp);
  }
  Info changed = info;
  changed.pAttachments = attachments.data();
  const VkResult result = create(device, &changed, allocator, pass);
  if (result != VK_SUCCESS || !can_be_resumed(info)) return result;
  for (auto& attachment : attachments) {
    attachment.loadOp = attachment.stencilLoadOp = VK_ATTACHMENT_LOAD_OP_LOAD;
    attachment.initialLayout = attachment.finalLayout;
  }
  if (create(device, &changed, nullptr, &resumption) != VK_SUCCESS) resumption = VK_NULL_HANDLE;
  return result;
}

template VkResult create_storing_pass(PFN_vkCreateRenderPass, VkDevice, const VkRenderPassCreateInfo&,
                                      const VkAllocationCallbacks*, VkRenderPass*, VkRenderPass&);
template VkResult create_storing_pass(PFN_vkCreateRenderPass2, VkDevice, const VkRenderPassCreateInfo2&,
                                      const VkAllocationCallbacks*, VkRenderPass*, VkRenderPass&);

void OpenPass::open(const VkRenderPassBeginInfo& begin, VkSubpassContents contents, VkRenderPass resumption) {
  const std::span<const VkImageView> given = tracking::given_views(begin);
  views_.assign(given.begin(), given.end());
  is_dynamic_ = false;
  begin_ = {begin.sType, nullptr, resumption, begin.framebuffer, begin.renderArea};
  contents_ = contents;
  obstacle_ = nullptr;
  const auto* const next = static_cast<const VkBaseInStructure*>(begin.pNext);
  if (!resumption ||
      (next && (next->pNext || next->sType != VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO)))
    forbid_interruption();
}

void OpenPass::begin(const VkRenderingInfo& rendering) {
  attachments_.reserve(rendering.colorAttachmentCount + 2);
  attachments_.assign(rendering.pColorAttachments,
                      rendering.pColorAttachments + rendering.colorAttachmentCount);
  is_dynamic_ = true;
  rendering_ = rendering;
  rendering_.pColorAttachments = attachments_.data();
  if (rendering.pDepthAttachment)
    rendering_.pDepthAttachment = &attachments_.emplace_back(*rendering.pDepthAttachment);
  if (rendering.pStencilAttachment)
    rendering_.pStencilAttachment = &attachments_.emplace_back(*rendering.pStencilAttachment);
  for (VkRenderingAttachmentInfo& attachment : attachments_) keep(attachment.storeOp);
  obstacle_ = nullptr;
  if (rendering.pNext || rendering.viewMask != 0 ||
      (rendering.flags & (VK_RENDERING_SUSPENDING_BIT | VK_RENDERING_RESUMING_BIT)) ||
      std::ranges::any_of(attachments_, &VkRenderingAttachmentInfo::pNext)) {
    forbid_interruption();
  }
  below_.CmdBeginRendering(commands_, &rendering_);
}

void OpenPass::interrupt() { (is_dynamic_ ? below_.CmdEndRendering : below_.CmdEndRenderPass)(commands_); }

void OpenPass::resume() {
  if (is_dynamic_) {
    for (VkRenderingAttachmentInfo& attachment : attachments_) attachment.loadOp = VK_ATTACHMENT_LOAD_OP_LOAD;
    return below_.CmdBeginRendering(commands_, &rendering_);
  }
  const VkRenderPassAttachmentBeginInfo given{VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO, nullptr,
                                              count_of(views_), views_.data()};
  VkRenderPassBeginInfo begin = begin_;
  if (!views_.empty()) begin.pNext = &given;
  below_.CmdBeginRenderPass(commands_, &begin, contents_);
}

}  // namespace cupost::scene
