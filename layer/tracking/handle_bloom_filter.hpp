// Tells in one load that a handle is of no interest, which is all that most recorded commands need.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "layer/vulkan/handle_hash.hpp"

namespace cupost::tracking {

/// A counting Bloom filter with one hash. Reading needs no lock: an application records a command on an
/// object only after the call that added it has returned. Changes need the owner's lock.
class HandleBloomFilter {
 public:
  bool may_hold(const void* handle) const {
    return counts_[hash_of(handle, kBits)].load(std::memory_order_relaxed) != 0;
  }

  void add(const void* handle) { change(handle, 1); }
  void remove(const void* handle) { change(handle, -1); }

 private:
  static constexpr int kBits = 12;

  /// A count that has once been full stays so, which costs time and no more.
  void change(const void* handle, int by) {
    std::atomic<uint8_t>& count = counts_[hash_of(handle, kBits)];
    if (count != UINT8_MAX) count = static_cast<uint8_t>(count + by);
  }

  std::array<std::atomic<uint8_t>, 1U << kBits> counts_{};
};

}  // namespace cupost::tracking
