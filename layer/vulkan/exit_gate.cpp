#include "layer/vulkan/exit_gate.hpp"

#include <atomic>
#include <cstdlib>
#include <thread>

#include "common/fork.hpp"

namespace cupost {
namespace {

struct Gate {
  std::atomic<int> inside = 0;
  std::atomic<bool> closed = false;
  std::atomic<bool> is_hurried = false;
  std::atomic<void (*)()> last_words = nullptr;
};

void close_gate() {
  Gate& gate = per_process<Gate>();
  if (gate.closed) return;
  if (const auto last_words = gate.last_words.load()) last_words();
  gate.closed = true;
  using namespace std::chrono_literals;
  const auto end = std::chrono::steady_clock::now() + ExitGate::patience(2s, 80ms);
  while (gate.inside > 0 && std::chrono::steady_clock::now() < end) std::this_thread::sleep_for(1ms);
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

void ExitGate::hurry() { per_process<Gate>().is_hurried = true; }

std::chrono::milliseconds ExitGate::patience(std::chrono::milliseconds usual,
                                             std::chrono::milliseconds hurried) {
  return per_process<Gate>().is_hurried ? hurried : usual;
}

}  // namespace cupost
