// Runs a plan on the processor's cores.
#pragma once

#include "cuda/graph/pass_times.hpp"
#include "cuda/host/workers.hpp"

namespace cupost {

/// Rows in the host's memory, aligned to their channels' size.
inline ImageView host_view(const void* pixels, size_t pitch, PixelFormat format) {
  return {reinterpret_cast<Address>(pixels), static_cast<Word>(pitch), format};
}

/// One placed pass of built-in stages, as a kernel launch would run it.
void run_pass_on_this_thread(const PassArguments& pass);

/// Holds the plan's state from frame to frame. One thread at a time may run it; any may ask for times.
class HostExecutor {
 public:
  /// Throws Error if a step cannot run on the host.
  explicit HostExecutor(Plan plan);

  const Plan& plan() const { return plan_; }

  /// Returns with the target written, unless the plan has no passes. Throws Error if an external step fails.
  void run(const ImageView& source, const ImageView& target, const FrameValues& frame);

  std::vector<PassTime> pass_times() const { return times_.medians(); }

 private:
  Plan plan_;
  std::vector<Texel> memory_;
  std::shared_ptr<host::Workers> workers_ = host::Workers::shared();
  std::vector<Address> shared_tables_;
  std::vector<std::unique_ptr<ExternalRunner>> runners_;  // for each pass
  PassTimes times_;
};

}  // namespace cupost
