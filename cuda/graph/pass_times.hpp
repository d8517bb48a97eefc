// The time that each pass of a plan takes, from samples. Thread safe.
#pragma once

#include <algorithm>
#include <array>
#include <mutex>

#include "cuda/graph/plan.hpp"

namespace cupost {

class PassTimes {
 public:
  /// Timing a pass on the GPU costs a little, so only some frames are timed.
  static bool is_sampled(const FrameValues& frame) { return frame.age < 4 || frame.age % 64 == 0; }

  explicit PassTimes(const Plan& plan) {
    for (const Pass& pass : plan.passes) passes_.push_back({pass.name});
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

  mutable std::mutex mutex_;
  std::vector<Samples> passes_;
};

}  // namespace cupost
