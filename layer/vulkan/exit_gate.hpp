// An application may call exit() with everything still alive. The drivers' exit handlers then take them
// apart, so the layer's own threads must have stopped calling them. Thread safe.
#pragma once

#include <chrono>

namespace cupost {

/// Held by a background thread around its calls into Vulkan and CUDA.
class ExitGate {
 public:
  ExitGate();
  ~ExitGate();
  ExitGate(const ExitGate&) = delete;
  ExitGate& operator=(const ExitGate&) = delete;

  bool is_open() const { return open_; }

  /// Exit handlers run in reverse order, so call this after starting a driver. `last_words`, if given, is
  /// called from then on before the gate closes.
  static void close_at_exit(void (*last_words)() = nullptr);

  /// Wine's server kills a process that is still there half a second after it has ended.
  static void hurry();
  /// How long a step of the exit may wait.
  static std::chrono::milliseconds patience(std::chrono::milliseconds usual,
                                            std::chrono::milliseconds hurried);

 private:
  bool open_;
};

}  // namespace cupost
