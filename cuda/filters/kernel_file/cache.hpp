// Compiled kernels on disk, under XDG_CACHE_HOME. Any number of threads and processes may share them. The
// cache never fails: what cannot be read is compiled again, and what cannot be written is not kept.
#pragma once

#include "cuda/filters/kernel_file/compiler.hpp"

namespace cupost::kernel_files {

struct CacheEntry {
  Compiled compiled;
  /// False if the compiler has since been changed or removed, or another may be found now. Telling so does
  /// not take opening it.
  bool has_current_compiler;
};

/// `key` holds all that went into the code but the compiler.
std::optional<CacheEntry> find_in_cache(const std::string& key);

void add_to_cache(const std::string& key, const std::string& compiler_path, const Compiled& compiled);

}  // namespace cupost::kernel_files
