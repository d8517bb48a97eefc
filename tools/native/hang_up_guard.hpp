// Frees a server's streams when its application dies. They may be waiting for a frame that never comes, while
// the thread that waits for them holds the GIL, so this cannot be left to Python. Thread safe.
#pragma once

#include <mutex>
#include <thread>
#include <vector>

#include "common/files.hpp"

namespace cupost::native {

class HangUpGuard {
 public:
  /// The socket must outlive it. Throws Error.
  explicit HangUpGuard(int socket);
  ~HangUpGuard();
  HangUpGuard(const HangUpGuard&) = delete;
  HangUpGuard& operator=(const HangUpGuard&) = delete;

  /// The RemoteSignals of all rings, each of which stays mapped until a later call leaves it out.
  void watch(std::vector<uintptr_t> signals);

 private:
  void release_streams();

  const unsigned generation_;
  UniqueFd stop_;
  std::mutex mutex_;
  std::vector<uintptr_t> signals_;
  std::unique_ptr<std::thread> thread_;
};

}  // namespace cupost::native
