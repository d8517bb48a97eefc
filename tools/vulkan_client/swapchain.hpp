// Surfaces, swapchains and the loop of a frame. The device outlives them, and a surface its swapchains.
#pragma once

#include "tools/vulkan_client/resources.hpp"

namespace cupost::client {

/// What an instance needs for headless_surface, and for a Window.
inline std::vector<const char*> headless_extensions() {
  return {"VK_KHR_surface", "VK_EXT_headless_surface"};
}
inline std::vector<const char*> window_extensions() { return {"VK_KHR_surface", "VK_KHR_xcb_surface"}; }

/// Most drivers have no such surface; the virtual display has.
Owned<VkSurfaceKHR> headless_surface(const Instance& instance);

struct SwapchainOptions {
  VkExtent2D size{};
  VkFormat format = VK_FORMAT_B8G8R8A8_UNORM;
  VkColorSpaceKHR color_space = VK_COLOR_SPACE_SRGB_NONLINEAR_KHR;
  VkImageUsageFlags usage = VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
  uint32_t image_count = 3;
  VkSwapchainCreateFlagsKHR flags = 0;
  const void* next = nullptr;
  VkSwapchainKHR old = VK_NULL_HANDLE;
  /// The queue families that use the images, if more than one does without transferring them.
  std::vector<uint32_t> shared_by;
  uint32_t layers = 1;
};

/// An acquired image and all that is needed to draw it.
struct Frame {
  uint32_t index = 0;
  VkImage image = VK_NULL_HANDLE;
  Commands commands;
  Owned<VkSemaphore> acquired;
  Owned<VkSemaphore> drawn;

  /// Submits `commands` between the two semaphores.
  void submit() { commands.submit(acquired, drawn); }
};

class Swapchain {
 public:
  /// Draws and presents on `queue`: by default, the device's first.
  Swapchain(const Device& device, VkSurfaceKHR surface, const SwapchainOptions& options, Queue queue = {});
  Swapchain(const Swapchain&) = delete;
  Swapchain& operator=(const Swapchain&) = delete;
  /// Waits for the queue, so no other thread may be using it.
  ~Swapchain();

  operator VkSwapchainKHR() const { return handle_; }
  VkExtent2D size() const { return size_; }
  std::span<Frame> frames() { return frames_; }

  /// Blocks until there is an image, and its last commands are done.
  Frame& acquire();
  /// Returns errors as well, since out of date is no failure.
  VkResult present(const Frame& frame, const void* next = nullptr) const;

  /// A whole frame: acquires, uploads unpadded rows from `pixels`, and presents. Throws on errors.
  void show(VkBuffer pixels, VkDeviceSize offset = 0);

  /// Destroys the Vulkan swapchain as early as an application may: once its own commands are done.
  void destroy_handle();

 private:
  const Device& device_;
  Queue queue_;
  VkExtent2D size_;
  Owned<VkSwapchainKHR> handle_;
  std::vector<Frame> frames_;
  Owned<VkSemaphore> spare_;
};

}  // namespace cupost::client
