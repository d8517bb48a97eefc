// Runs a graph through CUDA.
#pragma once

#include "cuda/driver/launcher.hpp"
#include "cuda/graph/graph_memory.hpp"
#include "cuda/graph/pass_times.hpp"

namespace cupost {

/// Owns the graph's memory and its stream steps' instances, so its runs must not overlap on the GPU, and it
/// must outlive them. Destroying it waits for all the context's streams. One thread at a time may run it; any
/// may read the graph, ask for times, or make a successor.
class GpuExecutor {
 public:
  /// A word on the GPU, if not 0, to which each run writes its number when it is whole, counting from
  /// `first`. That is part of the CUDA graph, since every call to the driver adds to the time of a present.
  struct Completion {
    Address word;
    Word first;
  };

  /// Does all that is slow: allocates, loads kernels, and instantiates CUDA graphs for each binding, which
  /// must have a `frame`. Takes over the history of a predecessor in the same context, as GraphMemory
  /// describes; the predecessor may then be destroyed. Throws Error.
  GpuExecutor(std::shared_ptr<gpu::Context> context, Graph graph, std::vector<Binding> bindings,
              Completion completion = {}, const GpuExecutor* predecessor = nullptr);
  ~GpuExecutor();
  GpuExecutor(const GpuExecutor&) = delete;
  GpuExecutor& operator=(const GpuExecutor&) = delete;

  const Graph& graph() const { return graph_; }

  /// Queues one frame; allocates nothing and waits for nothing, with new parameters too, and needs them no
  /// longer when it returns. The context must be current. `frame` is what the binding's FrameValues will hold
  /// by then. Throws Error.
  void run(size_t binding, gpu::Launcher& launcher, const FrameValues& frame, const Parameters& parameters,
           const FrameNotes& notes = {});
  /// For an executor that was made without bindings.
  void run(const Binding& binding, gpu::Launcher& launcher, const FrameValues& frame,
           const Parameters& parameters);

  /// The number that the next run has, as Completion counts it.
  Word next_run() const { return next_run_; }

  /// The sum of the stream steps' StepInstance::longest_hold.
  std::chrono::milliseconds longest_hold() const;

  std::vector<PassTime> pass_times();

 private:
  /// A segment's CUDA graph for one binding.
  struct Recording {
    gpu::Owned<CUgraph, &gpu::Driver::cuGraphDestroy> graph;
    gpu::Owned<CUgraphExec, &gpu::Driver::cuGraphExecDestroy> executable;
    std::vector<CUgraphNode> nodes;
    uint64_t parameters_serial = 0;
  };

  /// Passes that are launched together, perhaps with the completion: as a CUDA graph, or one by itself.
  struct Segment {
    size_t first, end;
    std::string name;
    bool completes = false;
    std::vector<Recording> recordings;  // for each binding
  };

  struct Frame {
    size_t place;  ///< of the binding
    const Binding& binding;
    gpu::Launcher& launcher;
    const FrameValues& values;
    const Parameters& parameters;
    FrameNotes notes;

    CUstream stream() const { return static_cast<CUstream>(launcher.handle()); }
  };

  void add_pass(size_t pass);
  CUDA_KERNEL_NODE_PARAMS node_for(size_t pass, void** arguments) const;
  Recording record(size_t binding, const Segment& segment, CUstream stream);
  void update_tables(const Parameters& parameters, CUstream stream);
  void run(const Frame& frame);
  void launch(const Frame& frame, size_t pass);
  void launch(const Frame& frame, Segment& segment);
  void complete(gpu::Launcher& launcher);
  bool run_timed(const Frame& frame);
  void collect_times();

  const std::shared_ptr<gpu::Context> context_;
  Graph graph_;
  const std::vector<Binding> bindings_;
  gpu::Stream preparing_;  // for the constructor alone
  GraphMemory memory_;
  uint64_t tables_serial_ = 0;
  std::vector<LoadedKernel> kernels_;                     // for each pass
  std::vector<std::unique_ptr<StepInstance>> instances_;  // for each pass
  std::vector<Segment> segments_;
  Word next_run_;
  gpu::Memory runs_;  // the GPU's own count, since a CUDA graph is the same in every run
  CompletionArguments completion_{};
  LoadedKernel completion_kernel_;

  std::mutex timing_mutex_;
  std::vector<gpu::Event> events_;  // before, between and after the passes
  bool events_recorded_ = false;
  PassTimes times_;
};

}  // namespace cupost
