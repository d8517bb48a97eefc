// A tap's locks against what an application's threads may do: fork, and be ended by a signal.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "common/text.hpp"
#include "cuda/filters/sharing/server.hpp"
#include "cuda/filters/sharing/tap_exchange.hpp"

namespace cupost::sharing {
namespace {

using namespace std::chrono_literals;

TapRing make_ring(const char* name, Signals& signals) {
  TapRing ring;
  ring.settings.name = formatted("unit-{}-{}", getpid(), name);
  ring.layout.buffers = 2;
  ring.signals = &signals;
  return ring;
}

struct TestTap {
  explicit TestTap(const char* name) : ring(make_ring(name, signals)), outlet(ring) {}

  Signals signals{};
  TapRing ring;
  Outlet<TapExchange> outlet;
};

/// The wait status of a child that runs `body` and exits. One that hangs is ended by SIGALRM.
template <class Body>
int status_of_child(Body body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    body();
    std::exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

class TapLocks : public testing::Test {
  void SetUp() override {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "a sanitizer's own locks do not survive a fork among threads";
#endif
  }
};

TEST_F(TapLocks, AChildForkedAtAnyMomentCanUseTaps) {
  std::optional<TestTap> inherited(std::in_place, "steady");
  const std::jthread offering([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) inherited->outlet.offer({});
  });
  const std::jthread changing([](const std::stop_token& stop) {
    while (!stop.stop_requested()) const TestTap passing("passing");
  });
  for (int round = 0; round < 100; ++round) {
    const int status = status_of_child([&] {
      inherited->outlet.offer({});
      inherited.reset();
      TestTap("own").outlet.offer({});
    });
    ASSERT_EQ(status, 0) << "in round " << round;
  }
}

TEST_F(TapLocks, AThreadThatNeverReturnsFromASignalLeavesNoLock) {
  for (int round = 0; round < 30; ++round) {
    const int status = status_of_child([] {
      static std::atomic<int> offers = 0;
      static std::atomic<bool> has_stopped = false;
      std::signal(SIGUSR1, [](int /*signal*/) {
        has_stopped = true;
        while (true) pause();
      });
      static auto* const tap = new TestTap("ended");
      std::thread thread([] {
        for (;; ++offers) tap->outlet.offer({});
      });
      while (offers < 1000) std::this_thread::sleep_for(100us);
      pthread_kill(thread.native_handle(), SIGUSR1);
      thread.detach();
      while (!has_stopped) std::this_thread::sleep_for(100us);
      tap->outlet.offer({});
      if (status_of_child([] {}) != 0) std::abort();
    });
    ASSERT_EQ(status, 0) << "in round " << round;
  }
}

}  // namespace
}  // namespace cupost::sharing
