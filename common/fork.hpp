// The application may fork at any moment. The child has none of the layer's threads, and every lock that
// one of them held stays locked. So whatever is global is either made anew there, or used under a ForkLock.
// Thread safe.
#pragma once

#include <atomic>
#include <memory>

#include "common/signals.hpp"

namespace cupost {

/// Differs between a process and each of its ancestors, without the system call that getpid() is.
unsigned fork_generation();

/// This process's own T, made at the first call; two threads may make one each, of which one is kept. It is
/// never destroyed, since applications call Vulkan from their exit handlers.
template <class T>
T& per_process() {
  struct Made {
    unsigned generation = fork_generation();
    T value{};
  };
  static constinit std::atomic<Made*> latest = nullptr;
  Made* seen = latest;
  while (seen == nullptr || seen->generation != fork_generation()) {
    auto made = std::make_unique<Made>();
    if (latest.compare_exchange_strong(seen, made.get())) seen = made.release();
  }
  return seen->value;
}

/// One lock for the whole process, which fork() waits for and no ended thread leaves behind. Take no other
/// under it, and do not log.
class ForkLock {
 public:
  ForkLock();
  ~ForkLock();
  ForkLock(const ForkLock&) = delete;
  ForkLock& operator=(const ForkLock&) = delete;

 private:
  SignalsDeferred deferred_;
};

}  // namespace cupost
