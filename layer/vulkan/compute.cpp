#include "layer/vulkan/compute.hpp"

namespace cupost {

ShaderLayout::ShaderLayout(const VulkanDevice& device, Sets sets, uint32_t constant_bytes)
    : device_(device), sets_(std::move(sets)), constant_bytes_(constant_bytes) {
  std::vector<VkDescriptorSetLayout> handles;
  handles.reserve(sets_.size());
  for (const Set set : sets_) handles.push_back(set_layouts_.emplace_back(make_set_layout(set)).get());
  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, constant_bytes};
  layout_ = {device_,
             device_.CreatePipelineLayout,
             {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, count_of(handles), handles.data(),
              constant_bytes != 0 ? 1U : 0U, &range},
             "creating a pipeline layout"};
}

ShaderLayout::SetLayout ShaderLayout::make_set_layout(Set set) const {
  const auto [type, count] = set;
  std::vector<VkDescriptorSetLayoutBinding> bindings(count);
  for (uint32_t i = 0; i < count; ++i) bindings[i] = {i, type, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  return {device_,
          device_.CreateDescriptorSetLayout,
          {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, count, bindings.data()},
          "creating a descriptor set layout"};
}

Pipeline ShaderLayout::make_pipeline(std::span<const uint32_t> shader, uint32_t constant) const {
  const Owned<VkShaderModule, &DeviceFunctions::DestroyShaderModule> module(
      device_, device_.CreateShaderModule,
      {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, shader.size_bytes(), shader.data()},
      "creating a shader");
  const VkSpecializationMapEntry entry{0, 0, sizeof constant};
  const VkSpecializationInfo constants{1, &entry, sizeof constant, &constant};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, VK_SHADER_STAGE_COMPUTE_BIT,
                module.get(), "main", &constants},
      .layout = layout_.get()};
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(device_.CreateComputePipelines(device_.handle, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
        "creating a pipeline");
  return {device_, pipeline};
}

DescriptorSet ShaderLayout::make_set(size_t set) const {
  const VkDescriptorPoolSize size{sets_[set].type, sets_[set].count};
  DescriptorSet made{{device_,
                      device_.CreateDescriptorPool,
                      {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &size},
                      "creating a descriptor pool"}};
  VkDescriptorSetLayout handle = set_layouts_[set].get();
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                         made.pool.get(), 1, &handle};
  check(device_.AllocateDescriptorSets(device_.handle, &info, &made.set), "allocating a descriptor set");
  return made;
}

DescriptorSet ShaderLayout::describe(std::initializer_list<VkImageView> views, size_t set) const {
  DescriptorSet made = make_set(set);
  uint32_t binding = 0;
  for (VkImageView view : views) {
    const VkDescriptorImageInfo image{VK_NULL_HANDLE, view, VK_IMAGE_LAYOUT_GENERAL};
    const VkWriteDescriptorSet write{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, made.set, binding++, 0, 1, sets_[set].type, &image};
    device_.UpdateDescriptorSets(device_.handle, 1, &write, 0, nullptr);
  }
  return made;
}

DescriptorSet ShaderLayout::describe(const Buffer& buffer) const {
  if (buffer.size() > device_.properties.limits.maxStorageBufferRange) {
    fail("the image is larger than this device's storage buffers");
  }
  DescriptorSet made = make_set(1);
  const VkDescriptorBufferInfo whole{buffer.get(), 0, VK_WHOLE_SIZE};
  const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, made.set, 0, 0, 1,
                                   VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,      nullptr, &whole};
  device_.UpdateDescriptorSets(device_.handle, 1, &write, 0, nullptr);
  return made;
}

void ShaderLayout::bind(VkCommandBuffer commands, const Pipeline& pipeline,
                        std::initializer_list<VkDescriptorSet> sets, const void* constants) const {
  device_.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.get());
  device_.CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_.get(), 0,
                                count_of(sets) - (*std::rbegin(sets) ? 0 : 1), sets.begin(), 0, nullptr);
  if (constants != nullptr)
    device_.CmdPushConstants(commands, layout_.get(), VK_SHADER_STAGE_COMPUTE_BIT, 0, constant_bytes_,
                             constants);
}

}  // namespace cupost
