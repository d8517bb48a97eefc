#include "layer/tracking/attachment_tracker.hpp"

#include <bit>

#include "layer/vulkan/layer_kit.hpp"

namespace cupost::tracking {
namespace {

/// Calls `test` for the attachments but the stencil, until it is true.
template <class Test>
bool any_attachment(const VkRenderingInfo& rendering, Test test) {
  return std::ranges::any_of(std::span(rendering.pColorAttachments, rendering.colorAttachmentCount), test) ||
         (rendering.pDepthAttachment != nullptr && test(*rendering.pDepthAttachment));
}

template <class Visit>
void for_each_attachment(const VkRenderingInfo& rendering, Visit visit) {
  any_attachment(rendering, [&](const VkRenderingAttachmentInfo& attachment) {
    if (attachment.imageView) visit(attachment);
    return false;
  });
}

uint32_t depth_resolve(const VkSubpassDescription& /*subpass*/) { return VK_ATTACHMENT_UNUSED; }

uint32_t depth_resolve(const VkSubpassDescription2& subpass) {
  const auto* resolve = layer_kit::find_next<VkSubpassDescriptionDepthStencilResolve>(
      subpass.pNext, VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE);
  const bool resolves = resolve && resolve->pDepthStencilResolveAttachment && resolve->depthResolveMode;
  return resolves ? resolve->pDepthStencilResolveAttachment->attachment : VK_ATTACHMENT_UNUSED;
}

template <class Attachment>
bool stores(const Attachment& attachment) {
  return attachment.storeOp != VK_ATTACHMENT_STORE_OP_NONE;
}

uint32_t view_mask(const VkRenderPassCreateInfo& info, size_t subpass) {
  const auto* multiview = layer_kit::find_next<VkRenderPassMultiviewCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
  return multiview && subpass < multiview->subpassCount ? multiview->pViewMasks[subpass] : 0;
}

uint32_t view_mask(const VkRenderPassCreateInfo2& info, size_t subpass) {
  return info.pSubpasses[subpass].viewMask;
}

/// Adds a write of the view's layers that the mask names, or without a mask of its first `count`.
void add_writes(std::vector<ImageUse>& uses, const ImagePointer& image, Layers view, VkImageLayout layout,
                uint32_t count, uint32_t mask) {
  if (mask == 0) uses.push_back({image, {view.first, std::min(view.count, count)}, Access::write, layout});
  for (; mask != 0; mask &= mask - 1) {
    const auto layer = static_cast<uint32_t>(std::countr_zero(mask));
    if (layer < view.count) uses.push_back({image, {view.first + layer, 1}, Access::write, layout});
  }
}

}  // namespace

void AttachmentTracker::add_view(VkImageView view, const VkImageViewCreateInfo& info, ImagePointer image,
                                 bool followed) {
  if (info.subresourceRange.baseMipLevel != 0) return;
  const Layers layers = layers_of(info.subresourceRange, image->facts);
  const std::lock_guard lock(mutex_);
  // A driver may give equal views one handle.
  if (views_.try_emplace(view, View{std::move(image), layers, followed}).second && followed)
    followed_.add(view);
}

void AttachmentTracker::remove_view(VkImageView view) {
  const std::lock_guard lock(mutex_);
  if (const auto node = views_.extract(view); node && node.mapped().followed) followed_.remove(view);
}

void AttachmentTracker::add_framebuffer(VkFramebuffer framebuffer, const VkFramebufferCreateInfo& info) {
  const std::lock_guard lock(mutex_);
  Framebuffer& added = framebuffers_[framebuffer];
  added.layers = info.layers;
  if (info.flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT) {
    added.imageless.emplace(info);
    return;
  }
  added.views.assign(info.pAttachments, info.pAttachments + info.attachmentCount);
  review(framebuffer, added);
}

void AttachmentTracker::remove_framebuffer(VkFramebuffer framebuffer) {
  const std::lock_guard lock(mutex_);
  if (const auto node = framebuffers_.extract(framebuffer); node && node.mapped().followed) {
    followed_.remove(framebuffer);
  }
}

template <class Info>
std::vector<AttachmentTracker::Slot> AttachmentTracker::slots_of(const Info& info) {
  std::vector<Slot> slots;
  for (const auto& attachment : std::span(info.pAttachments, info.attachmentCount)) {
    slots.push_back({attachment.initialLayout, attachment.finalLayout});
  }
  for (const auto& subpass : std::span(info.pSubpasses, info.subpassCount)) {
    const auto write = [&](uint32_t slot, uint32_t resolve) {
      for (const uint32_t written : {slot, resolve}) {
        if (written >= slots.size()) continue;
        slots[written].written = stores(info.pAttachments[written]);
        slots[written].view_mask |= view_mask(info, &subpass - info.pSubpasses);
      }
      if (slot < slots.size() && resolve < slots.size()) slots[slot].resolve = resolve;
    };
    for (uint32_t i = 0; i < subpass.colorAttachmentCount; ++i) {
      write(subpass.pColorAttachments[i].attachment,
            subpass.pResolveAttachments ? subpass.pResolveAttachments[i].attachment : VK_ATTACHMENT_UNUSED);
    }
    if (subpass.pDepthStencilAttachment)
      write(subpass.pDepthStencilAttachment->attachment, depth_resolve(subpass));
  }
  return slots;
}

void AttachmentTracker::add_pass(VkRenderPass pass, const VkRenderPassCreateInfo& info) {
  const std::lock_guard lock(mutex_);
  passes_[pass] = slots_of(info);
}

void AttachmentTracker::add_pass(VkRenderPass pass, const VkRenderPassCreateInfo2& info) {
  const std::lock_guard lock(mutex_);
  passes_[pass] = slots_of(info);
}

void AttachmentTracker::remove_pass(VkRenderPass pass) {
  const std::lock_guard lock(mutex_);
  passes_.erase(pass);
}

void AttachmentTracker::follow(const TrackedImage& image) {
  const std::lock_guard lock(mutex_);
  for (auto& [handle, view] : views_) {
    if (view.image.get() == &image && !std::exchange(view.followed, true)) followed_.add(handle);
  }
  for (auto& [handle, framebuffer] : framebuffers_) review(handle, framebuffer);
}

const AttachmentTracker::View* AttachmentTracker::followed_view(VkImageView view) const {
  const auto found = views_.find(view);
  return found != views_.end() && found->second.followed ? &found->second : nullptr;
}

void AttachmentTracker::review(VkFramebuffer handle, Framebuffer& framebuffer) {
  if (framebuffer.followed) return;
  framebuffer.followed =
      std::ranges::any_of(framebuffer.views, [this](VkImageView view) { return followed_view(view); });
  if (framebuffer.followed) followed_.add(handle);
}

VkFramebuffer AttachmentTracker::fitting_framebuffer(const VkRenderPassBeginInfo& begin) {
  const std::span<const VkImageView> given = given_views(begin);
  if (given.empty()) return begin.framebuffer;
  const auto real_description = [this](VkImageView handle) -> const ImagelessFramebuffer::Description* {
    const auto view = views_.find(handle);
    if (view == views_.end() || !view->second.image->widening.description) return nullptr;
    return &*view->second.image->widening.description;
  };
  const std::lock_guard lock(mutex_);
  if (std::ranges::none_of(given, real_description)) return begin.framebuffer;
  std::vector<const ImagelessFramebuffer::Description*> real(given.size());
  std::ranges::transform(given, real.begin(), real_description);
  return framebuffers_.at(begin.framebuffer).imageless.value().twin(vulkan_, real, begin.renderPass);
}

bool AttachmentTracker::may_matter(const VkRenderPassBeginInfo& begin) const {
  return followed_.may_hold(begin.framebuffer) ||
         std::ranges::any_of(given_views(begin),
                             [this](VkImageView view) { return followed_.may_hold(view); });
}

bool AttachmentTracker::may_matter(const VkRenderingInfo& rendering) const {
  return any_attachment(rendering, [this](const VkRenderingAttachmentInfo& attachment) {
    return followed_.may_hold(attachment.imageView) || followed_.may_hold(attachment.resolveImageView);
  });
}

std::span<const VkImageView> AttachmentTracker::views_of(const VkRenderPassBeginInfo& begin) const {
  const Framebuffer& framebuffer = framebuffers_.at(begin.framebuffer);
  return framebuffer.views.empty() ? given_views(begin) : framebuffer.views;
}

std::vector<ImageUse> AttachmentTracker::uses(const VkRenderPassBeginInfo& begin) const {
  const std::lock_guard lock(mutex_);
  const Framebuffer& framebuffer = framebuffers_.at(begin.framebuffer);
  const std::span<const VkImageView> views = views_of(begin);
  const std::vector<Slot>& slots = passes_.at(begin.renderPass);
  std::vector<ImageUse> uses;
  for (size_t i = 0; i < std::min(views.size(), slots.size()); ++i) {
    if (const View* view = followed_view(views[i])) {
      uses.push_back({.image = view->image,
                      .layers = view->layers,
                      .access = Access::read,
                      .layout = slots[i].final_layout,
                      .discards = slots[i].initial_layout == VK_IMAGE_LAYOUT_UNDEFINED});
      if (slots[i].written) {
        add_writes(uses, view->image, view->layers, slots[i].final_layout, framebuffer.layers,
                   slots[i].view_mask);
      }
    }
  }
  return uses;
}

std::vector<ImageUse> AttachmentTracker::uses(const VkRenderingInfo& rendering) const {
  std::vector<ImageUse> uses;
  const auto add = [&](VkImageView handle, VkImageLayout layout) {
    if (const View* view = followed_view(handle)) {
      add_writes(uses, view->image, view->layers, layout, rendering.layerCount, rendering.viewMask);
    }
  };
  const std::lock_guard lock(mutex_);
  for_each_attachment(rendering, [&](const VkRenderingAttachmentInfo& attachment) {
    if (stores(attachment)) add(attachment.imageView, attachment.imageLayout);
    if (attachment.resolveMode != VK_RESOLVE_MODE_NONE)
      add(attachment.resolveImageView, attachment.resolveImageLayout);
  });
  return uses;
}

void AttachmentTracker::add_resolve(Resolves& resolves, VkImageView from, VkImageView to) const {
  const View* const source = followed_view(from);
  const auto destination = views_.find(to);
  if (source && destination != views_.end())
    resolves.emplace_back(source->image, destination->second.image->handle);
}

AttachmentTracker::Resolves AttachmentTracker::resolves(const VkRenderPassBeginInfo& begin) const {
  const std::lock_guard lock(mutex_);
  const std::span<const VkImageView> views = views_of(begin);
  const std::vector<Slot>& slots = passes_.at(begin.renderPass);
  Resolves resolves;
  for (size_t i = 0; i < std::min(views.size(), slots.size()); ++i) {
    if (slots[i].resolve < views.size()) add_resolve(resolves, views[i], views[slots[i].resolve]);
  }
  return resolves;
}

AttachmentTracker::Resolves AttachmentTracker::resolves(const VkRenderingInfo& rendering) const {
  const std::lock_guard lock(mutex_);
  Resolves resolves;
  for_each_attachment(rendering, [&](const VkRenderingAttachmentInfo& attachment) {
    if (attachment.resolveMode != VK_RESOLVE_MODE_NONE)
      add_resolve(resolves, attachment.imageView, attachment.resolveImageView);
  });
  return resolves;
}

}  // namespace cupost::tracking
