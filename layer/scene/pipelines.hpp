// What graphics pipelines do with depth and blending. Thread safe.
#pragma once

#include <optional>
#include <shared_mutex>
#include <unordered_map>

#include "layer/vulkan/vulkan_device.hpp"

namespace cupost::scene {

struct DrawState {
  bool tests = false;
  bool writes = false;
  bool blends = false;
  VkCompareOp compare = VK_COMPARE_OP_ALWAYS;

  bool uses_depth() const { return tests && (writes || compare != VK_COMPARE_OP_ALWAYS); }
  bool is_reversed() const {
    return compare == VK_COMPARE_OP_GREATER || compare == VK_COMPARE_OP_GREATER_OR_EQUAL;
  }
};

/// The kinds of attachment that a subpass has.
struct Attached {
  bool color = false;
  bool depth = false;
};

class Pipelines {
 public:
  /// `subpass` is that of its render pass, if it names one.
  void add(VkPipeline pipeline, const VkGraphicsPipelineCreateInfo& info, Attached subpass);
  void remove(VkPipeline pipeline);

  /// With that pipeline bound, or with none, and this set by commands.
  DrawState state_of(VkPipeline pipeline, DrawState dynamic) const;

 private:
  /// What is dynamic has no value.
  struct Fixed {
    std::optional<bool> tests, writes, blends;
    std::optional<VkCompareOp> compare;
    VkGraphicsPipelineLibraryFlagsEXT parts = 0;
    bool discards = false;
  };

  mutable std::shared_mutex mutex_;
  std::unordered_map<VkPipeline, Fixed> pipelines_;
};

}  // namespace cupost::scene
