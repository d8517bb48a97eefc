// Presents some frames, and prints how often the layer's library called malloc in each vkQueuePresentKHR.
#include <dlfcn.h>

#include <cstdio>
#include <optional>
#include <string_view>

#include "tools/vulkan_client/swapchain.hpp"

using namespace cupost::client;

namespace {

thread_local bool counting = false;
int allocations = 0;

}  // namespace

// A sanitizer has a malloc of its own.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kCanCount = false;
#else
constexpr bool kCanCount = true;

extern "C" void* __libc_malloc(size_t size);

/// The layer has its own operator new, so it calls this directly.
extern "C" void* malloc(size_t size) {
  if (Dl_info caller{}; counting && dladdr(__builtin_return_address(0), &caller) != 0 &&
                        std::string_view(caller.dli_fname).ends_with("libVkLayer_cupost.so")) {
    ++allocations;
  }
  return __libc_malloc(size);
}
#endif

int main() try {
  if (!kCanCount) {
    std::fputs("allocations cannot be counted under a sanitizer\n", stderr);
    return 77;  // skipped
  }
  const Instance instance({.extensions = headless_extensions()});
  const Owned<VkSurfaceKHR> surface = headless_surface(instance);
  const Device device(instance, {.extensions = {VK_KHR_SWAPCHAIN_EXTENSION_NAME}});
  const auto count = [](const auto& body) {
    counting = true;
    body();
    counting = false;
    std::printf("%d\n", std::exchange(allocations, 0));
  };

  constexpr VkExtent2D kSize{64, 48};
  const Buffer picture(device, size_t{4} * kSize.width * kSize.height);
  std::optional<Swapchain> swapchain;
  count([&] { swapchain.emplace(device, surface, SwapchainOptions{.size = kSize}); });
  for (int frames = 0; frames < 200; ++frames) {
    Frame& frame = swapchain->acquire();
    upload(frame.commands.begin(), picture, frame.image, kSize, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    frame.submit();
    count([&] { check(swapchain->present(frame), "vkQueuePresentKHR"); });
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "count_allocations: %s\n", error.what());
  return 1;
}
