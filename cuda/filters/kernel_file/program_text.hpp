// The text that NVRTC is given for a kernel file: the file itself, between runtime.cuh and entry.cuh.
#pragma once

#include "cuda/filters/kernel_file/source.hpp"

namespace cupost::kernel_files {

std::string program_text(const Source& source);

/// What the program calls the kernel of a file that has a `process`.
const char* process_name(const Source& source);

}  // namespace cupost::kernel_files
