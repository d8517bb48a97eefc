// The time that each pass of a graph takes, from samples. Thread safe.
#pragma once

#include <algorithm>
#include <array>
#include <mutex>

#include "cuda/graph/graph.hpp"

namespace cupost {

/// How long a pass took lately, on the GPU where it runs there.
struct PassTime {
  std::string name;
  double microseconds = 0;
};

class PassTimes {
 public:
  /// Timing a pass on the GPU costs a little, so only some frames are timed. To be asked once a frame, by the
  /// thread that runs it.
  bool is_sampled(const FrameValues& frame) { return frames_++ < 4 || frame.age % 64 == 0; }

  explicit PassTimes(const Graph& graph) {
    for (const Pass& pass : graph.passes) passes_.push_back({pass.name});
  }

  void add(size_t pass, double microseconds) {
    const std::lock_guard lock(mutex_);
    Samples& samples = passes_[pass];
    samples.latest[samples.count++ % kKept] = microseconds;
  }

  /// The median of each pass's latest samples; 0 where there is none yet.
  std::vector<PassTime> medians() const {
    const std::lock_guard lock(mutex_);
    std::vector<PassTime> times;
    for (const Samples& samples : passes_) {
      std::vector<double> sorted(samples.latest.begin(),
                                 samples.latest.begin() + std::min(samples.count, kKept));
      std::sort(sorted.begin(), sorted.end());
      times.push_back({samples.name, sorted.empty() ? 0 : sorted[(sorted.size() - 1) / 2]});
    }
    return times;
  }

 private:
  static constexpr size_t kKept = 9;
  struct Samples {
    std::string name;
    std::array<double, kKept> latest{};
    size_t count = 0;
  };

  uint64_t frames_ = 0;
  mutable std::mutex mutex_;
  std::vector<Samples> passes_;
};

}  // namespace cupost
