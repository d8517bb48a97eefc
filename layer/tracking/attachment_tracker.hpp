// Views, framebuffers and render passes, as far as they say which images a pass uses and how. Thread safe.
#pragma once

#include <unordered_map>

#include "layer/tracking/handle_bloom_filter.hpp"
#include "layer/tracking/recorded_commands.hpp"

namespace cupost::tracking {

class AttachmentTracker {
 public:
  explicit AttachmentTracker(const VulkanDevice& vulkan) : vulkan_(vulkan) {}

  void add_view(VkImageView view, const VkImageViewCreateInfo& info, ImagePointer image, bool followed);
  void remove_view(VkImageView view);
  void add_framebuffer(VkFramebuffer framebuffer, const VkFramebufferCreateInfo& info);
  void remove_framebuffer(VkFramebuffer framebuffer);
  void add_pass(VkRenderPass pass, const VkRenderPassCreateInfo& info);
  void add_pass(VkRenderPass pass, const VkRenderPassCreateInfo2& info);
  void remove_pass(VkRenderPass pass);

  /// For an image that becomes of interest when it may have views already.
  void follow(const TrackedImage& image);

  /// The pass's framebuffer, or its twin if that is imageless and gets a stand-in. Throws VulkanError.
  VkFramebuffer fitting_framebuffer(const VkRenderPassBeginInfo& begin);

  /// Without a lock. False means that the pass uses no followed image.
  bool may_matter(const VkRenderPassBeginInfo& begin) const;
  bool may_matter(const VkRenderingInfo& rendering) const;

  /// What will have happened to followed images when the pass has ended.
  std::vector<ImageUse> uses(const VkRenderPassBeginInfo& begin) const;
  std::vector<ImageUse> uses(const VkRenderingInfo& rendering) const;

  /// Each followed image that the pass resolves, with the image that it goes into.
  using Resolves = std::vector<std::pair<ImagePointer, VkImage>>;
  Resolves resolves(const VkRenderPassBeginInfo& begin) const;
  Resolves resolves(const VkRenderingInfo& rendering) const;

 private:
  struct View {
    ImagePointer image;
    Layers layers;
    bool followed;
  };
  struct Framebuffer {
    std::vector<VkImageView> views;
    uint32_t layers = 1;
    bool followed = false;
    std::optional<ImagelessFramebuffer> imageless;
  };
  struct Slot {
    VkImageLayout initial_layout;
    VkImageLayout final_layout;
    bool written = false;
    uint32_t view_mask = 0;  ///< the layers that multiview draws
    uint32_t resolve = VK_ATTACHMENT_UNUSED;
  };

  template <class Info>
  static std::vector<Slot> slots_of(const Info& info);
  const View* followed_view(VkImageView view) const;
  std::span<const VkImageView> views_of(const VkRenderPassBeginInfo& begin) const;
  void add_resolve(Resolves& resolves, VkImageView from, VkImageView to) const;
  void review(VkFramebuffer handle, Framebuffer& framebuffer);

  const VulkanDevice& vulkan_;
  HandleBloomFilter followed_;  // of the views and framebuffers that are followed
  mutable std::mutex mutex_;
  std::unordered_map<VkImageView, View> views_;
  std::unordered_map<VkFramebuffer, Framebuffer> framebuffers_;
  std::unordered_map<VkRenderPass, std::vector<Slot>> passes_;
};

}  // namespace cupost::tracking
