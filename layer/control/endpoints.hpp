// Finds the running applications that the cupost command can control.
#pragma once

#include <vector>

#include "layer/control/channel.hpp"

namespace cupost::control {

/// This user's, by process id. Throws Error.
std::vector<Endpoint> find_endpoints();

}  // namespace cupost::control
