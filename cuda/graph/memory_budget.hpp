// The bound on the memory that one config may take, on the host and on devices together. Thread safe.
#pragma once

#include <atomic>
#include <memory>
#include <string_view>

namespace cupost {

class MemoryBudget : public std::enable_shared_from_this<MemoryBudget> {
 public:
  /// The config's key, and its default.
  static constexpr const char* kKey = "memory_limit_mib";
  static constexpr size_t kDefaultMebibytes = 8192;

  explicit MemoryBudget(size_t mebibytes) : mebibytes_(mebibytes) {}

  /// The bytes count against the limit until its last owner lets go.
  using Reservation = std::shared_ptr<const void>;

  /// To be called before allocating. Throws an Error that starts with `user` and names the limit.
  Reservation reserve(size_t bytes, std::string_view user);

 private:
  const size_t mebibytes_;
  std::atomic<size_t> reserved_ = 0;
};

/// Hands the heap's free pages back to the system, which free() alone does not.
void give_back_free_memory();

}  // namespace cupost
