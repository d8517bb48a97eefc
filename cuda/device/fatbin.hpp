// The built-in kernels as nvcc left them: machine code for each GPU generation, and PTX.
#pragma once

#include <span>

extern "C" const char cupost_fatbin_begin[];
extern "C" const char cupost_fatbin_end[];

namespace cupost {

inline std::span<const char> built_in_kernels() { return {cupost_fatbin_begin, cupost_fatbin_end}; }

}  // namespace cupost
