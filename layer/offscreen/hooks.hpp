// What the hooks of offscreen rules share. Most only watch a call go by, and are made from a lambda that gets
// the device's Offscreen and the call's arguments.
#pragma once

#include "layer/hooks.hpp"
#include "layer/offscreen/offscreen.hpp"

namespace cupost::offscreen {

/// The names have no KHR at their end.
PFN_vkVoidFunction find_command_hook(std::string_view name);
PFN_vkVoidFunction find_object_hook(std::string_view name);

template <auto Function, class Watcher>
struct Watched;

template <class Result, class Handle, class... Arguments,
          Result (*Functions::*Function)(Handle, Arguments...), class Watcher>
struct Watched<Function, Watcher> {
  static Result before(Handle handle, Arguments... arguments) {
    Offscreen& self = Offscreen::of(handle);
    watching([&] { Watcher()(self, handle, arguments...); });
    return (self.below.*Function)(handle, arguments...);
  }

  static Result after(Handle handle, Arguments... arguments) {
    Offscreen& self = Offscreen::of(handle);
    if constexpr (std::is_void_v<Result>) {
      (self.below.*Function)(handle, arguments...);
      watching([&] { Watcher()(self, handle, arguments...); });
    } else {
      const VkResult result = (self.below.*Function)(handle, arguments...);
      if (result == VK_SUCCESS) watching([&] { Watcher()(self, handle, arguments...); });
      return result;
    }
  }
};

template <auto Function, class Watcher>
layer_kit::Hook watch_before(std::string_view name, Watcher) {
  return {name, Watched<Function, Watcher>::before};
}

/// The watcher sees only calls that succeed.
template <auto Function, class Watcher>
layer_kit::Hook watch_after(std::string_view name, Watcher) {
  return {name, Watched<Function, Watcher>::after};
}

}  // namespace cupost::offscreen
