#include "layer/exit_gate.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

namespace cupost {
namespace {

std::atomic<int> inside = 0;
std::atomic<bool> closed = false;
std::atomic<pid_t> owner = 0;
std::atomic<void (*)()> farewell = nullptr;

void close_gate() {
  // A forked child has none of the threads, and perhaps their locks.
  if (getpid() != owner || closed) return;
  if (const auto last_words = farewell.load()) last_words();
  closed = true;
  for (int waited = 0; inside > 0 && waited < 2000; ++waited) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

ExitGate::ExitGate() {
  ++inside;
  open_ = !closed;
}

ExitGate::~ExitGate() { --inside; }

void ExitGate::close_at_exit(void (*last_words)()) {
  if (last_words != nullptr) farewell = last_words;
  owner = getpid();
  std::atexit(close_gate);
}

}  // namespace cupost
