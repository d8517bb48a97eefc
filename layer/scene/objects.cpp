#include "layer/scene/objects.hpp"

#include "layer/tracking/imageless_framebuffer.hpp"
#include "layer/vulkan/formats.hpp"
#include "layer/vulkan/layer_kit.hpp"

namespace cupost::scene {
namespace {

/// A structure that the layer does not know may tie the usage to something else, such as another process's
/// image.
bool is_plain(const VkImageCreateInfo& info) {
  for (const auto* link = static_cast<const VkBaseInStructure*>(info.pNext); link; link = link->pNext) {
    if (link->sType != VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO) return false;
  }
  return true;
}

}  // namespace

bool Objects::may_be_canvas(const tracking::ImageFacts& facts) const {
  const std::optional<PixelFormat> pixels = pixel_format_of(facts.format);
  const bool is_depth =
      has_depth(facts.format) && (facts.usage & VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);
  const bool is_color =
      wanted_.hud && pixels && has_codec(*pixels) && (facts.usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
  constexpr VkImageCreateFlags kOdd =
      VK_IMAGE_CREATE_PROTECTED_BIT | VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SUBSAMPLED_BIT_EXT;
  return (is_depth || is_color) && facts.type == VK_IMAGE_TYPE_2D && facts.layers == 1 &&
         !(facts.flags & kOdd) && std::max(facts.width, facts.height) <= kLargestSide;
}

VkImageUsageFlags Objects::usage_for(const VkImageCreateInfo& info) const {
  constexpr VkImageUsageFlags kTransient = VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT;
  const tracking::ImageFacts facts(info);
  if (!may_be_canvas(facts) || !is_plain(info) || info.tiling != VK_IMAGE_TILING_OPTIMAL ||
      (has_depth(info.format) && !wanted_.depth) ||
      ((info.usage & kTransient) && wanted_.has_imageless_framebuffers)) {
    return info.usage;
  }
  const VkImageUsageFlags copied = (info.usage & ~kTransient) | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
  for (const VkImageUsageFlags usage : {copied | VK_IMAGE_USAGE_SAMPLED_BIT, copied}) {
    VkImageFormatProperties allowed{};
    if (vulkan_.instance.GetPhysicalDeviceImageFormatProperties(vulkan_.physical, info.format, info.imageType,
                                                                info.tiling, usage, info.flags,
                                                                &allowed) == VK_SUCCESS &&
        (allowed.sampleCounts & info.samples)) {
      return usage;
    }
  }
  return info.usage;
}

void Objects::add(const tracking::ImagePointer& image, bool is_stand_in) {
  if (!is_stand_in && !may_be_canvas(image->facts)) return;
  const auto canvas = std::make_shared<Canvas>(image, is_stand_in);
  const std::lock_guard lock(mutex_);
  canvases_[image->handle] = canvas;
  if (is_stand_in) stand_ins_.push_back(canvas);
  if (has_depth(image->facts.format)) depths_.push_back(canvas);
  count_depth_images();
}

void Objects::count_depth_images() {
  const std::optional<ImageMatch>& match = wanted_.depth_match;
  if (!match || !match->index) return;
  uint32_t index = 0;
  for (const CanvasPointer& canvas : depths_)
    canvas->has_index = fits(*match, canvas->image->facts) && index++ == match->index;
}

CanvasPointer Objects::find(VkImage image) const {
  const std::shared_lock lock(mutex_);
  const auto found = canvases_.find(image);
  return found != canvases_.end() ? found->second : nullptr;
}

CanvasPointer Objects::remove(VkImage image) {
  const std::lock_guard lock(mutex_);
  const auto node = canvases_.extract(image);
  if (!node) return nullptr;
  std::erase(stand_ins_, node.mapped());
  std::erase(depths_, node.mapped());
  count_depth_images();
  return node.mapped();
}

void Objects::add(VkImageView view, const VkImageViewCreateInfo& info) {
  const CanvasPointer canvas = info.subresourceRange.baseMipLevel == 0 ? find(info.image) : nullptr;
  if (!canvas) return;
  const std::lock_guard lock(mutex_);
  if (views_.insert_or_assign(view, canvas).second) followed_.add(view);
}

void Objects::remove(VkImageView view) {
  const std::lock_guard lock(mutex_);
  if (views_.erase(view) != 0) followed_.remove(view);
}

CanvasPointer Objects::canvas_in(VkImageView view) const {
  const auto found = views_.find(view);
  return found != views_.end() ? found->second : nullptr;
}

void Objects::add(VkFramebuffer framebuffer, const VkFramebufferCreateInfo& info) {
  if (info.flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT) return;
  const std::lock_guard lock(mutex_);
  std::vector<CanvasPointer> canvases;
  for (VkImageView view : std::span(info.pAttachments, info.attachmentCount))
    canvases.push_back(canvas_in(view));
  if (std::ranges::count(canvases, nullptr) == std::ssize(canvases)) return;
  if (framebuffers_.insert_or_assign(framebuffer, std::move(canvases)).second) followed_.add(framebuffer);
}

void Objects::remove(VkFramebuffer framebuffer) {
  const std::lock_guard lock(mutex_);
  if (framebuffers_.erase(framebuffer) != 0) followed_.remove(framebuffer);
}

/// Of several subpasses, the first with depth and the last with colour count.
template <class Info>
void Objects::add(VkRenderPass pass, const Info& info, VkRenderPass resumption) {
  Pass added{.resumption = resumption};
  const auto slot = [&](uint32_t place, uint32_t kept) {
    return Pass::Slot{kept,
                      {nullptr, info.pAttachments[kept].finalLayout,
                       info.pAttachments[place].loadOp == VK_ATTACHMENT_LOAD_OP_LOAD, true}};
  };
  const auto is_used = [](const auto& reference) { return reference.attachment != VK_ATTACHMENT_UNUSED; };
  for (const auto& subpass : std::span(info.pSubpasses, info.subpassCount)) {
    const std::span colors(subpass.pColorAttachments, subpass.colorAttachmentCount);
    const auto* const depth = subpass.pDepthStencilAttachment;
    added.subpasses.push_back({std::ranges::any_of(colors, is_used), depth && is_used(*depth)});
    if (added.subpasses.back().depth && !added.depth.attachment.exists)
      added.depth = slot(depth->attachment, depth->attachment);
    if (colors.empty() || !is_used(colors[0])) continue;
    const bool resolves = subpass.pResolveAttachments && is_used(subpass.pResolveAttachments[0]);
    added.color = slot(colors[0].attachment,
                       resolves ? subpass.pResolveAttachments[0].attachment : colors[0].attachment);
  }
  const std::lock_guard lock(mutex_);
  passes_[pass] = std::move(added);
}

template void Objects::add(VkRenderPass, const VkRenderPassCreateInfo&, VkRenderPass);
template void Objects::add(VkRenderPass, const VkRenderPassCreateInfo2&, VkRenderPass);

VkRenderPass Objects::remove(VkRenderPass pass) {
  const std::lock_guard lock(mutex_);
  const auto node = passes_.extract(pass);
  return node ? node.mapped().resumption : VK_NULL_HANDLE;
}

Attached Objects::attached_in(VkRenderPass pass, uint32_t subpass) const {
  const std::shared_lock lock(mutex_);
  const auto found = passes_.find(pass);
  return found != passes_.end() && subpass < found->second.subpasses.size() ? found->second.subpasses[subpass]
                                                                            : Attached();
}

std::optional<Attachments> Objects::attachments_of(const VkRenderPassBeginInfo& begin,
                                                   VkRenderPass& resumption) const {
  const std::span<const VkImageView> given = tracking::given_views(begin);
  if (given.empty() && !followed_.may_hold(begin.framebuffer)) return std::nullopt;
  const std::shared_lock lock(mutex_);
  const auto pass = passes_.find(begin.renderPass);
  const auto framebuffer = framebuffers_.find(begin.framebuffer);
  if (pass == passes_.end() || (given.empty() && framebuffer == framebuffers_.end())) return std::nullopt;
  const auto filled = [&](const Pass::Slot& slot) {
    Attachment attachment = slot.attachment;
    if (attachment.exists)
      attachment.canvas = given.empty() ? framebuffer->second.at(slot.place) : canvas_in(given[slot.place]);
    return attachment;
  };
  resumption = pass->second.resumption;
  Attachments found{filled(pass->second.color), filled(pass->second.depth)};
  return found.color.canvas || found.depth.canvas ? std::optional(std::move(found)) : std::nullopt;
}

std::optional<Attachments> Objects::attachments_of(const VkRenderingInfo& rendering) const {
  const bool is_resumed = (rendering.flags & VK_RENDERING_RESUMING_BIT) != 0;
  const auto filled = [&](const VkRenderingAttachmentInfo* given, bool follows_resolve) {
    if (given == nullptr || !given->imageView) return Attachment();
    const bool resolves = follows_resolve && given->resolveMode != VK_RESOLVE_MODE_NONE;
    VkImageView view = resolves ? given->resolveImageView : given->imageView;
    Attachment attachment{nullptr, resolves ? given->resolveImageLayout : given->imageLayout,
                          is_resumed || given->loadOp == VK_ATTACHMENT_LOAD_OP_LOAD, true};
    if (!followed_.may_hold(view)) return attachment;
    const std::shared_lock lock(mutex_);
    attachment.canvas = canvas_in(view);
    return attachment;
  };
  Attachments found{filled(rendering.colorAttachmentCount != 0 ? rendering.pColorAttachments : nullptr, true),
                    filled(rendering.pDepthAttachment, false)};
  return found.color.canvas || found.depth.canvas ? std::optional(std::move(found)) : std::nullopt;
}

bool Objects::suits(const Canvas& canvas, Extent window) const {
  const tracking::TrackedImage& image = *canvas.image;
  if (const std::optional<ImageMatch>& match = wanted_.depth_match; match && has_depth(image.facts.format))
    return canvas.has_index && fits(*match, image.facts) &&
           (!match->name || tracking::fits_name(*match, image.name()));
  // Engines round their sizes, and pad them to whole tiles.
  const double ratio =
      double(image.facts.width) * window.height / (double(image.facts.height) * window.width);
  const double slack = 0.03 + 2.0 / std::min(image.facts.width, image.facts.height);
  return std::abs(ratio - 1) <= slack && 5 * image.facts.width > window.width;
}

bool Objects::suits_a_window(const Canvas& canvas) const {
  const std::shared_lock lock(mutex_);
  return stand_ins_.empty() || std::ranges::any_of(stand_ins_, [&](const CanvasPointer& window) {
           return suits(canvas, window->size());
         });
}

}  // namespace cupost::scene
