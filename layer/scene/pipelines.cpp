#include "layer/scene/pipelines.hpp"

#include <mutex>

#include "layer/vulkan/layer_kit.hpp"
#include "layer/vulkan/newer_vulkan.hpp"

namespace cupost::scene {
namespace {

using layer_kit::find_next;

constexpr VkFlags kRasterizing = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
constexpr VkFlags kShading = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
constexpr VkFlags kOutput = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;

/// Those that the create info itself describes.
VkFlags parts_of(const VkGraphicsPipelineCreateInfo& info, bool has_libraries) {
  const auto* named = find_next<VkGraphicsPipelineLibraryCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
  if (named) return named->flags;
  const auto* wider = find_next<newer::PipelineFlags2>(info.pNext, newer::kPipelineFlags2);
  const bool is_library = ((wider ? wider->flags : info.flags) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0;
  return is_library || has_libraries ? 0 : kRasterizing | kShading | kOutput;
}

}  // namespace

/// A pointer to state that the pipeline has no use for may point anywhere, so each is read only where Vulkan
/// would read it.
void Pipelines::add(VkPipeline pipeline, const VkGraphicsPipelineCreateInfo& info, Attached subpass) {
  const auto* linked = find_next<VkPipelineLibraryCreateInfoKHR>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
  const std::span libraries =
      linked ? std::span(linked->pLibraries, linked->libraryCount) : std::span<const VkPipeline>();
  const VkFlags parts = parts_of(info, !libraries.empty());
  const auto is_fixed = [&](VkDynamicState state) {
    const VkPipelineDynamicStateCreateInfo* const dynamic = info.pDynamicState;
    return dynamic == nullptr ||
           std::ranges::count(std::span(dynamic->pDynamicStates, dynamic->dynamicStateCount), state) == 0;
  };

  const std::lock_guard lock(mutex_);
  Fixed fixed{.parts = parts};
  for (VkPipeline handle : libraries) {
    const Fixed& library = pipelines_[handle];
    if (library.parts & kShading)
      std::tie(fixed.tests, fixed.writes, fixed.compare) =
          std::tie(library.tests, library.writes, library.compare);
    if (library.parts & kOutput) fixed.blends = library.blends;
    fixed.discards |= library.discards;
    fixed.parts |= library.parts;
  }
  if ((parts & kRasterizing) && is_fixed(VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE) &&
      info.pRasterizationState)
    fixed.discards = info.pRasterizationState->rasterizerDiscardEnable != VK_FALSE;
  if (!info.renderPass) {
    const auto* formats = find_next<VkPipelineRenderingCreateInfo>(
        info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
    subpass.color =
        (parts & kOutput) && formats &&
        std::ranges::any_of(std::span(formats->pColorAttachmentFormats, formats->colorAttachmentCount),
                            std::identity());
    subpass.depth = !(parts & kOutput) || (formats && formats->depthAttachmentFormat != VK_FORMAT_UNDEFINED);
  }
  if ((parts & kShading) && (fixed.discards || !subpass.depth)) {
    fixed.tests = false;
  } else if ((parts & kShading) && info.pDepthStencilState) {
    if (is_fixed(VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE))
      fixed.tests = info.pDepthStencilState->depthTestEnable != VK_FALSE;
    if (is_fixed(VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE))
      fixed.writes = info.pDepthStencilState->depthWriteEnable != VK_FALSE;
    if (is_fixed(VK_DYNAMIC_STATE_DEPTH_COMPARE_OP)) fixed.compare = info.pDepthStencilState->depthCompareOp;
  }
  if ((parts & kOutput) && subpass.color && !fixed.discards &&
      is_fixed(VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT)) {
    const VkPipelineColorBlendStateCreateInfo* const blending = info.pColorBlendState;
    fixed.blends = blending && blending->attachmentCount != 0 && blending->pAttachments[0].blendEnable;
  }
  pipelines_[pipeline] = fixed;
}

void Pipelines::remove(VkPipeline pipeline) {
  const std::lock_guard lock(mutex_);
  pipelines_.erase(pipeline);
}

Pipelines::Fixed Pipelines::fixed_in(VkPipeline pipeline) const {
  const std::shared_lock lock(mutex_);
  const auto found = pipelines_.find(pipeline);
  return found != pipelines_.end() ? found->second : Fixed();
}

}  // namespace cupost::scene
