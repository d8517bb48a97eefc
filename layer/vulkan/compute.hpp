// What the layer's compute shaders are made of. The functions throw Error.
#pragma once

#include <span>

#include "layer/vulkan/resources.hpp"

namespace cupost {

using Pipeline = Owned<VkPipeline, &DeviceFunctions::DestroyPipeline>;

struct DescriptorSet {
  Owned<VkDescriptorPool, &DeviceFunctions::DestroyDescriptorPool> pool;
  VkDescriptorSet set = VK_NULL_HANDLE;
};

/// For shaders with one kind of descriptor in each set, and perhaps push constants. Immutable.
class ShaderLayout {
 public:
  struct Set {
    VkDescriptorType type;
    uint32_t count = 1;
  };
  using Sets = std::vector<Set>;

  ShaderLayout(const VulkanDevice& device, Sets sets, uint32_t constant_bytes);

  /// `constant` is the shader's specialisation constant 0.
  Pipeline make_pipeline(std::span<const uint32_t> shader, uint32_t constant = 0) const;
  /// The images are in the general layout.
  DescriptorSet describe(std::initializer_list<VkImageView> views, size_t set = 0) const;
  /// For set 1.
  DescriptorSet describe(const Buffer& buffer) const;

  /// The last of the sets may be null.
  void bind(VkCommandBuffer commands, const Pipeline& pipeline, std::initializer_list<VkDescriptorSet> sets,
            const void* constants = nullptr) const;

 private:
  using SetLayout = Owned<VkDescriptorSetLayout, &DeviceFunctions::DestroyDescriptorSetLayout>;

  SetLayout make_set_layout(Set set) const;
  DescriptorSet make_set(size_t set) const;

  const VulkanDevice& device_;
  const Sets sets_;
  const uint32_t constant_bytes_;
  std::vector<SetLayout> set_layouts_;
  Owned<VkPipelineLayout, &DeviceFunctions::DestroyPipelineLayout> layout_;
};

}  // namespace cupost
