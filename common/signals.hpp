// Keeping the application's signals and the layer's work apart.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <csignal>
#include <ctime>
#include <initializer_list>

namespace cupost {

/// Holds back this thread's signals and its cancellation for a scope, which must therefore be short. A
/// handler may end the thread, as Wine's does, and must not find it with a lock held or a frame half queued.
class SignalsDeferred {
 public:
  SignalsDeferred() {
    sigset_t deferred;
    sigfillset(&deferred);
    // These cannot wait, and drivers and tracers handle some of them.
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) sigdelset(&deferred, fault);
    pthread_sigmask(SIG_BLOCK, &deferred, &mask_);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation_);
  }
  ~SignalsDeferred() {
    pthread_setcancelstate(cancellation_, nullptr);
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
  }
  SignalsDeferred(const SignalsDeferred&) = delete;
  SignalsDeferred& operator=(const SignalsDeferred&) = delete;

 private:
  sigset_t mask_{};
  int cancellation_ = 0;
};

/// Returns call(), which writes to a file or resizes one, with errno as that left it. The SIGPIPE or SIGXFSZ
/// of a failure is dropped, and a terminal sends no SIGTTOU to a thread that blocks it.
template <class Call>
auto without_signals(Call call) {
  const SignalsDeferred deferred;
  sigset_t earlier;
  sigpending(&earlier);
  const auto result = call();
  const int cause = errno;
  const int raised = cause == EPIPE ? SIGPIPE : cause == EFBIG ? SIGXFSZ : 0;
  if (result < 0 && raised != 0 && sigismember(&earlier, raised) == 0) {
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, raised);
    const timespec at_once{};
    sigtimedwait(&ours, nullptr, &at_once);
  }
  errno = cause;
  return result;
}

}  // namespace cupost
