// The virtual display's settings, from the variables that begin with CUPOST_DISPLAY_.
#pragma once

#include <vulkan/vulkan_core.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace cupost::display {

struct Settings {
  /// Throws an Error that names the variable and the cause.
  static Settings from_environment();

  /// Where this frame is to be saved, or nothing.
  std::optional<std::string> path_for(uint64_t frame) const;

  /// Without it, the application chooses.
  std::optional<VkExtent2D> size;
  std::vector<VkSurfaceFormatKHR> formats;
  std::string save;
  /// Empty for all.
  std::set<uint64_t> frames{0};
};

}  // namespace cupost::display
