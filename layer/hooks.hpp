// The hook table, and what all hooks share. Each Vulkan function has at most one hook, which finds its
// objects, calls a method of each and returns.
#pragma once

#include "common/log.hpp"
#include "layer/device.hpp"
#include "layer/vulkan/layer_kit.hpp"

namespace cupost {

using Instances = layer_kit::Registry<Instance>;
using Devices = layer_kit::Registry<Device>;
using Allocator = const VkAllocationCallbacks*;

/// A row of the table. A device gets the hook only if it has one of the needs, and the function exists.
struct DeviceHook {
  template <class Function>
  DeviceHook(std::string_view name, Function* function, unsigned needs)
      : name(name), function(reinterpret_cast<PFN_vkVoidFunction>(function)), needs(needs) {}

  std::string_view name;  ///< without KHR at its end: one hook serves both spellings
  PFN_vkVoidFunction function;
  unsigned needs;
};

// The table's sections.
std::span<const DeviceHook> object_hooks();
std::span<const DeviceHook> command_hooks();
std::span<const DeviceHook> queue_hooks();
std::span<const DeviceHook> swapchain_hooks();

// The loader asks the instance for these, the second although it takes a device. Null for any other name.
PFN_vkVoidFunction find_surface_hook(std::string_view name);
PFN_vkVoidFunction find_naming_hook(std::string_view name);

// Only under `render_scale`: for the instance, and for a device above the table. Null for any other name.
PFN_vkVoidFunction find_surface_size_hook(std::string_view name);
PFN_vkVoidFunction find_crop_hook(std::string_view name);

// Only where depth or the HUD is looked for: between those and the table.
PFN_vkVoidFunction find_scene_hook(std::string_view name);

inline std::string_view without_khr(std::string_view name) {
  return name.ends_with("KHR") ? name.substr(0, name.size() - 3) : name;
}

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
void logging_failure(Body body) noexcept {
  guarded([&] {
    body();
    return VK_SUCCESS;
  });
}

/// Most hooks only watch a call go by, and are made from a lambda that gets the device and the arguments.
template <auto Function, class Watcher>
struct Watched;

template <class Result, class Handle, class... Arguments,
          Result (*DeviceFunctions::*Function)(Handle, Arguments...), class Watcher>
struct Watched<Function, Watcher> {
  static Result before(Handle handle, Arguments... arguments) {
    Device& device = Devices::at(handle);
    logging_failure([&] { Watcher()(device, handle, arguments...); });
    return (device.vulkan.*Function)(handle, arguments...);
  }

  static Result after(Handle handle, Arguments... arguments) {
    Device& device = Devices::at(handle);
    if constexpr (std::is_void_v<Result>) {
      (device.vulkan.*Function)(handle, arguments...);
      logging_failure([&] { Watcher()(device, handle, arguments...); });
    } else {
      const VkResult result = (device.vulkan.*Function)(handle, arguments...);
      if (result == VK_SUCCESS) logging_failure([&] { Watcher()(device, handle, arguments...); });
      return result;
    }
  }
};

template <auto Function, class Watcher>
DeviceHook watch_before(std::string_view name, Watcher, unsigned needs = Device::tracks_commands) {
  return {name, Watched<Function, Watcher>::before, needs};
}

/// The watcher sees only calls that succeed.
template <auto Function, class Watcher>
DeviceHook watch_after(std::string_view name, Watcher, unsigned needs = Device::tracks_commands) {
  return {name, Watched<Function, Watcher>::after, needs};
}

}  // namespace cupost
