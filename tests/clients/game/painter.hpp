// Render passes and pipelines for drawing boxes, made as they are first asked for.
#pragma once

#include <compare>

#include "tests/clients/script/line.hpp"
#include "tools/vulkan_client/resources.hpp"

namespace game {

using namespace cupost::client;

struct Attachment {
  VkFormat format = VK_FORMAT_UNDEFINED;
  bool loads = false;

  auto operator<=>(const Attachment&) const = default;
};

struct PassKind {
  Attachment color, depth;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  bool resolves = false;
  bool is_dynamic = false;
  bool is_reversed = false;

  auto operator<=>(const PassKind&) const = default;
};

constexpr VkImageLayout kColor = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
constexpr VkImageLayout kDepth = VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL;

class Painter {
 public:
  explicit Painter(const Device& device);

  /// Colour, depth and resolve, as far as it has them. It throws away depth, and colour that it resolves.
  VkRenderPass pass(const PassKind& kind);
  /// The view is in the general layout.
  VkDescriptorSet describe(VkImageView view);
  /// A line `draw`. With dynamic rendering, the depth test is dynamic state.
  void draw(VkCommandBuffer commands, const PassKind& kind, const script::Line& line, VkDescriptorSet source);

 private:
  VkPipeline pipeline(const PassKind& kind, bool tests, bool blends, bool samples);

  const Device& device_;
  Buffer indirect_;
  Owned<VkDescriptorSetLayout> set_layout_;
  Owned<VkPipelineLayout> layout_;
  Owned<VkDescriptorPool> pool_;
  std::map<PassKind, Owned<VkRenderPass>> passes_;
  std::map<std::tuple<PassKind, bool, bool, bool>, Owned<VkPipeline>> pipelines_;
};

/// Of a list with commas, and then those of `usual` that it leaves out.
std::vector<float> numbers_in(const std::string& list, std::vector<float> usual);

}  // namespace game
