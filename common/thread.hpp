// Threads that behave as guests.
#pragma once

#include <pthread.h>

#include <csignal>
#include <thread>
#include <utility>

#include "common/log.hpp"

namespace cupost {

/// Starts a named thread that takes none of the application's signals and lets no exception end the
/// process. `name` has at most 15 characters and outlives the thread.
template <class Body>
std::thread start_thread(const char* name, Body body) {
  struct SignalsBlocked {
    SignalsBlocked() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &previous);
    }
    ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous, nullptr); }
    sigset_t previous{};
  } const blocked;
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
