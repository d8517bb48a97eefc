#include "tests/clients/game/painter.hpp"

#include <array>
#include <cstring>

#include "tests/clients/game/box_colored.h"
#include "tests/clients/game/box_sampled.h"
#include "tests/clients/game/box_vertices.h"

namespace game {
namespace {

constexpr VkShaderStageFlags kStages = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT;

struct Box {
  std::array<float, 4> place, color;
  std::array<float, 2> depths;
  uint32_t pattern;
};

}  // namespace

std::vector<float> numbers_in(const std::string& list, std::vector<float> usual) {
  size_t i = 0;
  for (const std::string& number : script::split(list, ',')) usual.at(i++) = std::stof(number);
  return usual;
}

Painter::Painter(const Device& device)
    : device_(device), indirect_(device, sizeof(VkDrawIndirectCommand), VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT) {
  const VkDrawIndirectCommand one{6, 1};
  std::memcpy(indirect_.bytes().data(), &one, sizeof one);
  const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1,
                                             VK_SHADER_STAGE_FRAGMENT_BIT};
  set_layout_ = create(device, vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                       {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1, &binding},
                       "vkCreateDescriptorSetLayout");
  const VkPushConstantRange range{kStages, 0, sizeof(Box)};
  layout_ =
      create(device, vkCreatePipelineLayout, vkDestroyPipelineLayout,
             {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, set_layout_.address(), 1, &range},
             "vkCreatePipelineLayout");
  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 16};
  pool_ = create(device, vkCreateDescriptorPool, vkDestroyDescriptorPool,
                 {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 16, 1, &size},
                 "vkCreateDescriptorPool");
}

VkDescriptorSet Painter::describe(VkImageView view) {
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool_, 1,
                                         set_layout_.address()};
  VkDescriptorSet set = VK_NULL_HANDLE;
  check(vkAllocateDescriptorSets(device_, &info, &set), "vkAllocateDescriptorSets");
  const VkDescriptorImageInfo image{VK_NULL_HANDLE, view, VK_IMAGE_LAYOUT_GENERAL};
  const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, 0, 0, 1,
                                   VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,       &image};
  vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
  return set;
}

VkRenderPass Painter::pass(const PassKind& kind) {
  Owned<VkRenderPass>& pass = passes_[kind];
  if (pass) return pass;
  std::vector<VkAttachmentDescription> attachments;
  const auto add = [&](Attachment attachment, VkSampleCountFlagBits samples, bool stores,
                       VkImageLayout layout) {
    if (attachment.format == VK_FORMAT_UNDEFINED) return VkAttachmentReference{VK_ATTACHMENT_UNUSED};
    attachments.push_back({0, attachment.format, samples,
                           attachment.loads ? VK_ATTACHMENT_LOAD_OP_LOAD : VK_ATTACHMENT_LOAD_OP_CLEAR,
                           stores ? VK_ATTACHMENT_STORE_OP_STORE : VK_ATTACHMENT_STORE_OP_DONT_CARE,
                           VK_ATTACHMENT_LOAD_OP_DONT_CARE, VK_ATTACHMENT_STORE_OP_DONT_CARE, layout,
                           layout});
    return VkAttachmentReference{count_of(attachments) - 1, layout};
  };
  const VkAttachmentReference color = add(kind.color, kind.samples, !kind.resolves, kColor);
  const VkAttachmentReference depth =
      add(kind.depth, kind.samples, kind.color.format == VK_FORMAT_UNDEFINED, kDepth);
  const VkAttachmentReference resolve =
      add(kind.resolves ? kind.color : Attachment(), VK_SAMPLE_COUNT_1_BIT, true, kColor);
  const VkSubpassDescription subpass{
      .colorAttachmentCount = kind.color.format != VK_FORMAT_UNDEFINED ? 1U : 0U,
      .pColorAttachments = &color,
      .pResolveAttachments = &resolve,
      .pDepthStencilAttachment = &depth};
  return pass = create(device_, vkCreateRenderPass, vkDestroyRenderPass,
                       {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, count_of(attachments),
                        attachments.data(), 1, &subpass},
                       "vkCreateRenderPass");
}

