// An application that does what standard input says, a line at a time, and answers each with "done".
//
//   resize WxH    makes a swapchain of that size; this or the next is the first command
//   fit           makes a swapchain of the size that the surface is said to have, and prints that
//   window WxH    resizes the window alone
//   target WxH    replaces an image that could be drawn to by one of that size
//   try           presents a new picture, and prints the result
//   show N        presents N new pictures
//   repeat N      presents one picture N times, which is not recorded as shown
//   shuffle N     N times, acquires three images and presents them in another order
//   device        destroys the swapchain and the device, and makes another device
//   second NAME   makes an instance for another application name, with a device that shows nothing
//   resources     prints descriptors, threads and memory
//
// The argument "window" puts it in a real X11 window, and "cuda" lets it report free GPU memory.
// With "forked", all this happens in the child of a process that has a swapchain, and prints its pid.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <optional>

#include "tests/clients/scenarios/scenario.hpp"
#include "tools/vulkan_client/names.hpp"
#include "tools/vulkan_client/window.hpp"

namespace cupost::client {
namespace {

void shuffle(Swapchain& swapchain, Pictures& pictures) {
  const std::array frames{&swapchain.acquire(), &swapchain.acquire(), &swapchain.acquire()};
  for (Frame* frame : {frames[2], frames[0], frames[1]}) {
    pictures.draw(*frame, swapchain.size());
    check(swapchain.present(*frame), "vkQueuePresentKHR");
  }
}

void repeat(const Device& device, Swapchain& swapchain, int frames) {
  const Buffer picture(device, size_t{4} * swapchain.size().width * swapchain.size().height);
  while (frames-- > 0) swapchain.show(picture);
  for (Frame& frame : swapchain.frames()) frame.commands.wait();
}

/// Returns in the child only.
void fork_with_a_swapchain() {
  static Application* const parent = new Application;
  static Swapchain* const swapchain = new Swapchain(parent->device, parent->surface, {.size = kSize});
  expect(swapchain->size().width != 0, "a swapchain");
  if (fork() == 0) {
    std::printf("pid %d\n", getpid());
    return;
  }
  int status = -1;
  wait(&status);
  _exit(status == 0 ? 0 : 1);
}

void driven(const Arguments& arguments) {
  if (std::ranges::count(arguments, "forked") != 0) fork_with_a_swapchain();
  const bool windowed = std::ranges::count(arguments, "window") != 0;
  const Instance instance({.extensions = windowed ? window_extensions() : headless_extensions(),
                           .engine = std::ranges::count(arguments, "DXVK") != 0 ? "DXVK" : nullptr});
  std::optional<Window> window;
  if (windowed) window.emplace(instance, kSize);
  const Owned<VkSurfaceKHR> headless = windowed ? Owned<VkSurfaceKHR>() : headless_surface(instance);
  std::optional<Device> device(std::in_place, instance, with_swapchains());
  std::optional<Application> second;
  std::optional<OwnCuda> cuda;
  if (std::ranges::count(arguments, "cuda") != 0) cuda.emplace();
  Pictures pictures(*device);
  VkSurfaceKHR surface = window ? window->surface() : headless;
  std::unique_ptr<Swapchain> swapchain;
  std::optional<Image> target;
  const auto replace_swapchain = [&](VkExtent2D size) {
    const SwapchainOptions options{
        .size = size, .image_count = 5, .old = swapchain ? *swapchain : VkSwapchainKHR{}};
    swapchain = std::make_unique<Swapchain>(*device, surface, options);
  };

  std::array<char, 64> buffer{};
  while (std::fgets(buffer.data(), buffer.size(), stdin)) {
    const std::string line = buffer.data();
    const size_t space = line.find(' ');
    const std::string value = line.substr(space + 1, line.size() - space - 2);
    if (line.starts_with("resize")) {
      if (window) window->resize(parse_size(value));
      replace_swapchain(parse_size(value));
    } else if (line.starts_with("fit")) {
      replace_swapchain(size_of(*device, surface));
      std::printf("size %ux%u\n", swapchain->size().width, swapchain->size().height);
    } else if (line.starts_with("window")) {
      window.value().resize(parse_size(value));
    } else if (line.starts_with("target")) {
      target.emplace(*device, image_info(parse_size(value), VK_FORMAT_R8G8B8A8_UNORM,
                                         VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT));
    } else if (line.starts_with("try")) {
      std::printf("result %d\n", swapchain->present(pictures.draw(*swapchain)));
    } else if (line.starts_with("device")) {
      swapchain.reset();
      pictures.forget();
      device.emplace(instance, with_swapchains());
    } else if (line.starts_with("second")) {
      second.emplace(InstanceOptions{.application = value.c_str()});
    } else if (line.starts_with("show")) {
      pictures.show(*swapchain, std::stoi(value));
    } else if (line.starts_with("repeat")) {
      repeat(*device, *swapchain, std::stoi(value));
    } else if (line.starts_with("shuffle")) {
      for (int round = std::stoi(value); round > 0; --round) shuffle(*swapchain, pictures);
    } else {
      expect(line.starts_with("resources"), "a known command");
      device->wait_idle();
      pictures.forget();
      print_resources(cuda);
    }
    std::puts("done");
  }
}

}  // namespace

Scenarios driven_scenarios() { return {{"driven", driven}}; }

}  // namespace cupost::client
