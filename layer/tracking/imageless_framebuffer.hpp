// An imageless framebuffer names the flags and view formats of its images, and a stand-in has others than the
// application knows of. Only the start of a render pass tells which attachments are stand-ins, so there the
// framebuffer is exchanged for a twin that describes them.
#pragma once

#include <map>
#include <span>

#include "layer/vulkan/vulkan_device.hpp"

namespace cupost::tracking {

/// Owns the twins of one framebuffer. For one thread at a time.
/// Those that a pass begins with, if its framebuffer is imageless.
std::span<const VkImageView> given_views(const VkRenderPassBeginInfo& begin);

class ImagelessFramebuffer {
 public:
  /// What a framebuffer must say of an image.
  struct Description {
    VkImageCreateFlags flags = 0;
    std::vector<VkFormat> view_formats;

    auto operator<=>(const Description&) const = default;
  };

  static bool are_enabled(const VkDeviceCreateInfo& info);

  explicit ImagelessFramebuffer(const VkFramebufferCreateInfo& info);

  /// `real` has, for each attachment, the description that differs from the application's, or null. The
  /// original's render pass may be gone by now, but the one that is beginning is compatible with it. Throws
  /// VulkanError.
  VkFramebuffer twin(const VulkanDevice& vulkan, std::span<const Description* const> real, VkRenderPass pass);

 private:
  VkFramebufferCreateInfo info_;
  std::vector<VkFramebufferAttachmentImageInfo> attachments_;
  std::vector<Description> descriptions_;
  std::map<std::vector<Description>, Owned<VkFramebuffer, &DeviceFunctions::DestroyFramebuffer>> twins_;
};

}  // namespace cupost::tracking