VkPipeline Painter::pipeline(const PassKind& kind, bool tests, bool blends, bool samples) {
  Owned<VkPipeline>& pipeline = pipelines_[{kind, tests, blends, samples}];
  if (pipeline) return pipeline;
  const auto module_of = [&](std::span<const uint32_t> code) {
    return create(device_, vkCreateShaderModule, vkDestroyShaderModule,
                  {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size_bytes(), code.data()},
                  "vkCreateShaderModule");
  };
  const auto vertices = module_of(box_vertices),
             fragments = samples ? module_of(box_sampled) : module_of(box_colored);
  constexpr VkStructureType kStage = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
  const std::array<VkPipelineShaderStageCreateInfo, 2> stages{
      {{kStage, nullptr, 0, VK_SHADER_STAGE_VERTEX_BIT, vertices, "main"},
       {kStage, nullptr, 0, VK_SHADER_STAGE_FRAGMENT_BIT, fragments, "main"}}};
  const VkPipelineVertexInputStateCreateInfo input{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  const VkPipelineInputAssemblyStateCreateInfo assembly{
      VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, nullptr, 0,
      VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  const VkPipelineViewportStateCreateInfo viewport{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, nullptr, 1};
  const VkPipelineRasterizationStateCreateInfo rasterization{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo multisampling{
      VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, nullptr, 0, kind.samples};
  const VkPipelineDepthStencilStateCreateInfo depth{
      VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
      nullptr,
      0,
      tests,
      VK_TRUE,
      kind.is_reversed ? VK_COMPARE_OP_GREATER_OR_EQUAL : VK_COMPARE_OP_LESS_OR_EQUAL};
  const VkPipelineColorBlendAttachmentState over{blends,
                                                 VK_BLEND_FACTOR_SRC_ALPHA,
                                                 VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                                                 VK_BLEND_OP_ADD,
                                                 VK_BLEND_FACTOR_ZERO,
                                                 VK_BLEND_FACTOR_ONE,
                                                 VK_BLEND_OP_ADD,
                                                 15};
  const VkPipelineColorBlendStateCreateInfo blending{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
      .attachmentCount = 1,
      .pAttachments = &over};
  const std::array states{VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR,
                          VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE};
  const VkPipelineDynamicStateCreateInfo dynamic{VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                                                 nullptr, 0, kind.is_dynamic ? 3U : 2U, states.data()};
  const bool has_color = kind.color.format != VK_FORMAT_UNDEFINED,
             has_depth = kind.depth.format != VK_FORMAT_UNDEFINED;
  const VkPipelineRenderingCreateInfo formats{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                              nullptr,
                                              0,
                                              has_color ? 1U : 0U,
                                              &kind.color.format,
                                              kind.depth.format};
  const VkGraphicsPipelineCreateInfo info{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          kind.is_dynamic ? &formats : nullptr,
                                          0,
                                          has_color ? 2U : 1U,
                                          stages.data(),
                                          &input,
                                          &assembly,
                                          nullptr,
                                          &viewport,
                                          &rasterization,
                                          &multisampling,
                                          has_depth ? &depth : nullptr,
                                          has_color ? &blending : nullptr,
                                          &dynamic,
                                          layout_,
                                          kind.is_dynamic ? VK_NULL_HANDLE : pass(kind)};
  VkPipeline made = VK_NULL_HANDLE;
  check(vkCreateGraphicsPipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &made),
        "vkCreateGraphicsPipelines");
  return pipeline = {made, [this](VkPipeline own) { vkDestroyPipeline(device_, own, nullptr); }};
}

void Painter::draw(VkCommandBuffer commands, const PassKind& kind, const script::Line& line,
                   VkDescriptorSet source) {
  const bool tests = !line.text("z").empty();
  Box box{.pattern = line.number("pattern")};
  std::ranges::copy(numbers_in(line.text("at"), {0, 0, 1, 1}), box.place.begin());
  std::ranges::copy(numbers_in(line.text("color"), {1, 1, 1, 1}), box.color.begin());
  const std::vector<float> depths = numbers_in(line.text("z"), {0, -1});
  box.depths = {depths[0], depths[1] < 0 ? depths[0] : depths[1]};
  if (kind.is_reversed) box.depths = {1 - box.depths[0], 1 - box.depths[1]};
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS,
                    pipeline(kind, tests && !kind.is_dynamic, line.has("blend"), source != VK_NULL_HANDLE));
  if (kind.is_dynamic) vkCmdSetDepthTestEnable(commands, tests);
  if (source)
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout_, 0, 1, &source, 0, nullptr);
  vkCmdPushConstants(commands, layout_, kStages, 0, sizeof box, &box);
  for (uint32_t i = 0; i < line.number("times", 1); ++i) {
    if (line.has("indirect")) {
      vkCmdDrawIndirect(commands, indirect_, 0, 1, 0);
    } else {
      vkCmdDraw(commands, 6, 1, 0, 0);
    }
  }
}

}  // namespace game
