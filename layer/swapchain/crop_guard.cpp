#include "layer/swapchain/crop_guard.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/log.hpp"
#include "layer/vulkan/layer_kit.hpp"

namespace cupost {
namespace {

/// What a thread has last recorded. One that changes between command buffers forgets, which can only hide a
/// viewport, and in return a command costs no look-up.
struct Recording {
  VkCommandBuffer commands = VK_NULL_HANDLE;
  std::optional<CropGuard::Sizes> pass;  ///< while in one that draws to a stand-in
  Extent viewport;
  bool is_viewport_of_pass = false;
};

Recording& recording_of(VkCommandBuffer commands) {
  static thread_local constinit Recording recording;
  if (recording.commands != commands) recording = {commands};
  return recording;
}

bool exceeds(Extent one, Extent other) { return one.width > other.width || one.height > other.height; }

/// Its length, or its far edge if that is more. The length is negative where the picture is flipped.
uint32_t reach_of(float start, float length) {
  const float reach = std::max({std::abs(length), start, start + length});
  // Rounding down forgives Direct3D 9's half pixel.
  return reach < 2 * kLargestSide ? static_cast<uint32_t>(reach) : UINT32_MAX;
}

}  // namespace

void CropGuard::Handles::add(const void* handle, std::optional<Sizes> sizes) {
  if (!sizes) return;
  const std::lock_guard lock(mutex_);
  if (sizes_.try_emplace(handle, *sizes).second) filter_.add(handle);
}

void CropGuard::Handles::remove(const void* handle) {
  if (!filter_.may_hold(handle)) return;
  const std::lock_guard lock(mutex_);
  if (sizes_.erase(handle) != 0) filter_.remove(handle);
}

std::optional<CropGuard::Sizes> CropGuard::Handles::find(const void* handle) const {
  if (!filter_.may_hold(handle)) return std::nullopt;
  const std::lock_guard lock(mutex_);
  const auto found = sizes_.find(handle);
  return found == sizes_.end() ? std::nullopt : std::optional(found->second);
}

void CropGuard::add(VkImage stand_in, Sizes sizes) {
  images_.add(stand_in, sizes);
  latest_window_ = sizes.window;
}

void CropGuard::add(VkImage image, const VkImageCreateInfo& info) {
  if (scale_.is_dxvk()) targets_.add(image, info);
}

void CropGuard::remove(VkImage image) {
  images_.remove(image);
  if (scale_.is_dxvk()) targets_.remove(image);
}

Extent CropGuard::drawn_size(Extent window) const {
  const Extent small = scale_.wanted_size(window);
  return targets_.has(small) && !targets_.has(window) ? small : window;
}

void CropGuard::add(VkImageView view, const VkImageViewCreateInfo& info) {
  views_.add(view, images_.find(info.image));
}

void CropGuard::add(VkFramebuffer framebuffer, const VkFramebufferCreateInfo& info) {
  framebuffers_.add(framebuffer, attached(info));
}

std::optional<CropGuard::Sizes> CropGuard::attached(std::span<const VkImageView> views) const {
  for (VkImageView view : views) {
    if (const std::optional<Sizes> sizes = views_.find(view)) return sizes;
  }
  return std::nullopt;
}

std::optional<CropGuard::Sizes> CropGuard::attached(const VkFramebufferCreateInfo& info) const {
  if (info.flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT) return std::nullopt;
  return attached({info.pAttachments, info.attachmentCount});
}

void CropGuard::report(const char* what, Extent reach, const Sizes& sizes) {
  if (scale_.scale() == 1) return;
  try {
    scale_.stand_down(formatted("it would be cropped, since it uses {} of {}x{} on an image of {}x{}", what,
                                reach.width, reach.height, sizes.image.width, sizes.image.height));
  } catch (const std::bad_alloc&) {
    scale_.stand_down("it would be cropped");
  }
}

void CropGuard::fit(VkFramebufferCreateInfo& info) {
  const std::optional<Sizes> sizes = attached(info);
  if (!sizes || !exceeds({info.width, info.height}, sizes->image)) return;
  report("a framebuffer", {info.width, info.height}, *sizes);
  info.width = std::min(info.width, sizes->image.width);
  info.height = std::min(info.height, sizes->image.height);
}

void CropGuard::begin_pass(VkCommandBuffer commands, VkRenderPassBeginInfo& begin) {
  const auto* given = layer_kit::find_next<VkRenderPassAttachmentBeginInfo>(
      begin.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
  const bool is_imageless = given != nullptr && given->attachmentCount != 0;
  enter(commands,
        is_imageless ? attached({given->pAttachments, given->attachmentCount})
                     : framebuffers_.find(begin.framebuffer),
        begin.renderArea);
}

void CropGuard::begin_pass(VkCommandBuffer commands, VkRenderingInfo& rendering) {
  std::optional<Sizes> sizes;
  for (const auto& color : std::span(rendering.pColorAttachments, rendering.colorAttachmentCount)) {
    if (!sizes) sizes = views_.find(color.imageView);
    if (!sizes && color.resolveMode != VK_RESOLVE_MODE_NONE) sizes = views_.find(color.resolveImageView);
  }
  enter(commands, sizes, rendering.renderArea);
}

void CropGuard::enter(VkCommandBuffer commands, const std::optional<Sizes>& sizes, VkRect2D& area) {
  Recording& recording = recording_of(commands);
  recording.pass = sizes;
  recording.is_viewport_of_pass = false;
  const Extent reach{area.offset.x + area.extent.width, area.offset.y + area.extent.height};
  if (!sizes || !exceeds(reach, sizes->image)) return;
  report("a render area", reach, *sizes);
  const auto cut = [](int32_t& start, uint32_t& length, uint32_t side) {
    start = std::min(start, static_cast<int32_t>(side) - 1);
    length = std::min(length, side - start);
  };
  cut(area.offset.x, area.extent.width, sizes->image.width);
  cut(area.offset.y, area.extent.height, sizes->image.height);
}

void CropGuard::set_viewports(VkCommandBuffer commands, std::span<const VkViewport> viewports) {
  Recording& recording = recording_of(commands);
  recording.is_viewport_of_pass = true;
  for (const VkViewport& viewport : viewports) {
    const Extent reach{reach_of(viewport.x, viewport.width), reach_of(viewport.y, viewport.height)};
    recording.viewport = reach;
    if (const std::optional<Sizes>& sizes = recording.pass) {
      // One that reaches past the window too is a zoom, and meant to be cropped.
      if (exceeds(reach, sizes->image) && !exceeds(reach, sizes->window)) report("a viewport", reach, *sizes);
    } else if (reach == latest_window_.load() && scale_.scale() != 1 && !has_warned_.exchange(true)) {
      const Extent small = scale_.wanted_size(reach);
      log::warn(
          "the application still draws at its window's size, {}x{}; for render_scale to save time, choose "
          "{}x{} in the application's own settings",
          reach.width, reach.height, small.width, small.height);
    }
  }
}

void CropGuard::end_pass(VkCommandBuffer commands) {
  Recording& recording = recording_of(commands);
  const std::optional<Sizes> sizes = std::exchange(recording.pass, std::nullopt);
  // One that was set before the pass may be a shadow map's, and unused here. So only the window's size
  // counts.
  if (sizes && !recording.is_viewport_of_pass && recording.viewport == sizes->window) {
    report("a viewport", recording.viewport, *sizes);
  }
}

bool CropGuard::allows(VkImage image, VkOffset3D corner) {
  const std::optional<Sizes> sizes = images_.find(image);
  const Extent reach{static_cast<uint32_t>(corner.x), static_cast<uint32_t>(corner.y)};
  if (!sizes || !exceeds(reach, sizes->image)) return true;
  report("a copy", reach, *sizes);
  return false;
}

}  // namespace cupost
