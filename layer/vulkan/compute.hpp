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

/// For shaders with images in set 0, a storage buffer in set 1, and push constants. Immutable.
class ShaderLayout {
 public:
  ShaderLayout(const VulkanDevice& device, VkDescriptorType image_type, uint32_t images,
               uint32_t constant_bytes);

  /// `constant` is the shader's specialisation constant 0.
  Pipeline make_pipeline(std::span<const uint32_t> shader, uint32_t constant = 0) const;
  /// The images are in the general layout.
  DescriptorSet describe(std::initializer_list<VkImageView> views) const;
  DescriptorSet describe(const Buffer& buffer) const;

  /// `buffer` may be null.
  void bind(VkCommandBuffer commands, const Pipeline& pipeline, VkDescriptorSet images,
            VkDescriptorSet buffer, const void* constants) const;

 private:
  using SetLayout = Owned<VkDescriptorSetLayout, &DeviceFunctions::DestroyDescriptorSetLayout>;

  SetLayout make_set_layout(VkDescriptorType type, uint32_t count) const;
  DescriptorSet make_set(const SetLayout& layout, VkDescriptorType type, uint32_t count) const;

  const VulkanDevice& device_;
  const VkDescriptorType image_type_;
  const uint32_t constant_bytes_;
  const SetLayout images_;
  const SetLayout buffer_;
  Owned<VkPipelineLayout, &DeviceFunctions::DestroyPipelineLayout> layout_;
};

}  // namespace cupost
