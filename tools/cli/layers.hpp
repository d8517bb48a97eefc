// The variables that make the Vulkan loader find and enable this installation's layers.
#pragma once

#include "tools/cli/process.hpp"

namespace cupost::cli {

constexpr const char* kFilterLayer = "VK_LAYER_CUPOST_filters";
constexpr const char* kManifest = "VkLayer_cupost.json";

/// Even if it is empty, which the loader does not take for unset.
bool is_set(const char* variable);

/// Whether the user has switched the layer off with CUPOST_DISABLE.
bool is_disabled();

/// Where the loader looks for the folder `vulkan`.
std::vector<std::string> loader_folders();

/// XDG_DATA_DIRS, or its default.
std::vector<std::string> data_folders();

/// Its manifests put the layer ahead of overlays, if it is in XDG_CONFIG_DIRS. The package has them in /etc
/// instead.
std::string early_folder();
/// XDG_CONFIG_DIRS, or its default, behind that one.
std::string config_folders_after(const std::string& first);

/// They get round the loader's own variables, and leave other layers as those have them. With
/// `virtual_display`, that goes under the filters and under any other layer.
Variables layer_variables(bool virtual_display);

}  // namespace cupost::cli
