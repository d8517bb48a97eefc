// The variables that make the Vulkan loader find and enable this installation's layers.
#pragma once

#include "tools/cli/process.hpp"

namespace cupost::cli {

/// XDG_DATA_DIRS, or its default.
std::vector<std::string> data_folders();

/// With `virtual_display`, that goes under the filters and under any other layer.
Variables layer_variables(bool virtual_display);

}  // namespace cupost::cli
