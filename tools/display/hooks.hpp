// The virtual display's Vulkan functions, by name.
#pragma once

#include "common/log.hpp"
#include "tools/display/state.hpp"

namespace cupost::display {

PFN_vkVoidFunction find_surface_hook(std::string_view name);
PFN_vkVoidFunction find_device_hook(std::string_view name);

/// Keeps exceptions from reaching the loader.
template <class Body>
VkResult guarded(Body body) noexcept {
  try {
    return body();
  } catch (const Refused& refused) {
    return refused.result;
  } catch (const std::bad_alloc&) {
    return VK_ERROR_OUT_OF_HOST_MEMORY;
  } catch (const std::exception& error) {
    log::error("virtual display: {}", error.what());
    return VK_ERROR_INITIALIZATION_FAILED;
  }
}

}  // namespace cupost::display
