// The canvases, and the views, framebuffers and render passes that lead to them. Thread safe.
#pragma once

#include "layer/scene/events.hpp"
#include "layer/scene/pipelines.hpp"
#include "layer/tracking/handle_bloom_filter.hpp"

namespace cupost::scene {

/// What holds for a device's life.
struct Wanted {
  bool depth = false;
  bool hud = false;
  std::optional<ImageMatch> depth_match;
  /// No way but two commands can give a command buffer compute state, so the layer knows when it has none.
  bool sees_compute_state = false;
  /// OpenGL's own images are upside down, and zink turns the viewport over for those of a window.
  bool is_opengl = false;
  bool has_imageless_framebuffers = false;
};

struct Attachment {
  CanvasPointer canvas;    ///< null if there is none, or it is not followed
  VkImageLayout layout{};  ///< once the pass has ended
  bool is_loaded = false;
  bool exists = false;
};

/// Of a pass.
struct Attachments {
  Attachment color;  ///< the first, or what that is resolved into
  Attachment depth;
};

class Objects {
 public:
  /// `color` and `depth` are places in a framebuffer.
  struct Pass {
    struct Slot {
      uint32_t place = VK_ATTACHMENT_UNUSED;
      Attachment attachment;
    };
    Slot color, depth;
    std::vector<Attached> subpasses;
    /// One that goes on where this has been ended; null if there can be none.
    VkRenderPass resumption = VK_NULL_HANDLE;
  };

  Objects(const VulkanDevice& vulkan, const Wanted& wanted) : vulkan_(vulkan), wanted_(wanted) {}

  /// With what snapshots need added. It depends on the create info alone.
  VkImageUsageFlags usage_for(const VkImageCreateInfo& info) const;

  /// Unless it can be no canvas.
  void add(const tracking::ImagePointer& image, bool is_stand_in);
  /// Both give null for other images.
  CanvasPointer find(VkImage image) const;
  CanvasPointer remove(VkImage image);

  void add(VkImageView view, const VkImageViewCreateInfo& info);
  void remove(VkImageView view);
  void add(VkFramebuffer framebuffer, const VkFramebufferCreateInfo& info);
  void remove(VkFramebuffer framebuffer);
  template <class Info>
  void add(VkRenderPass pass, const Info& info, VkRenderPass resumption);
  /// Returns its resumption.
  VkRenderPass remove(VkRenderPass pass);

  Attached attached_in(VkRenderPass pass, uint32_t subpass) const;
  /// Nothing if the pass draws into no canvas. That is mostly told without a lock.
  std::optional<Attachments> attachments_of(const VkRenderPassBeginInfo& begin,
                                            VkRenderPass& resumption) const;
  std::optional<Attachments> attachments_of(const VkRenderingInfo& rendering) const;

  /// Whether the image may hold the depth or the picture of some window.
  bool suits_a_window(const Canvas& canvas) const;
  bool suits(const Canvas& canvas, Extent window) const;

 private:
  bool may_be_canvas(const tracking::ImageFacts& facts) const;
  CanvasPointer canvas_in(VkImageView view) const;
  void count_depth_images();

  const VulkanDevice& vulkan_;
  const Wanted& wanted_;
  tracking::HandleBloomFilter followed_;  // of the views and framebuffers

  mutable std::shared_mutex mutex_;
  std::unordered_map<VkImage, CanvasPointer> canvases_;
  std::vector<CanvasPointer> stand_ins_, depths_;  // the oldest first
  std::unordered_map<VkImageView, CanvasPointer> views_;
  std::unordered_map<VkFramebuffer, std::vector<CanvasPointer>> framebuffers_;
  std::unordered_map<VkRenderPass, Pass> passes_;
};

}  // namespace cupost::scene
