// An imageless framebuffer names the flags and view formats of its images, and a stand-in has others than the
// application knows of. Only the start of a render pass tells which attachments are stand-ins, so there the
// framebuffer is exchanged for a twin that describes them. Thread safe.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <span>
#include <vector>

#include "layer/vulkan/vulkan_device.hpp"

namespace cupost {

class Device;

class ImagelessFramebuffers {
 public:
  /// What a framebuffer must say of an image.
  struct Description {
    VkImageCreateFlags flags = 0;
    std::vector<VkFormat> view_formats;

    auto operator<=>(const Description&) const = default;
  };

  explicit ImagelessFramebuffers(Device& device) : device_(device) {}

  static bool are_enabled(const VkDeviceCreateInfo& info);

  /// For a view of a stand-in.
  void add_view(VkImageView view, Description description);
  void remove_view(VkImageView view);
  void add_framebuffer(VkFramebuffer framebuffer, const VkFramebufferCreateInfo& info);
  void remove_framebuffer(VkFramebuffer framebuffer);
  void add_command_buffers(VkCommandBufferLevel level, std::span<const VkCommandBuffer> buffers);
  bool is_secondary(VkCommandBuffer buffer);

  /// The framebuffer that fits the pass's attachments. Throws VulkanError.
  VkFramebuffer fitting(const VkRenderPassBeginInfo& begin);

 private:
  struct Framebuffer {
    VkFramebufferCreateInfo info;
    std::vector<VkFramebufferAttachmentImageInfo> attachments;
    std::vector<Description> descriptions;
    std::map<std::vector<Description>, VkFramebuffer> twins;
  };

  VkFramebuffer make_twin(const Framebuffer& original, const std::vector<Description>& descriptions,
                          VkRenderPass pass) const;

  Device& device_;
  std::mutex mutex_;
  std::map<VkImageView, Description> views_;
  std::map<VkFramebuffer, Framebuffer> framebuffers_;
  std::set<VkCommandBuffer> secondaries_;
};

}  // namespace cupost
