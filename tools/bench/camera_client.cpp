#include <chrono>
#include <deque>

#include "common/json.hpp"
#include "tools/bench/bare_switch.hpp"
#include "tools/bench/client.hpp"

namespace cupost::bench {
namespace {

using namespace client;

constexpr int kRuns = 7;
constexpr std::array kFormats{VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R32_UINT, VK_FORMAT_D32_SFLOAT};

Owned<VkRenderPass> make_pass(const Device& device) {
  std::array<VkAttachmentDescription, kFormats.size()> attachments{};
  std::array<VkAttachmentReference, kFormats.size()> references{};
  for (uint32_t i = 0; i < kFormats.size(); ++i) {
    references[i] = {i, i == 2 ? VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL
                               : VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    attachments[i] = {.format = kFormats[i],
                      .samples = VK_SAMPLE_COUNT_1_BIT,
                      .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                      .finalLayout = references[i].layout};
  }
  const VkSubpassDescription subpass{.colorAttachmentCount = 2,
                                     .pColorAttachments = references.data(),
                                     .pDepthStencilAttachment = &references[2]};
  return create(device, vkCreateRenderPass, vkDestroyRenderPass,
                {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, attachments.size(),
                 attachments.data(), 1, &subpass},
                "vkCreateRenderPass");
}

class Camera {
 public:
  Camera(const Device& device, VkRenderPass pass, VkExtent2D size) : pass_(pass), size_(size) {
    std::vector<VkImageView> handles;
    for (const VkFormat format : kFormats) {
      const bool is_depth = format == kFormats.back();
      images_.emplace_back(device, image_info(size, format,
                                              is_depth ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
                                                       : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT));
      handles.push_back(views_.emplace_back(image_view(device, images_.back(), format)));
    }
    framebuffer_ = create(device, vkCreateFramebuffer, vkDestroyFramebuffer,
                          {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass, kFormats.size(),
                           handles.data(), size.width, size.height, 1},
                          "vkCreateFramebuffer");
  }

  void draw(VkCommandBuffer commands, uint32_t label) const {
    const std::array<VkClearValue, 3> background{
        {{.color = {{0.2F, 0.2F, 0.2F, 1}}}, {}, {.depthStencil = {1}}}};
    const VkRenderPassBeginInfo begin{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                      nullptr,
                                      pass_,
                                      framebuffer_,
                                      {{}, size_},
                                      background.size(),
                                      background.data()};
    const std::array<VkClearAttachment, 3> box{
        {{VK_IMAGE_ASPECT_COLOR_BIT, 0, {.color = {{static_cast<float>(label % 256) / 255, 0.8F, 0.5F, 1}}}},
         {VK_IMAGE_ASPECT_COLOR_BIT, 1, {.color = {.uint32 = {label}}}},
         {VK_IMAGE_ASPECT_DEPTH_BIT, 0, {.depthStencil = {0.5F}}}}};
    const VkClearRect middle{
        {{int32_t(size_.width / 4), int32_t(size_.height / 4)}, {size_.width / 2, size_.height / 2}}, 0, 1};
    vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdClearAttachments(commands, box.size(), box.data(), 1, &middle);
    vkCmdEndRenderPass(commands);
  }

 private:
  VkRenderPass pass_;
  VkExtent2D size_;
  std::deque<client::Image> images_;
  std::vector<Owned<VkImageView>> views_;
  Owned<VkFramebuffer> framebuffer_;
};

}  // namespace

std::string run_camera_client(Extent size, uint32_t count, ClientMode mode) {
  using Clock = std::chrono::steady_clock;
  using Microseconds = std::chrono::duration<double, std::micro>;
  const Instance instance({.version = VK_API_VERSION_1_2});
  DeviceOptions options = device_options(mode);
  std::erase(options.extensions, std::string_view(VK_KHR_SWAPCHAIN_EXTENSION_NAME));
  const Device device(instance, options);
  Switch bare_switch;
#if CUPOST_HAS_CUDA
  if (mode == ClientMode::bare_switch) bare_switch = make_bare_switch(device);
#endif
  const Owned<VkRenderPass> pass = make_pass(device);
  std::deque<Camera> cameras;
  while (cameras.size() < count) cameras.emplace_back(device, pass, VkExtent2D{size.width, size.height});
  Commands commands(device, device.queue());
  VkCommandBuffer recording = commands.begin();
  for (uint32_t i = 0; i < count; ++i) cameras[i].draw(recording, i + 1);
  commands.submit();
  commands.wait();

  const int steps_per_run =
      properties_of(device.physical()).deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 2 : 40;
  Json step_times = Json::array();
  Microseconds submitting{};
  // The first two runs warm up.
  for (int run = -2; run < kRuns; ++run) {
    if (run == 0) submitting = {};
    const Clock::time_point start = Clock::now();
    for (int step = 0; step < steps_per_run; ++step) {
      const Clock::time_point before = Clock::now();
      if (bare_switch) {
        bare_switch(commands, VK_NULL_HANDLE, VK_NULL_HANDLE);
      } else {
        commands.submit();
      }
      submitting += Clock::now() - before;
      check(vkQueueWaitIdle(device.queue().handle), "vkQueueWaitIdle");
      commands.wait();
    }
    if (run >= 0)
      step_times.children.emplace_back(Microseconds(Clock::now() - start).count() / steps_per_run);
  }
  return Json::object({{"frame_times", step_times},
                       {"submit_time", submitting.count() / (kRuns * steps_per_run)},
                       {"memory", device_memory_in_use(device.physical())}})
      .compact();
}

}  // namespace cupost::bench
