// A render pass that is being recorded, and the means to interrupt it: no image can be copied within one.
#pragma once

#include "layer/scene/objects.hpp"

namespace cupost::scene {

/// Creates the pass so that it stores all its attachments, which an interruption needs. That has no bearing
/// on which framebuffers and pipelines fit it.
template <class Info>
VkResult create_storing_pass(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*,
                                                VkRenderPass*),
                             VkDevice device, const Info& info, const VkAllocationCallbacks* allocator,
                             VkRenderPass* pass, VkRenderPass& resumption);

/// For the thread that holds the command buffer. It lasts from pass to pass, for its memory.
class OpenPass {
 public:
  /// The functions are those that the application would have got.
  OpenPass(const DeviceFunctions& below, VkCommandBuffer commands) : below_(below), commands_(commands) {}

  /// The caller begins this one.
  void open(const VkRenderPassBeginInfo& begin, VkSubpassContents contents, VkRenderPass resumption);
  /// Begins it, so that it stores all its attachments.
  void begin(const VkRenderingInfo& rendering);

  /// For a pass with state that a new one would not have.
  void forbid_interruption() { obstacle_ = "its render pass cannot be interrupted"; }
  /// Null if it can be interrupted.
  const char* obstacle() const { return obstacle_; }
  /// Whether it is to be resumed, so that nothing may follow its end.
  bool is_suspended() const { return is_dynamic_ && (rendering_.flags & VK_RENDERING_SUSPENDING_BIT); }

  void interrupt();
  void resume();

 private:
  const DeviceFunctions& below_;
  VkCommandBuffer commands_;
  const char* obstacle_ = nullptr;
  bool is_dynamic_ = false;

  VkRenderPassBeginInfo begin_{};
  VkSubpassContents contents_{};
  std::vector<VkImageView> views_;

  VkRenderingInfo rendering_{};
  std::vector<VkRenderingAttachmentInfo> attachments_;
};

}  // namespace cupost::scene
