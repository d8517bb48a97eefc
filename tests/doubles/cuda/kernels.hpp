// The built-in kernels, played by their versions for the processor.
#pragma once

#include <string_view>

#include "tests/doubles/cuda/objects.hpp"

namespace cupost::doubles {

/// A CUfunction is one of these: it copies a launch's parameters into the work that they ask for.
using Kernel = Work (*)(void** parameters);

/// Null for a name that no built-in kernel has.
Kernel kernel_named(std::string_view symbol);

}  // namespace cupost::doubles
