// What applications do with swapchain images.
#include <algorithm>
#include <array>

#include "tests/clients/scenarios/scenario.hpp"

namespace cupost::client {
namespace {

constexpr VkImageUsageFlags kAttachment = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
constexpr std::array kBothEncodings{VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_B8G8R8A8_SRGB};
constexpr VkImageFormatListCreateInfo kBothEncodingsList{
    VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO, nullptr, kBothEncodings.size(), kBothEncodings.data()};

Owned<VkRenderPass> clearing_pass(const Device& device, VkFormat format) {
  const VkAttachmentDescription attachment{.format = format,
                                           .samples = VK_SAMPLE_COUNT_1_BIT,
                                           .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                           .finalLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR};
  const VkAttachmentReference reference{0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
  const VkSubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &reference};
  return create(device, vkCreateRenderPass, vkDestroyRenderPass,
                {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1, &attachment, 1, &subpass},
                "vkCreateRenderPass");
}

/// Clears each image through a view of `format`. With `imageless`, the framebuffer describes the image,
/// and also serves one of the application's own that looks the same.
void clear_through_views(const Device& device, Swapchain& swapchain, VkFormat format,
                         const VkFramebufferAttachmentImageInfo* imageless = nullptr) {
  const Owned<VkRenderPass> pass = clearing_pass(device, format);
  const VkFramebufferAttachmentsCreateInfo described{VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENTS_CREATE_INFO,
                                                     nullptr, 1, imageless};
  // Linear 0.2158605 is stored as 128 through an sRGB view, and as 55 through a UNORM one.
  const VkClearValue color{.color = {{1, 0.2158605F, 0, 1}}};
  const uint32_t stored = format == VK_FORMAT_B8G8R8A8_SRGB ? 0xffff8000 : 0xffff3700;
  const std::vector<uint32_t> picture(size_t{kSize.width} * kSize.height, stored);
  const Image own(device, image_info(kSize, format, kAttachment));
  const Owned<VkImageView> own_view = image_view(device, own, format);

  for (int round = 0; round < 4; ++round) {
    Frame& frame = swapchain.acquire();
    const Owned<VkImageView> view = image_view(device, frame.image, format);
    const Owned<VkFramebuffer> framebuffer =
        create(device, vkCreateFramebuffer, vkDestroyFramebuffer,
               {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, imageless ? &described : nullptr,
                imageless ? VkFlags{VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT} : 0, pass, 1, view.address(),
                kSize.width, kSize.height, 1},
               "vkCreateFramebuffer");
    VkRenderPassAttachmentBeginInfo views{VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO, nullptr, 1,
                                          view.address()};
    const VkRenderPassBeginInfo begin{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                      imageless ? &views : nullptr,
                                      pass,
                                      framebuffer,
                                      {{0, 0}, kSize},
                                      1,
                                      &color};
    vkCmdBeginRenderPass(frame.commands.begin(), &begin, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdEndRenderPass(frame.commands);
    if (imageless) {
      views.pAttachments = own_view.address();
      vkCmdBeginRenderPass(frame.commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
      vkCmdEndRenderPass(frame.commands);
    }
    frame.submit();
    record_shown({reinterpret_cast<const uint8_t*>(picture.data()), 4 * picture.size()});
    check(swapchain.present(frame), "vkQueuePresentKHR");
    frame.commands.wait();
  }
}

void imageless_framebuffer(const Arguments& arguments) {
  const VkFormat format = kBothEncodings.at(arguments.at(0) == "srgb" ? 1 : 0);
  const VkPhysicalDeviceVulkan12Features features{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .imagelessFramebuffer = VK_TRUE};
  const Application application({.version = VK_API_VERSION_1_2}, {.next = &features});
  Swapchain swapchain(application.device, application.surface,
                      {.size = kSize, .format = format, .usage = kAttachment});
  const VkFramebufferAttachmentImageInfo image{VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENT_IMAGE_INFO,
                                               nullptr,
                                               0,
                                               kAttachment,
                                               kSize.width,
                                               kSize.height,
                                               1,
                                               1,
                                               &format};
  clear_through_views(application.device, swapchain, format, &image);
}

/// The view has the other encoding than the swapchain.
void mutable_format(const Arguments& arguments) {
  const size_t view = arguments.at(0) == "srgb_view" ? 1 : 0;
  const Application application({.version = VK_API_VERSION_1_2},
                                {.extensions = {VK_KHR_SWAPCHAIN_MUTABLE_FORMAT_EXTENSION_NAME,
                                                VK_KHR_IMAGE_FORMAT_LIST_EXTENSION_NAME}});
  Swapchain swapchain(application.device, application.surface,
                      {.size = kSize,
                       .format = kBothEncodings.at(1 - view),
                       .usage = kAttachment,
                       .flags = VK_SWAPCHAIN_CREATE_MUTABLE_FORMAT_BIT_KHR,
                       .next = &kBothEncodingsList});
  clear_through_views(application.device, swapchain, kBothEncodings.at(view));
}

void bind_to_swapchain(const Arguments&) {
  Application application({.version = VK_API_VERSION_1_1});
  const SwapchainOptions options{.size = kSize};
  Swapchain swapchain(application.device, application.surface, options);
  const VkImageSwapchainCreateInfoKHR owner{VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR, nullptr,
                                            swapchain};
  VkImageCreateInfo info = image_info(kSize, options.format, options.usage);
  info.pNext = &owner;

  std::vector<Owned<VkImage>> images;
  for (Frame& frame : swapchain.frames()) {
    frame.image =
        images.emplace_back(create(application.device, vkCreateImage, vkDestroyImage, info, "vkCreateImage"));
    const VkBindImageMemorySwapchainInfoKHR which{VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_SWAPCHAIN_INFO_KHR,
                                                  nullptr, swapchain, frame.index};
    const VkBindImageMemoryInfo bind{VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_INFO, &which, frame.image};
    check(vkBindImageMemory2(application.device, 1, &bind), "vkBindImageMemory2");
  }
  application.pictures.show(swapchain, 5);
  application.device.wait_idle();
}

void layered_swapchain(const Arguments&) { Application().show(3, {.size = kSize, .layers = 2}); }

/// Reading an image that was presented before is legal, and finds what the application drew.
void present_again(const Arguments&) {
  Application application;
  Swapchain swapchain(
      application.device, application.surface,
      {.size = kSize, .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT});
  std::map<uint32_t, const Buffer*> drawn;
  const Buffer copy(application.device, size_t{4} * kSize.width * kSize.height);
  for (int round = 0; round < 8; ++round) {
    Frame& frame = swapchain.acquire();
    const Buffer*& picture = drawn[frame.index];
    const bool redrawn = !picture;
    if (redrawn) {
      picture = &application.pictures.next(kSize);
      upload(frame.commands.begin(), *picture, frame.image, kSize, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    } else {
      record_shown(picture->bytes());
      read_back(frame.commands.begin(), frame.image, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR, kSize, copy);
    }
    frame.submit();
    check(swapchain.present(frame), "vkQueuePresentKHR");
    frame.commands.wait();
    expect(redrawn || std::ranges::equal(copy.bytes(), picture->bytes()), "the image to keep its picture");
  }
}

}  // namespace

Scenarios image_scenarios() {
  return {{"imageless_framebuffer", imageless_framebuffer},
          {"mutable_format", mutable_format},
          {"bind_to_swapchain", bind_to_swapchain},
          {"layered_swapchain", layered_swapchain},
          {"present_again", present_again}};
}

}  // namespace cupost::client
