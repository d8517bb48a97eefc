// How applications make instances, devices and queues.
#include <algorithm>
#include <array>

#include "tests/clients/scenarios/scenario.hpp"
#include "tests/doubles/unknown_structure.hpp"

namespace cupost::client {
namespace {

constexpr void* unconst(const void* pointer) { return const_cast<void*>(pointer); }

// Constant, so that writing to any of them is a segmentation fault.
constexpr doubles::UnknownStructure kLastUnknown;
constexpr VkPhysicalDeviceVulkan12Features kVulkan12{
    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
    .pNext = unconst(&kLastUnknown),
    .imagelessFramebuffer = VK_TRUE};
constexpr VkPhysicalDeviceTimelineSemaphoreFeatures kNoTimelines{
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES, unconst(&kLastUnknown), VK_FALSE};
constexpr VkPhysicalDeviceFeatures2 kFeaturesAlone{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                                   unconst(&kLastUnknown)};
constexpr VkPhysicalDeviceFeatures2 kFeaturesAnd12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                                   unconst(&kVulkan12)};
constexpr doubles::UnknownStructure kUnknownFirst{.next = &kFeaturesAnd12};

void read_only_features(const Arguments& arguments) {
  const std::map<std::string, const void*> chains{{"features2", &kFeaturesAlone},
                                                  {"vulkan12", &kFeaturesAnd12},
                                                  {"timeline", &kNoTimelines},
                                                  {"unknown_first", &kUnknownFirst}};
  Application({.version = VK_API_VERSION_1_2}, {.next = chains.at(arguments.at(0))}).show(3);
}

void vulkan_version(const Arguments& arguments) {
  Application(
      {.version = VK_MAKE_API_VERSION(0, 1, std::stoi(arguments.at(0)), 0), .application = "scenario"})
      .show(3);
}

void copy_through_an_image(const Device& device) {
  const Image image(device, image_info(kSize, VK_FORMAT_R8G8B8A8_UNORM,
                                       VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT));
  const Buffer source(device, size_t{4} * kSize.width * kSize.height);
  const Buffer copy(device, source.bytes().size());
  std::ranges::fill(source.bytes(), 42);
  Commands commands(device, device.queue());
  upload(commands.begin(), source, image, kSize, VK_IMAGE_LAYOUT_GENERAL);
  read_back(commands, image, VK_IMAGE_LAYOUT_GENERAL, kSize, copy);
  commands.submit();
  commands.wait();
  expect(std::ranges::equal(source.bytes(), copy.bytes()), "an image that is never shown to stay as it was");
}

void no_swapchain_extension(const Arguments&) {
  const Instance instance;
  const Device device(instance);
  expect(!vkGetDeviceProcAddr(device, "vkCreateSwapchainKHR"), "no function of an extension that is off");
  copy_through_an_image(device);
}

void several_devices(const Arguments&) {
  Application first;
  Swapchain swapchain(first.device, first.surface, {.size = kSize});
  const Device bare(first.instance);
  {
    const Owned<VkSurfaceKHR> surface = headless_surface(first.instance);
    const Device second(first.instance,
                        with_swapchains({.extensions = {VK_KHR_MAINTENANCE_1_EXTENSION_NAME}}));
    Pictures pictures(second);
    Swapchain other(second, surface, {.size = {17, 9}});
    for (int round = 0; round < 3; ++round) {
      first.pictures.show(swapchain, 1);
      copy_through_an_image(bare);
      pictures.show(other, 1);
    }
  }
  first.pictures.show(swapchain, 2);
}

void get_queue_2(const Arguments&) {
  Application({.version = VK_API_VERSION_1_1}, {.get_queue_2 = true}).show(3);
}

void null_handles(const Arguments&) {
  Application application;
  vkDestroySwapchainKHR(application.device, VK_NULL_HANDLE, nullptr);
  vkDestroyImage(application.device, VK_NULL_HANDLE, nullptr);
  vkDestroyImageView(application.device, VK_NULL_HANDLE, nullptr);
  vkDestroyBuffer(application.device, VK_NULL_HANDLE, nullptr);
  vkDestroyFramebuffer(application.device, VK_NULL_HANDLE, nullptr);
  vkDestroyRenderPass(application.device, VK_NULL_HANDLE, nullptr);
  vkDestroyCommandPool(application.device, VK_NULL_HANDLE, nullptr);
  vkDestroySemaphore(application.device, VK_NULL_HANDLE, nullptr);
  vkFreeMemory(application.device, VK_NULL_HANDLE, nullptr);
  vkDestroySurfaceKHR(application.instance, VK_NULL_HANDLE, nullptr);
  application.device.function<PFN_vkDestroyDevice>("vkDestroyDevice")(VK_NULL_HANDLE, nullptr);
  vkDestroyInstance(VK_NULL_HANDLE, nullptr);
  application.show(3);
}

void image_array_lengths(const Arguments&) {
  Application application;
  Swapchain swapchain(application.device, application.surface, {.size = kSize});
  const uint32_t total = count_of(swapchain.frames());
  for (const uint32_t room : {0U, 1U, total, total + 4}) {
    std::array<VkImage, 16> images{};
    uint32_t count = room;
    const VkResult result = vkGetSwapchainImagesKHR(application.device, swapchain, &count, images.data());
    expect(result == (room < total ? VK_INCOMPLETE : VK_SUCCESS), "VK_INCOMPLETE for a short array alone");
    expect(count == std::min(room, total), "the count of the images written");
    for (uint32_t index = 0; index < images.size(); ++index) {
      expect(images[index] == (index < count ? swapchain.frames()[index].image : VK_NULL_HANDLE),
             "the same images, and nothing past them");
    }
  }
  application.pictures.show(swapchain, 3);
}

}  // namespace

Scenarios chain_scenarios() {
  return {{"read_only_features", read_only_features},
          {"vulkan_version", vulkan_version},
          {"no_swapchain_extension", no_swapchain_extension},
          {"several_devices", several_devices},
          {"get_queue_2", get_queue_2},
          {"null_handles", null_handles},
          {"image_array_lengths", image_array_lengths}};
}

}  // namespace cupost::client
