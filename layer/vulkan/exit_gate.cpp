#include "layer/vulkan/exit_gate.hpp"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "common/fork.hpp"

namespace cupost {
namespace {

struct Gate {
  std::atomic<int> inside = 0;
  std::atomic<bool> closed = false;
  std::atomic<void (*)()> last_words = nullptr;
};

void close_gate() {
  Gate& gate = per_process<Gate>();
  if (gate.closed) return;
  if (const auto last_words = gate.last_words.load()) last_words();
  gate.closed = true;
  for (int waited = 0; gate.inside > 0 && waited < 2000; ++waited) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

ExitGate::ExitGate() {
  ++per_process<Gate>().inside;
  open_ = !per_process<Gate>().closed;
}

ExitGate::~ExitGate() { --per_process<Gate>().inside; }

void ExitGate::close_at_exit(void (*last_words)()) {
  if (last_words != nullptr) per_process<Gate>().last_words = last_words;
  std::atexit(close_gate);
}

}  // namespace cupost
