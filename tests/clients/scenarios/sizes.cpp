// Applications that ask for their surface's size, and then keep to it or do not.
#include <cstdio>
#include <thread>

#include "tests/clients/scenarios/scenario.hpp"
#include "tools/vulkan_client/names.hpp"
#include "tools/vulkan_client/window.hpp"

namespace cupost::client {
namespace {

constexpr VkImageLayout kPresent = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR;

void print(const char* name, VkExtent2D size) { std::printf("%s %ux%u\n", name, size.width, size.height); }

/// Prints the size of a real window from each call that tells it.
void ask_for_sizes(const Arguments& /*arguments*/) {
  InstanceOptions options{.version = VK_API_VERSION_1_1, .extensions = window_extensions()};
  options.extensions.push_back(VK_KHR_GET_SURFACE_CAPABILITIES_2_EXTENSION_NAME);
  const Instance instance(options);
  const Window window(instance, kSize);
  const Device device(instance, with_swapchains());
  print("current", size_of(device, window.surface()));

  const VkPhysicalDeviceSurfaceInfo2KHR info{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SURFACE_INFO_2_KHR, nullptr,
                                             window.surface()};
  VkSurfaceCapabilities2KHR answer{VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_2_KHR};
  check(vkGetPhysicalDeviceSurfaceCapabilities2KHR(device.physical(), &info, &answer), "asking for the size");
  print("current", answer.surfaceCapabilities.currentExtent);
  print("least", answer.surfaceCapabilities.minImageExtent);
  print("most", answer.surfaceCapabilities.maxImageExtent);
  for (const VkRect2D& rectangle :
       enumerate<VkRect2D>(vkGetPhysicalDevicePresentRectanglesKHR, device.physical(), window.surface())) {
    print("rectangle", rectangle.extent);
  }
}

/// usage: insist WxH. It shows a frame only once the surface has that size.
void insist(const Arguments& arguments) {
  Application application;
  const VkExtent2D size = parse_size(arguments.at(0));
  while (size_of(application.device, application.surface).width != size.width) std::this_thread::yield();
  Swapchain swapchain(application.device, application.surface, {.size = size});
  application.pictures.show(swapchain, 1);
  application.device.wait_idle();
}

Owned<VkRenderPass> pass_that_keeps(const Device& device, VkFormat format) {
  const VkAttachmentDescription attachment{
      .format = format, .samples = VK_SAMPLE_COUNT_1_BIT, .initialLayout = kPresent, .finalLayout = kPresent};
  const VkAttachmentReference color{0, VK_IMAGE_LAYOUT_GENERAL};
  const VkSubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &color};
  return create(device, vkCreateRenderPass, vkDestroyRenderPass,
                {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1, &attachment, 1, &subpass},
                "vkCreateRenderPass");
}

/// usage: overdraw copy|framebuffer|area|viewport WxH. It takes that size for that one thing, and the
/// surface's for the rest. Two frames, each on a swapchain of its own; prints the results of the present and
/// of the next acquire.
void overdraw(const Arguments& arguments) {
  Application application;
  const Device& device = application.device;
  for (int round = 0; round < 2; ++round) {
    const SwapchainOptions options{.size = size_of(device, application.surface)};
    const auto size_for = [&](const char* thing) {
      return arguments.at(0) == thing ? parse_size(arguments.at(1)) : options.size;
    };
    Swapchain swapchain(device, application.surface, options);
    Frame& frame = swapchain.acquire();
    const Owned<VkImageView> view = image_view(device, frame.image, options.format);
    const Owned<VkRenderPass> pass = pass_that_keeps(device, options.format);
    const VkExtent2D size = size_for("framebuffer");
    const Owned<VkFramebuffer> framebuffer = create(device, vkCreateFramebuffer, vkDestroyFramebuffer,
                                                    {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0,
                                                     pass, 1, view.address(), size.width, size.height, 1},
                                                    "vkCreateFramebuffer");

    VkCommandBuffer commands = frame.commands.begin();
    upload(commands, application.pictures.next(size_for("copy")), frame.image, size_for("copy"), kPresent);
    const VkRenderPassBeginInfo begin{
        VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass, framebuffer, {{}, size_for("area")}};
    const VkViewport viewport{
        0, 0, static_cast<float>(size_for("viewport").width), static_cast<float>(size_for("viewport").height),
        0, 1};
    vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdSetViewport(commands, 0, 1, &viewport);
    vkCmdEndRenderPass(commands);
    frame.submit();
    std::printf("result %d\n", swapchain.present(frame));

    const Owned<VkFence> fence = device.fence();
    uint32_t index = 0;
    const VkResult acquired =
        vkAcquireNextImageKHR(device, swapchain, UINT64_MAX, VK_NULL_HANDLE, fence, &index);
    std::printf("result %d\n", acquired);
    if (acquired == VK_SUCCESS) device.wait(fence);
    device.wait_idle();
  }
}

}  // namespace

Scenarios size_scenarios() {
  return {{"ask_for_sizes", ask_for_sizes}, {"insist", insist}, {"overdraw", overdraw}};
}

}  // namespace cupost::client
