// The hooks of a device that presents, and those that tell which X11 windows are the application's.
#include "layer/hooks.hpp"

#include "layer/process.hpp"
#include "layer/swapchain/swapchains.hpp"

namespace cupost {
namespace {

Swapchains& swapchains(const void* handle) { return *Devices::at(handle).swapchains; }

VkResult create_swapchain(VkDevice device, const VkSwapchainCreateInfoKHR* info,
                          const VkAllocationCallbacks* allocator, VkSwapchainKHR* swapchain) {
  return guarded([&] { return swapchains(device).create(*info, allocator, swapchain); });
}

void destroy_swapchain(VkDevice device, VkSwapchainKHR swapchain, const VkAllocationCallbacks* allocator) {
  watching([&] { swapchains(device).destroy(swapchain, allocator); });
}

VkResult get_images(VkDevice device, VkSwapchainKHR swapchain, uint32_t* count, VkImage* images) {
  return guarded([&] { return swapchains(device).get_images(swapchain, count, images); });
}

VkResult present(VkQueue queue, const VkPresentInfoKHR* info) {
  return guarded([&] { return swapchains(queue).present(queue, *info); });
}

VkResult create_image(VkDevice device, const VkImageCreateInfo* info, const VkAllocationCallbacks* allocator,
                      VkImage* image) {
  return guarded([&] { return swapchains(device).create_image(*info, allocator, image); });
}

void destroy_image(VkDevice handle, VkImage image, const VkAllocationCallbacks* allocator) {
  Device& device = Devices::at(handle);
  device.swapchains->forget_image(image);
  device.onward.DestroyImage(handle, image, allocator);
}

template <PFN_vkBindImageMemory2 DeviceFunctions::*Bind>
VkResult bind_images(VkDevice handle, uint32_t count, const VkBindImageMemoryInfo* infos) {
  Device& device = Devices::at(handle);
  return guarded([&] { return device.swapchains->bind_images(device.onward.*Bind, {infos, count}); });
}

VkResult create_view(VkDevice device, const VkImageViewCreateInfo* info,
                     const VkAllocationCallbacks* allocator, VkImageView* view) {
  return guarded([&] { return swapchains(device).create_view(*info, allocator, view); });
}

/// The create infos of XCB and Xlib as far as the window, which is 32 bits in both. Their own declarations
/// would need the headers of each.
struct X11SurfaceCreateInfo {
  VkStructureType type;
  const void* next;
  VkFlags flags;
  void* connection;
  uint32_t window;
};

template <PFN_vkVoidFunction Instance::*Below>
VkResult create_x11_surface(VkInstance instance, const X11SurfaceCreateInfo* info,
                            const VkAllocationCallbacks* allocator, VkSurfaceKHR* surface) {
  using Create =
      VkResult (*)(VkInstance, const X11SurfaceCreateInfo*, const VkAllocationCallbacks*, VkSurfaceKHR*);
  const auto create = reinterpret_cast<Create>(Instances::at(instance).*Below);
  const VkResult result = create(instance, info, allocator, surface);
  if (result == VK_SUCCESS) {
    watching([&] { Process::get().add_window(*surface, info->window); });
  }
  return result;
}

void destroy_surface(VkInstance instance, VkSurfaceKHR surface, const VkAllocationCallbacks* allocator) {
  watching([&] { Process::get().remove_window(surface); });
  Instances::at(instance).functions.DestroySurfaceKHR(instance, surface, allocator);
}

}  // namespace

PFN_vkVoidFunction find_swapchain_hook(std::string_view name) {
  const PFN_vkBindImageMemory2 bind = bind_images<&DeviceFunctions::BindImageMemory2>;
  const PFN_vkBindImageMemory2 bind_khr = bind_images<&DeviceFunctions::BindImageMemory2KHR>;
  static const auto hooks = std::to_array<layer_kit::Hook>({
      {"vkBindImageMemory2", bind},
      {"vkBindImageMemory2KHR", bind_khr},
      {"vkCreateImage", create_image},
      {"vkCreateImageView", create_view},
      {"vkCreateSwapchainKHR", create_swapchain},
      {"vkDestroyImage", destroy_image},
      {"vkDestroySwapchainKHR", destroy_swapchain},
      {"vkGetSwapchainImagesKHR", get_images},
      {"vkQueuePresentKHR", present},
  });
  return layer_kit::find_hook(hooks, name);
}

PFN_vkVoidFunction find_surface_hook(std::string_view name) {
  const auto create_xcb = create_x11_surface<&Instance::create_xcb_surface>;
  const auto create_xlib = create_x11_surface<&Instance::create_xlib_surface>;
  static const auto hooks = std::to_array<layer_kit::Hook>({
      {"vkCreateXcbSurfaceKHR", create_xcb},
      {"vkCreateXlibSurfaceKHR", create_xlib},
      {"vkDestroySurfaceKHR", destroy_surface},
  });
  return layer_kit::find_hook(hooks, name);
}

}  // namespace cupost
