// Threads that behave as guests.
#pragma once

#include <pthread.h>

#include <csignal>
#include <thread>
#include <utility>

#include "cuda/base/log.hpp"

namespace cupost {

/// Holds back this thread's signals for as long as it lives.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t previous_{};
};

/// Starts a named thread that takes none of the application's signals and lets no exception end the
/// process. `name` has at most 15 characters and outlives the thread.
template <class Body>
std::thread start_thread(const char* name, Body body) {
  const SignalsBlocked blocked;
  return std::thread([name, body = std::move(body)]() mutable {
    pthread_setname_np(pthread_self(), name);
    try {
      body();
    } catch (const std::exception& error) {
      log::error("thread {} stopped: {}", name, error.what());
    }
  });
}

}  // namespace cupost
