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
  /// What is dynamic has no value.
  struct Fixed {
    std::optional<bool> tests, writes, blends;
    std::optional<VkCompareOp> compare;
    VkGraphicsPipelineLibraryFlagsEXT parts = 0;
    bool discards = false;

    DrawState with(DrawState dynamic) const {
      return {tests.value_or(dynamic.tests), writes.value_or(dynamic.writes), blends.value_or(dynamic.blends),
              compare.value_or(dynamic.compare)};
    }
  };

  /// `subpass` is that of its render pass, if it names one.
  void add(VkPipeline pipeline, const VkGraphicsPipelineCreateInfo& info, Attached subpass);
  void remove(VkPipeline pipeline);

  /// Of one that is not known, all is dynamic.
  Fixed fixed_in(VkPipeline pipeline) const;

 private:
  mutable std::shared_mutex mutex_;
  std::unordered_map<VkPipeline, Fixed> pipelines_;
};

}  // namespace cupost::scene
