// Something whose frames are filtered: a swapchain or an offscreen image. It keeps a program for the chain
// that the config gives it. Thread safe, but its frames come from one thread at a time.
#pragma once

#include "layer/control/controlled.hpp"
#include "layer/routes/lane.hpp"

namespace cupost {

class Device;

class Target {
 public:
  Target(Device& device, std::string name, const FrameFormat& format);
  virtual ~Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;

  const std::string& name() const { return name_; }
  const FrameFormat& format() const { return format_; }

  /// Swaps in parameters for the current config, and a new program only if they need one. If that fails, it
  /// says why and keeps the program that it has. Slow; frames go on meanwhile.
  void prepare() noexcept;

  /// Counts a frame, and returns its job unless it is to pass unfiltered, as it does without `wanted`.
  std::optional<Job> next_job(uint32_t source, bool wanted = true);

  /// The last round that used the target's images. The next round must wait for it.
  Milestone last_use;

  /// Waits for a running prepare(), and lets go of the program and the canvas without waiting for the GPU.
  void close();

  /// For a target that the application is replacing: its memory no longer counts against the config's limit.
  void end_reservation();

  TargetStatus status() const;

 protected:
  virtual const Chain& chain_of(const Config& config) const = 0;
  /// The format with the colour space that this config gives it.
  virtual FrameFormat format_in(const Config& /*config*/) const { return format_; }
  /// Called once, for the first chain that has work to do. Throws Error.
  virtual std::shared_ptr<Canvas> make_canvas() = 0;

  /// Once next_job() has returned a job.
  const Canvas& canvas() const { return *canvas_; }

  Device& device_;

 private:
  using Clock = std::chrono::steady_clock;

  // These three are called with `preparing_` held, under which `program_` does not change.
  /// Null unless the program can run the config's chain.
  std::shared_ptr<const Parameters> parameters_for(const Config& config) const;
  /// Reserves the graph's memory, and has the route start and load the config's kernels.
  void provide_for(const LoadedConfig& loaded, const Graph& graph);
  std::shared_ptr<Program> make_program(const LoadedConfig& loaded);

  const std::string name_;
  const FrameFormat format_;

  std::mutex preparing_;
  bool closed_ = false;
  std::shared_ptr<Canvas> canvas_;
  MemoryBudget::Reservation reservation_;

  mutable std::mutex mutex_;
  std::shared_ptr<Program> program_;
  std::shared_ptr<const Parameters> parameters_;
  std::string chain_ = "empty";
  std::string problem_;
  uint64_t frames_ = 0;
  uint32_t age_ = 0;
  Clock::time_point first_frame_;
  Clock::time_point latest_frame_;
  double mean_interval_ = 0;  // in seconds
};

}  // namespace cupost
