// Tells in one load that a handle is of no interest, which is all that most recorded commands need.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace cupost::tracking {

/// A counting Bloom filter with one hash. Reading needs no lock: an application records a command on an
/// object only after the call that added it has returned. Changes need the owner's lock.
class HandleBloomFilter {
 public:
  bool may_hold(const void* handle) const {
    return counts_[slot(handle)].load(std::memory_order_relaxed) != 0;
  }

  void add(const void* handle) { change(handle, 1); }
  void remove(const void* handle) { change(handle, -1); }

 private:
  static constexpr int kBits = 12;

  /// Fibonacci hashing, since some drivers' handles are aligned pointers and others' are counters.
  static size_t slot(const void* handle) {
    return reinterpret_cast<uintptr_t>(handle) * 0x9E3779B97F4A7C15U >> (64 - kBits);
  }

  /// A count that has once been full stays so, which costs time and no more.
  void change(const void* handle, int by) {
    std::atomic<uint8_t>& count = counts_[slot(handle)];
    if (count != UINT8_MAX) count = static_cast<uint8_t>(count + by);
  }

  std::array<std::atomic<uint8_t>, 1U << kBits> counts_{};
};

}  // namespace cupost::tracking
