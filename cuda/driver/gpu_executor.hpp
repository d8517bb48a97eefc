// Runs a plan through CUDA.
#pragma once

#include "cuda/driver/context.hpp"
#include "cuda/graph/pass_times.hpp"

namespace cupost {

/// Holds the plan's state from frame to frame, so its runs must not overlap on the GPU, and it must outlive
/// them. One thread at a time may use it; any may ask for times.
class GpuExecutor {
 public:
  /// One pair of pictures that the plan will run on, and where their FrameValues lie on the GPU.
  struct Binding {
    ImageView source;
    ImageView target;
    Address frame;
  };

  /// A word on the GPU, if not 0, to which each run writes its number when it is whole, counting from
  /// `first`. That is part of the graph, since every call to the driver adds to the time of a present.
  struct Completion {
    Address word;
    Word first;
  };

  /// Does all that is slow: allocates, loads kernels and instantiates graphs. Throws Error.
  GpuExecutor(std::shared_ptr<gpu::Context> context, Plan plan, const std::vector<Binding>& bindings,
              Completion completion = {});
  ~GpuExecutor();
  GpuExecutor(const GpuExecutor&) = delete;
  GpuExecutor& operator=(const GpuExecutor&) = delete;

  const Plan& plan() const { return plan_; }

  /// Queues one frame; allocates nothing and waits for nothing. The context must be current. `frame` is what
  /// the binding's FrameValues will hold by then. Throws Error.
  void run(size_t binding, CUstream stream, const FrameValues& frame);

  /// The sum of the external steps' ExternalRunner::longest_hold.
  std::chrono::milliseconds longest_hold() const;

  std::vector<PassTime> pass_times();

 private:
  using Graph = gpu::Owned<CUgraphExec, &gpu::Driver::cuGraphExecDestroy>;

  /// Passes that are launched together, perhaps with the completion: as a graph, or one by itself.
  struct Segment {
    size_t first, end;
    std::string name;
    bool completes = false;
    std::vector<Graph> graphs;  // for each binding
  };

  void launch(size_t binding, size_t pass, CUstream stream, const FrameValues& frame);
  void complete(CUstream stream);
  Graph record(size_t binding, const Segment& segment, CUstream stream);
  bool run_timed(size_t binding, CUstream stream, const FrameValues& frame);
  void collect_times();

  std::shared_ptr<gpu::Context> context_;
  Plan plan_;
  gpu::Memory memory_;
  std::vector<CUfunction> kernels_;                       // for each pass
  std::vector<std::unique_ptr<ExternalRunner>> runners_;  // for each pass
  std::vector<std::vector<PassArguments>> arguments_;     // for each binding and pass
  std::vector<Segment> segments_;
  CompletionArguments completion_{};
  CUfunction completion_kernel_ = nullptr;

  std::mutex timing_mutex_;
  std::vector<gpu::Event> events_;  // before, between and after the passes
  bool events_recorded_ = false;
  PassTimes times_;
};

}  // namespace cupost
