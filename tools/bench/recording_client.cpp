// Records the same frame on two devices in turn, one with the layer and one without. Within one process the
// two see the same clocks and caches, which a difference of a percent or two needs.
#include <dlfcn.h>

#include <array>
#include <chrono>
#include <deque>

#include "common/json.hpp"
#include "point.h"
#include "tools/bench/client.hpp"
#include "tools/bench/measurement.hpp"
#include "tools/vulkan_client/resources.hpp"

namespace cupost::bench {
namespace {

using namespace client;

constexpr int kPasses = 100;
constexpr int kDrawsInPass = 100;
constexpr int kBarriersBeforePass = 10;
constexpr int kFrames = 301;
constexpr int kPairs = 7;
constexpr VkFormat kFormat = VK_FORMAT_R8G8B8A8_UNORM;
constexpr VkExtent2D kSize{64, 64};
constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkImageUsageFlags kUsage =
    VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;

class Renderer {
 public:
  Renderer() {
    for (int i = 0; i < 32; ++i) images_.emplace_back(device_, image_info(kSize, kFormat, kUsage));
    view_ = image_view(device_, images_[0], kFormat);
    make_pass();
    make_pipeline();
  }

  /// In microseconds.
  double record_frame() {
    // As engines do, it leaves the loader's trampolines out, and so its own share is as small as can be.
    const auto barrier = device_.function<PFN_vkCmdPipelineBarrier>("vkCmdPipelineBarrier");
    const auto draw = device_.function<PFN_vkCmdDraw>("vkCmdDraw");
    const VkRenderPassBeginInfo begin{
        VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass_, framebuffer_, {{}, kSize}};
    VkImageMemoryBarrier change{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                .srcAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                                .dstAccessMask = VK_ACCESS_SHADER_READ_BIT,
                                .newLayout = kGeneral,
                                .subresourceRange = kWholeImage};
    VkCommandBuffer commands = commands_.begin();
    const auto start = std::chrono::steady_clock::now();
    for (int pass = 0; pass < kPasses; ++pass) {
      for (int i = 0; i < kBarriersBeforePass; ++i) {
        change.image = images_[(pass * kBarriersBeforePass + i) % 32];
        barrier(commands, VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
                VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT, 0, 0, nullptr, 0, nullptr, 1, &change);
      }
      vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
      vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline_);
      for (int i = 0; i < kDrawsInPass; ++i) draw(commands, 3, 1, 3 * i, 0);
      vkCmdEndRenderPass(commands);
    }
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    check(vkEndCommandBuffer(commands), "vkEndCommandBuffer");
    return time.count();
  }

  /// Whether the layer has its hook on draws.
  bool counts_draws() const {
    Dl_info found{};
    dladdr(device_.function<void*>("vkCmdDraw"), &found);
    return std::string_view(found.dli_fname).ends_with("libVkLayer_cupost.so");
  }

  /// Whether black comes back white from the image that the rule selects.
  bool is_filtered() {
    const Buffer buffer(device_, size_t{4} * kSelectedSize.width * kSelectedSize.height);
    std::ranges::fill(buffer.bytes(), 0);
    VkCommandBuffer commands = commands_.begin();
    upload(commands, buffer, selected_, kSelectedSize, kGeneral);
    read_back(commands, selected_, kGeneral, kSelectedSize, buffer);
    commands_.submit();
    commands_.wait();
    return buffer.bytes()[0] == 255;
  }

 private:
  static constexpr VkExtent2D kSelectedSize{kSelectedWidth, 16};

  void make_pass() {
    const VkAttachmentDescription attachment{.format = kFormat,
                                             .samples = VK_SAMPLE_COUNT_1_BIT,
                                             .initialLayout = kGeneral,
                                             .finalLayout = kGeneral};
    const VkAttachmentReference reference{0, kGeneral};
    const VkSubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &reference};
    pass_ = create(device_, vkCreateRenderPass, vkDestroyRenderPass,
                   {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1, &attachment, 1, &subpass},
                   "vkCreateRenderPass");
    framebuffer_ = create(device_, vkCreateFramebuffer, vkDestroyFramebuffer,
                          {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass_, 1, view_.address(),
                           kSize.width, kSize.height, 1},
                          "vkCreateFramebuffer");
  }

  void make_pipeline() {
    layout_ = create(device_, vkCreatePipelineLayout, vkDestroyPipelineLayout,
                     {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO}, "vkCreatePipelineLayout");
    const auto module =
        create(device_, vkCreateShaderModule, vkDestroyShaderModule,
               {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, sizeof point_spirv, point_spirv},
               "vkCreateShaderModule");
    const VkPipelineShaderStageCreateInfo stage{VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                nullptr,
                                                0,
                                                VK_SHADER_STAGE_VERTEX_BIT,
                                                module,
                                                "main"};
    const VkPipelineVertexInputStateCreateInfo input{
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    const VkPipelineInputAssemblyStateCreateInfo assembly{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkPipelineRasterizationStateCreateInfo rasterization{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
        .rasterizerDiscardEnable = VK_TRUE,
        .lineWidth = 1};
    const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                            .stageCount = 1,
                                            .pStages = &stage,
                                            .pVertexInputState = &input,
                                            .pInputAssemblyState = &assembly,
                                            .pRasterizationState = &rasterization,
                                            .layout = layout_,
                                            .renderPass = pass_};
    VkPipeline pipeline = VK_NULL_HANDLE;
    check(vkCreateGraphicsPipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
          "vkCreateGraphicsPipelines");
    pipeline_ = {pipeline, [this](VkPipeline made) { vkDestroyPipeline(device_, made, nullptr); }};
  }

  Instance instance_{{.extensions = {VK_KHR_SURFACE_EXTENSION_NAME}}};
  Device device_{instance_, {.extensions = {VK_KHR_SWAPCHAIN_EXTENSION_NAME}}};
  client::Image selected_{device_, image_info(kSelectedSize, kFormat, kUsage)};
  std::deque<client::Image> images_;
  Owned<VkImageView> view_;
  Owned<VkRenderPass> pass_;
  Owned<VkFramebuffer> framebuffer_;
  Owned<VkPipelineLayout> layout_;
  Owned<VkPipeline> pipeline_;
  Commands commands_{device_, device_.queue()};
};

}  // namespace

std::string run_recording_client() {
  // Several pairs, since each device has its own luck with where its memory lies.
  Json without = Json::array(), with = Json::array();
  std::array<int, 2> filtering{}, counting{};
  for (int pair = 0; pair < kPairs; ++pair) {
    std::optional<Renderer> renderers[2];
    for (const int layered : {pair % 2, 1 - pair % 2}) {
      layered != 0 ? setenv("CUPOST", "1", 1) : unsetenv("CUPOST");
      filtering.at(layered) += renderers[layered].emplace().is_filtered() ? 1 : 0;
      counting.at(layered) += renderers[layered]->counts_draws() ? 1 : 0;
    }
    std::vector<double> times[2];
    for (int frame = 0; frame < 2 * kFrames; ++frame) {
      times[frame % 2].push_back(renderers[frame % 2]->record_frame());
    }
    without.children.emplace_back(Spread::of(times[0]).median);
    with.children.emplace_back(Spread::of(times[1]).median);
  }
  return Json::object({{"no layer", without},
                       {"layer", with},
                       {"has_rule", filtering == std::array{0, kPairs}},
                       {"counts_draws", counting == std::array{0, kPairs}}})
      .compact();
}

}  // namespace cupost::bench
