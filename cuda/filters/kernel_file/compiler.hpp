// From a kernel file to machine code, by way of NVRTC and a cache on disk. It needs no GPU. Thread safe.
#pragma once

#include "cuda/filters/kernel_file/source.hpp"

namespace cupost::kernel_files {

struct Compiled {
  std::string code;      ///< a cubin, or PTX for a GPU that is newer than the compiler
  std::string process;   ///< the symbol of `process`, where the file has one
  std::string warnings;  ///< the compiler's, in one line
};

/// `architecture` is such as 90. Throws an Error that gives the user's file and line, or says how to get
/// NVRTC.
Compiled compile(const Source& source, int architecture);

}  // namespace cupost::kernel_files
