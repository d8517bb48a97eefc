// What compiled kernels need of a GPU. CUDA would tell, but only in a context, and a launch from Vulkan that
// asks for too much loses the device.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cupost::kernel_files {

struct Usage {
  unsigned shared_bytes = 0;
  unsigned most_threads = 1024;  ///< in a block, by the registers and the launch bounds
};

/// The worst among the entries, from what `ptxas -v` said and from the PTX. Throws an Error if the log does
/// not cover them.
Usage read_usage(std::string_view log, std::string_view ptx, const std::vector<std::string>& entries);

}  // namespace cupost::kernel_files
