// The built-in stages, compiled for the host. Thread safe.
#pragma once

#include "cuda/graph/pass.hpp"

namespace cupost {

/// What runs a pass with this main stage and size.
HostKernel host_kernel_for(const PassArguments& arguments);

}  // namespace cupost
