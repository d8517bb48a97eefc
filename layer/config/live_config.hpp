// The config as the filtering sees it, and what the user steers it with, which change while the application
// runs. Thread safe.
#pragma once

#include <memory>

#include "layer/config/config.hpp"

namespace cupost {

/// What `reset` and `step` have said so far.
struct Steering {
  uint64_t resets = 0;
  uint32_t seed = 0;
  uint64_t steps = 0;
  std::optional<int64_t> tag;
  /// Seconds since the last reset, and of a step, once a step has had a length. Until then the wall clock
  /// counts.
  std::optional<double> time;
  double step_length = 0;
};

/// Taps that a command has put around a chain, for as long as it runs.
struct Recorder {
  std::optional<size_t> rule;  ///< its place; none for windows
  Chain before, after;
};

class LiveConfig {
 public:
  virtual ~LiveConfig() = default;

  /// The last good one. It takes a lock, so it is not for every frame.
  virtual std::shared_ptr<const LoadedConfig> config() const = 0;
  /// Whether filtering is switched on, without a lock.
  virtual bool is_enabled() const = 0;
  virtual Steering steering() const = 0;
  virtual std::vector<Recorder> recorders() const = 0;
};

}  // namespace cupost
