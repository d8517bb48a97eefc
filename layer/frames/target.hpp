// Something whose frames are filtered: a swapchain, or one layer of an offscreen image. It keeps the chain
// that the config gives it prepared. Thread safe, but its frames come from one thread at a time.
#pragma once

#include "layer/frames/filter_context.hpp"

namespace cupost {

class Target {
 public:
  /// Results are fitted to `result_size`. `queue_computes` says whether its frames will come on such a queue.
  Target(FilterContext& context, std::string name, const FrameFormat& format, Extent result_size,
         bool queue_computes);
  virtual ~Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;

  const std::string& name() const { return name_; }
  const FrameFormat& format() const { return format_; }
  const FrameFormat& result_format() const { return result_format_; }

  /// Swaps in the current config's values, and a new chain only if they need one. If that fails, it says why
  /// and keeps the chain that it has. Slow; frames go on meanwhile.
  void prepare() noexcept;

  /// Counts a frame, and returns its job unless it is to pass unfiltered, as it does without `wanted`.
  std::optional<Job> next_job(uint32_t source, bool wanted = true);

  /// Waits for a running prepare(), and lets go of the chain and the resources without waiting for the GPU.
  void close();

  /// For a target that the application is replacing: its memory no longer counts against the config's limit.
  void end_reservation();

  TargetStatus status() const;

  /// The last submission that used the target's images, which the next waits for, and where that went.
  TimelinePoint last_use;
  const Queue* last_queue = nullptr;

 protected:
  virtual Chain chain_in(const Config& config) const = 0;
  /// The format with the colour space that this config gives it.
  virtual FrameFormat format_in(const Config& /*config*/) const { return format_; }
  /// Asked when a route is first to run a chain on the target. Throws Error.
  virtual TargetSource source() = 0;

  FilterContext& context_;

 private:
  using Clock = std::chrono::steady_clock;

  struct Prepared {
    std::shared_ptr<PreparedChain> chain;
    std::shared_ptr<const Parameters> parameters;
  };

  // With `preparing_` held, under which `chain_` does not change.
  /// Empty unless the config's chain differs from the running one in values alone.
  Prepared with_new_values(const LoadedConfig& loaded);
  /// Empty if there is nothing to run.
  Prepared with_new_graph(const LoadedConfig& loaded);
  /// Reserves the graph's memory, and chooses and starts its route.
  Route& provide_for(const LoadedConfig& loaded, const Graph& graph);

  const std::string name_;
  const FrameFormat format_;
  const FrameFormat result_format_;
  const bool queue_computes_;

  std::mutex preparing_;  // taken before the other, and guards these
  bool closed_ = false;
  const Route* route_ = nullptr;
  std::shared_ptr<TargetResources> resources_;
  MemoryBudget::Reservation reservation_;

  mutable std::mutex mutex_;
  std::shared_ptr<PreparedChain> chain_;
  std::shared_ptr<const Parameters> parameters_;
  std::string description_ = "empty";
  std::string problem_;
  uint64_t frames_ = 0;
  uint32_t age_ = 0;
  Clock::time_point first_frame_;
  Clock::time_point latest_frame_;
  double mean_interval_ = 0;  // in seconds
};

}  // namespace cupost
