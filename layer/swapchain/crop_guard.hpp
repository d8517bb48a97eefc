// Finds out whether an application takes its sizes from its window, and so draws past the edge of stand-ins
// that `render_scale` has made smaller. It then has RenderScale stand down, and until the application has a
// new swapchain, keeps its commands inside the images. Thread safe; a command on other images takes no lock.
#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>

#include "layer/swapchain/render_scale.hpp"
#include "layer/swapchain/render_targets.hpp"
#include "layer/tracking/handle_bloom_filter.hpp"

namespace cupost {

class CropGuard {
 public:
  struct Sizes {
    Extent image, window;
  };

  /// `scale` outlives it.
  explicit CropGuard(RenderScale& scale) : scale_(scale) {}

  void add(VkImage stand_in, Sizes sizes);
  void add(VkImage image, const VkImageCreateInfo& info);
  void add(VkImageView view, const VkImageViewCreateInfo& info);
  void add(VkFramebuffer framebuffer, const VkFramebufferCreateInfo& info);
  void remove(VkImage image);
  void remove(VkImageView view) { views_.remove(view); }
  void remove(VkFramebuffer framebuffer) { framebuffers_.remove(framebuffer); }

  /// These cut the size or the render area down to the stand-in's, if one is attached.
  void fit(VkFramebufferCreateInfo& info);
  void begin_pass(VkCommandBuffer commands, VkRenderPassBeginInfo& begin);
  void begin_pass(VkCommandBuffer commands, VkRenderingInfo& rendering);

  /// A viewport is judged by the pass that the same thread is recording into the same command buffer.
  void set_viewports(VkCommandBuffer commands, std::span<const VkViewport> viewports);
  void end_pass(VkCommandBuffer commands);

  /// False if a copy or blit that reaches as far as `corner` must be left out.
  bool allows(VkImage image, VkOffset3D corner);

  /// For a swapchain that DXVK stretches the game's picture into: that picture's size, if the game has a
  /// render target of the size that `render_scale` asks for and none of the window's. Otherwise the window's.
  Extent drawn_size(Extent window) const;

 private:
  /// The stand-ins, or the objects of one type that refer to them.
  class Handles {
   public:
    void add(const void* handle, std::optional<Sizes> sizes);
    void remove(const void* handle);
    std::optional<Sizes> find(const void* handle) const;

   private:
    tracking::HandleBloomFilter filter_;
    mutable std::mutex mutex_;
    std::unordered_map<const void*, Sizes> sizes_;
  };

  std::optional<Sizes> attached(std::span<const VkImageView> views) const;
  std::optional<Sizes> attached(const VkFramebufferCreateInfo& info) const;
  void enter(VkCommandBuffer commands, const std::optional<Sizes>& sizes, VkRect2D& area);
  void report(const char* what, Extent reach, const Sizes& sizes);

  RenderScale& scale_;
  Handles images_, views_, framebuffers_;
  RenderTargets targets_;  // only under DXVK
  std::atomic<Extent> latest_window_{};
  std::atomic<bool> has_warned_ = false;
};

}  // namespace cupost
