// How applications acquire, present and recreate.
#include <array>
#include <cstdio>
#include <memory>
#include <thread>

#include "layer/vulkan/newer_vulkan.hpp"
#include "tests/clients/scenarios/scenario.hpp"

namespace cupost::client {
namespace {

VkResult present(VkQueue queue, VkSemaphore wait, std::span<const VkSwapchainKHR> swapchains,
                 const uint32_t* indices, VkResult* results = nullptr) {
  const VkPresentInfoKHR info{VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                              nullptr,
                              wait ? 1U : 0U,
                              &wait,
                              count_of(swapchains),
                              swapchains.data(),
                              indices,
                              results};
  return vkQueuePresentKHR(queue, &info);
}

/// The second swapchain has the layers that the argument says: with two, cupost passes it through.
void two_swapchains(const Arguments& arguments) {
  Application application;
  const Owned<VkSurfaceKHR> surface = headless_surface(application.instance);
  Swapchain first(application.device, application.surface, {.size = kSize});
  Swapchain second(application.device, surface,
                   {.size = {19, 31},
                    .format = VK_FORMAT_R8G8B8A8_SRGB,
                    .image_count = 2,
                    .layers = static_cast<uint32_t>(std::stoi(arguments.at(0)))});
  for (int round = 0; round < 4; ++round) {
    Frame& one = first.acquire();
    Frame& other = second.acquire();
    upload(one.commands.begin(), application.pictures.next(first.size()), one.image, first.size(),
           VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    one.commands.submit(one.acquired);
    // A signal covers all that was submitted before it, so one semaphore serves both images.
    application.pictures.draw(other, second.size());
    std::array results{VK_ERROR_UNKNOWN, VK_ERROR_UNKNOWN};
    const VkResult result =
        present(application.device.queue().handle, other.drawn, std::array<VkSwapchainKHR, 2>{first, second},
                std::array{one.index, other.index}.data(), results.data());
    std::printf("results %d %d %d\n", result, results[0], results[1]);
  }
}

/// Waits on the host instead, and acquires with a fence alone.
void no_semaphores(const Arguments&) {
  Application application;
  Swapchain swapchain(application.device, application.surface, {.size = kSize});
  for (int round = 0; round < 5; ++round) {
    const Owned<VkFence> acquired = application.device.fence();
    uint32_t index = 0;
    check(vkAcquireNextImageKHR(application.device, swapchain, UINT64_MAX, VK_NULL_HANDLE, acquired, &index),
          "vkAcquireNextImageKHR");
    application.device.wait(acquired);
    Frame& frame = swapchain.frames()[index];
    upload(frame.commands.begin(), application.pictures.next(kSize), frame.image, kSize,
           VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    frame.commands.submit();
    frame.commands.wait();
    check(present(application.device.queue().handle, VK_NULL_HANDLE, std::array<VkSwapchainKHR, 1>{swapchain},
                  &index),
          "vkQueuePresentKHR");
  }
}

/// The graphics family, and the family of a second queue: the same, or one with compute alone.
std::vector<uint32_t> two_queues(bool same_family) {
  const auto families = queue_families_of(Instance().preferred_device());
  if (same_family && families[0].queueCount > 1) return {0, 0};
  for (uint32_t family = 1; !same_family && family < families.size(); ++family) {
    if (families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) return {0, family};
  }
  skip("the device has no second queue");
}

/// Draws on the first queue, and presents on the second and the first in turn.
void other_queue(const Arguments& arguments) {
  const std::string& kind = arguments.at(0);
  const std::vector<uint32_t> families = two_queues(kind == "same_family");
  Application application({}, {.queue_families = families});
  VkBool32 supported = VK_FALSE;
  vkGetPhysicalDeviceSurfaceSupportKHR(application.device.physical(), families[1], application.surface,
                                       &supported);
  expect(supported, "the second queue to present");
  Swapchain swapchain(
      application.device, application.surface,
      {.size = kSize, .shared_by = kind == "concurrent" ? families : std::vector<uint32_t>()});
  std::deque<Commands> handovers;
  std::deque<Owned<VkSemaphore>> handed_over;

  for (int round = 0; round < 10; ++round) {
    const Queue queue = application.device.queue(round % 4 == 3 ? 0 : 1);
    Frame& frame = swapchain.acquire();
    upload(frame.commands.begin(), application.pictures.next(kSize), frame.image, kSize,
           VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    const auto hand_over = [&](VkCommandBuffer commands) {
      transition(commands, frame.image, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
                 families[0], families[1]);
    };
    const bool transferred = kind == "exclusive" && queue.family != families[0];
    if (transferred) hand_over(frame.commands);
    frame.submit();
    VkSemaphore ready = frame.drawn;
    if (transferred) {
      Commands& commands = handovers.emplace_back(application.device, queue);
      hand_over(commands.begin());
      ready = handed_over.emplace_back(application.device.semaphore());
      commands.submit(frame.drawn, ready);
    }
    check(present(queue.handle, ready, std::array<VkSwapchainKHR, 1>{swapchain}, &frame.index),
          "vkQueuePresentKHR");
  }
  application.device.wait_idle();
}

void two_threads(const Arguments&) {
  const Application application({}, {.queue_families = two_queues(true)});
  const auto run_window = [&](uint32_t number) {
    const Owned<VkSurfaceKHR> surface = headless_surface(application.instance);
    Pictures pictures(application.device);
    std::unique_ptr<Swapchain> swapchain;
    for (uint32_t round = 0; round < 10; ++round) {
      const SwapchainOptions options{.size = {20 + round, 10 + number},
                                     .old = swapchain ? *swapchain : VkSwapchainKHR{}};
      swapchain =
          std::make_unique<Swapchain>(application.device, surface, options, application.device.queue(number));
      pictures.show(*swapchain, 5);
    }
  };
  const std::jthread other(run_window, 1);
  run_window(0);
}

/// Two threads share one queue without a lock. The virtual display stands in for the driver's.
void self_synchronized_queue(const Arguments&) {
  const Application application({.version = VK_API_VERSION_1_1},
                                {.get_queue_2 = true, .queue_flags = newer::kInternallySynchronizedQueue});
  const auto run_window = [&](uint32_t width) {
    const Owned<VkSurfaceKHR> surface = headless_surface(application.instance);
    Pictures pictures(application.device);
    Swapchain swapchain(application.device, surface, {.size = {width, 10}});
    pictures.show(swapchain, 100);
  };
  const std::jthread other(run_window, 20);
  run_window(30);
}

/// The argument is the swapchain's flags, or "usage2" to chain its usage.
void newer_swapchain(const Arguments& arguments) {
  SwapchainOptions options{.size = kSize};
  const newer::ExtendedFlags usage{newer::kImageUsageFlags2, nullptr, options.usage};
  if (arguments.at(0) == "usage2") {
    options.next = &usage;
  } else {
    options.flags = std::stoul(arguments[0]);
  }
  Application().show(3, options);
}

/// Presents to the old swapchain once it is retired, and destroys it only after the new one's frames.
void retired_swapchain(const Arguments&) {
  Application application;
  auto old =
      std::make_unique<Swapchain>(application.device, application.surface, SwapchainOptions{.size = kSize});
  application.pictures.show(*old, 2);
  const Frame& held = application.pictures.draw(*old);
  Swapchain current(application.device, application.surface,
                    {.size = {50, 30}, .format = VK_FORMAT_R8G8B8A8_SRGB, .image_count = 4, .old = *old});
  check(old->present(held), "vkQueuePresentKHR");
  application.pictures.show(current, 5);
  old.reset();
  application.pictures.show(current, 2);
}

/// Recreates the swapchain whenever it is told to, as a windowed application does.
void follow_results(const Arguments&) {
  Application application;
  std::unique_ptr<Swapchain> swapchain;
  VkResult result = VK_ERROR_OUT_OF_DATE_KHR;
  for (uint32_t round = 0; round < 8; ++round) {
    if (result != VK_SUCCESS) {
      const SwapchainOptions options{.size = {30 + round, 20},
                                     .old = swapchain ? *swapchain : VkSwapchainKHR{}};
      swapchain = std::make_unique<Swapchain>(application.device, application.surface, options);
    }
    try {
      result = swapchain->present(application.pictures.draw(*swapchain));
    } catch (const VulkanError& error) {
      result = error.result();
    }
    std::printf("result %d\n", result);
  }
}

void require_extension(const char* name) {
  if (!has_extension(Instance().preferred_device(), name)) skip(formatted("the device has no {}", name));
}

void present_id(const Arguments&) {
  require_extension(VK_KHR_PRESENT_WAIT_EXTENSION_NAME);
  VkPhysicalDevicePresentWaitFeaturesKHR waits{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR,
                                               nullptr, VK_TRUE};
  const VkPhysicalDevicePresentIdFeaturesKHR ids{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR,
                                                 &waits, VK_TRUE};
  Application application({.version = VK_API_VERSION_1_1},
                          {{VK_KHR_PRESENT_ID_EXTENSION_NAME, VK_KHR_PRESENT_WAIT_EXTENSION_NAME}, &ids});
  Swapchain swapchain(application.device, application.surface, {.size = kSize});
  const auto wait = application.device.function<PFN_vkWaitForPresentKHR>("vkWaitForPresentKHR");
  for (uint64_t number = 1; number <= 5; ++number) {
    const VkPresentIdKHR id{VK_STRUCTURE_TYPE_PRESENT_ID_KHR, nullptr, 1, &number};
    check(swapchain.present(application.pictures.draw(swapchain), &id), "vkQueuePresentKHR");
    expect(wait(application.device, swapchain, number, UINT64_MAX) == VK_SUCCESS, "the present to be seen");
  }
}

/// Defers the images' memory, presents with a fence, and gives one image back unused.
void swapchain_maintenance(const Arguments&) {
  require_extension(VK_EXT_SWAPCHAIN_MAINTENANCE_1_EXTENSION_NAME);
  const VkPhysicalDeviceSwapchainMaintenance1FeaturesEXT features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SWAPCHAIN_MAINTENANCE_1_FEATURES_EXT, nullptr, VK_TRUE};
  Application application({.version = VK_API_VERSION_1_1,
                           .extensions = {VK_KHR_GET_SURFACE_CAPABILITIES_2_EXTENSION_NAME,
                                          VK_EXT_SURFACE_MAINTENANCE_1_EXTENSION_NAME}},
                          {{VK_EXT_SWAPCHAIN_MAINTENANCE_1_EXTENSION_NAME}, &features});
  Swapchain swapchain(application.device, application.surface,
                      {.size = kSize, .flags = VK_SWAPCHAIN_CREATE_DEFERRED_MEMORY_ALLOCATION_BIT_EXT});
  for (int round = 0; round < 5; ++round) {
    const Owned<VkFence> shown = application.device.fence();
    const VkSwapchainPresentFenceInfoEXT fence{VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_FENCE_INFO_EXT, nullptr, 1,
                                               shown.address()};
    check(swapchain.present(application.pictures.draw(swapchain), &fence), "vkQueuePresentKHR");
    application.device.wait(shown);
  }
  Frame& unused = swapchain.acquire();
  unused.commands.begin();
  unused.commands.submit(unused.acquired);
  unused.commands.wait();
  const VkReleaseSwapchainImagesInfoEXT release{VK_STRUCTURE_TYPE_RELEASE_SWAPCHAIN_IMAGES_INFO_EXT, nullptr,
                                                swapchain, 1, &unused.index};
  check(application.device.function<PFN_vkReleaseSwapchainImagesEXT>("vkReleaseSwapchainImagesEXT")(
            application.device, &release),
        "vkReleaseSwapchainImagesEXT");
  application.pictures.show(swapchain, 4);
}

/// Says that only one pixel changed.
void incremental_present(const Arguments&) {
  require_extension(VK_KHR_INCREMENTAL_PRESENT_EXTENSION_NAME);
  Application application({}, {{VK_KHR_INCREMENTAL_PRESENT_EXTENSION_NAME}});
  Swapchain swapchain(application.device, application.surface, {.size = kSize});
  static constexpr VkRectLayerKHR kPixel{{0, 0}, {1, 1}, 0};
  static constexpr VkPresentRegionKHR kRegion{1, &kPixel};
  static constexpr VkPresentRegionsKHR kRegions{VK_STRUCTURE_TYPE_PRESENT_REGIONS_KHR, nullptr, 1, &kRegion};
  for (int round = 0; round < 3; ++round) {
    check(swapchain.present(application.pictures.draw(swapchain), &kRegions), "vkQueuePresentKHR");
  }
}

void destroy_after_present(const Arguments&) {
  Application application;
  for (int round = 0; round < 4; ++round) {
    Swapchain swapchain(application.device, application.surface, {.size = {640, 360}});
    application.pictures.show(swapchain, 2);
    swapchain.destroy_handle();
  }
}

}  // namespace

Scenarios presenting_scenarios() {
  return {{"two_swapchains", two_swapchains},
          {"no_semaphores", no_semaphores},
          {"other_queue", other_queue},
          {"two_threads", two_threads},
          {"self_synchronized_queue", self_synchronized_queue},
          {"newer_swapchain", newer_swapchain},
          {"retired_swapchain", retired_swapchain},
          {"follow_results", follow_results},
          {"present_id", present_id},
          {"swapchain_maintenance", swapchain_maintenance},
          {"incremental_present", incremental_present},
          {"destroy_after_present", destroy_after_present}};
}

}  // namespace cupost::client
