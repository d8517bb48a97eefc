// From a kernel file to machine code, by way of NVRTC and a cache on disk. It needs no GPU. Thread safe.
#pragma once

#include "cuda/filters/kernel_file/source.hpp"
#include "cuda/filters/kernel_file/usage.hpp"

namespace cupost::kernel_files {

struct Compiled {
  std::string code;      ///< a cubin, or PTX for a GPU that is newer than the compiler
  std::string process;   ///< the symbol of `process`, where the file has one
  std::string warnings;  ///< the compiler's, in one line
  Usage usage;
};

/// The symbols of the file's kernels, given that of its `process`. The last is for 8-bit input.
std::vector<std::string> entries_of(const Source& source, const std::string& process);

/// `architecture` is such as 90. Throws an Error that gives the user's file and line, or says how to get
/// NVRTC.
Compiled compile(const Source& source, int architecture);

}  // namespace cupost::kernel_files
