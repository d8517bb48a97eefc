// An X server for applications that insist on a window where there is no display.
#pragma once

#include "tools/cli/process.hpp"

namespace cupost::cli {

/// Starts an Xvfb that ends with this process, whichever program that has become by then, and that only
/// this user can reach. Returns the variables that lead to it; none where Xvfb is missing or fails.
Variables start_x_server();

}  // namespace cupost::cli
