// What all hooks share. A hook finds its object, calls one method and returns.
#pragma once

#include "common/log.hpp"
#include "layer/device.hpp"
#include "layer/vulkan/layer_kit.hpp"

namespace cupost {

using Instances = layer_kit::Registry<Instance>;
using Devices = layer_kit::Registry<Device>;

/// The barrier that no exception crosses. What can fall back to passing frames through has done so further
/// in, so what arrives here is the driver's own error, or a lack of memory.
template <class Body>
VkResult guarded(Body body) noexcept {
  try {
    return body();
  } catch (const VulkanError& error) {
    return error.result();
  } catch (const std::exception& error) {
    log::error("{}", error.what());
  } catch (...) {
    log::error("an unknown exception reached the layer");
  }
  return VK_ERROR_OUT_OF_HOST_MEMORY;
}

/// For the layer's own bookkeeping, whose failure is no reason to fail the application's call.
template <class Body>
void watching(Body body) noexcept {
  guarded([&] {
    body();
    return VK_SUCCESS;
  });
}

/// Null for any other function.
PFN_vkVoidFunction find_swapchain_hook(std::string_view name);
PFN_vkVoidFunction find_imageless_hook(std::string_view name);
PFN_vkVoidFunction find_surface_hook(std::string_view name);

}  // namespace cupost
