// For tables that are indexed by a Vulkan handle.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cupost {

/// Of that many bits. Fibonacci hashing, since some drivers' handles are aligned pointers and others' are
/// counters.
inline size_t hash_of(const void* handle, int bits) {
  return reinterpret_cast<uintptr_t>(handle) * 0x9E3779B97F4A7C15U >> (64 - bits);
}

}  // namespace cupost
