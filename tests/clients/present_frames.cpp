// A bare Vulkan 1.0 application that shows the pictures of a raw file in turn on a headless surface.
#include <cstdio>
#include <cstring>

#include "common/files.hpp"
#include "tools/vulkan_client/names.hpp"
#include "tools/vulkan_client/swapchain.hpp"

using namespace cupost;
using namespace cupost::client;

int main(int count, char** arguments) try {
  if (count != 6) fail("usage: present_frames FILE WIDTHxHEIGHT FORMAT COLOR_SPACE FRAMES");
  const std::string pictures = read_file(arguments[1], SIZE_MAX);
  const SwapchainOptions options{.size = parse_size(arguments[2]),
                                 .format = parse_format(arguments[3]),
                                 .color_space = parse_color_space(arguments[4])};
  const size_t frames = std::stoul(arguments[5]);
  const size_t stride = frame_bytes(options.format, options.size);
  if (pictures.empty() || pictures.size() % stride != 0) {
    fail("{} does not hold whole pictures", arguments[1]);
  }

  std::vector<const char*> extensions = headless_extensions();
  if (options.color_space != VK_COLOR_SPACE_SRGB_NONLINEAR_KHR) {
    extensions.push_back(VK_EXT_SWAPCHAIN_COLOR_SPACE_EXTENSION_NAME);
  }
  const Instance instance({.extensions = extensions});
  const Owned<VkSurfaceKHR> surface = headless_surface(instance);
  const Device device(instance, {.extensions = {VK_KHR_SWAPCHAIN_EXTENSION_NAME}});
  const Buffer buffer(device, pictures.size());
  std::memcpy(buffer.bytes().data(), pictures.data(), pictures.size());

  Swapchain swapchain(device, surface, options);
  for (size_t frame = 0; frame < frames; ++frame) swapchain.show(buffer, frame * stride % pictures.size());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "present_frames: %s\n", error.what());
  return 1;
}
