#include "cuda/driver/gpu_executor.hpp"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxRangePushA(name) static_cast<void>(name)
#define nvtxRangePop()
#endif

namespace cupost {
namespace {

using gpu::check;
using gpu::driver;

/// Names the work in Nsight. Without a profiler it costs a test of one pointer.
struct ProfilerRange {
  explicit ProfilerRange(const std::string& name) { nvtxRangePushA(name.c_str()); }
  ~ProfilerRange() { nvtxRangePop(); }
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
};

gpu::Memory allocate_zeros(const std::shared_ptr<gpu::Context>& context, size_t bytes, CUstream stream) {
  const gpu::Context::Current current(*context);
  gpu::Memory memory = gpu::allocate(context, bytes);
  check(driver().cuMemsetD8Async(memory.get(), 0, bytes, stream), "clearing GPU memory");
  return memory;
}

struct GpuAllocation final : Allocation {
  explicit GpuAllocation(gpu::Memory allocated) : memory(std::move(allocated)) { address = memory.get(); }
  gpu::Memory memory;
};

CUDA_KERNEL_NODE_PARAMS kernel_node(const LoadedKernel& kernel, Extent grid, Extent block, void** arguments) {
  return {static_cast<CUfunction>(kernel.single),
          grid.width,
          grid.height,
          1,
          block.width,
          block.height,
          1,
          0,
          arguments,
          nullptr};
}

}  // namespace

GpuExecutor::GpuExecutor(std::shared_ptr<gpu::Context> context, Graph graph, std::vector<Binding> bindings,
                         Completion completion, const GpuExecutor* predecessor)
    : context_(std::move(context)),
      graph_(std::move(graph)),
      bindings_(std::move(bindings)),
      preparing_(gpu::make_stream(context_)),
      memory_(
          graph_, predecessor != nullptr ? &predecessor->memory_ : nullptr,
          [this](size_t bytes) {
            return std::make_shared<GpuAllocation>(allocate_zeros(context_, bytes, preparing_.get()));
          },
          [this](const auto& table) { return context_->upload(table, preparing_.get()); }),
      next_run_(completion.first),
      times_(graph_) {
  const gpu::Context::Current current(*context_);
  const gpu::Stream stream = std::move(preparing_);
  update_tables(*graph_.parameters, stream.get());

  events_.push_back(gpu::make_event(context_));
  for (size_t pass = 0; pass < graph_.passes.size(); ++pass) add_pass(pass);
  if (completion.word != 0) {
    runs_ = allocate_zeros(context_, sizeof(Word), stream.get());
    completion_ = {completion.word, runs_.get(), completion.first};
    completion_kernel_ = context_->twins(CompletionArguments::kKernel);
    segments_.back().completes = !instances_.back();
  }

  for (Segment& segment : segments_) {
    if (segment.end - segment.first == 1 && !segment.completes) continue;
    for (size_t binding = 0; binding < bindings_.size(); ++binding) {
      segment.recordings.push_back(record(binding, segment, stream.get()));
    }
  }
  check(driver().cuStreamSynchronize(stream.get()), "preparing the chain");
}

GpuExecutor::~GpuExecutor() {
  const gpu::Context::Current current(*context_);
  segments_.clear();
  instances_.clear();
  graph_ = {};
  context_->free_unused();
}

void GpuExecutor::add_pass(size_t pass) {
  const Pass& added = graph_.passes[pass];
  if (pass > 0 && !added.step && !instances_.back()) {
    segments_.back().end = pass + 1;
    segments_.back().name += ", " + added.name;
  } else {
    segments_.push_back({pass, pass + 1, added.name});
  }
  const auto kernel = [&](const std::string& entry) {
    return entry.empty() ? nullptr : context_->kernel(added.launch.module, entry);
  };
  kernels_.push_back({kernel(added.launch.entry), kernel(added.launch.batch_entry)});
  instances_.push_back(added.step ? added.step->start(added.step_format, context_) : nullptr);
  events_.push_back(gpu::make_event(context_));
}

CUDA_KERNEL_NODE_PARAMS GpuExecutor::node_for(size_t pass, void** arguments) const {
  const Launch& launch = graph_.passes[pass].launch;
  return kernel_node(kernels_[pass], launch.grid, launch.block, arguments);
}

GpuExecutor::Recording GpuExecutor::record(size_t binding, const Segment& segment, CUstream stream) {
  Recording recording{.parameters_serial = graph_.parameters->serial};
  recording.graph = {context_, "recording a graph",
                     [](CUgraph* made) { return driver().cuGraphCreate(made, 0); }};
  const auto append = [&recording](const CUDA_KERNEL_NODE_PARAMS& kernel) {
    std::vector<CUgraphNode>& nodes = recording.nodes;
    CUgraphNode node = nullptr;
    check(driver().cuGraphAddKernelNode(&node, recording.graph.get(), nodes.empty() ? nullptr : &nodes.back(),
                                        nodes.empty() ? 0 : 1, &kernel),
          "recording a graph");
    nodes.push_back(node);
  };
  for (size_t pass = segment.first; pass < segment.end; ++pass) {
    void* arguments = memory_.arguments(pass, *graph_.parameters, bindings_[binding], nullptr).data();
    append(node_for(pass, &arguments));
  }
  if (segment.completes) {
    void* arguments = &completion_;
    append(kernel_node(completion_kernel_, {1, 1}, {1, 1}, &arguments));
  }
  recording.executable = {context_, "instantiating a graph", [&](CUgraphExec* made) {
                            return driver().cuGraphInstantiateWithFlags(made, recording.graph.get(), 0);
                          }};
  check(driver().cuGraphUpload(recording.executable.get(), stream), "uploading a graph");
  return recording;
}

void GpuExecutor::update_tables(const Parameters& parameters, CUstream stream) {
  if (tables_serial_ == parameters.serial) return;
  gpu::upload(memory_.tables(), parameters.tables, stream);
  tables_serial_ = parameters.serial;
}

void GpuExecutor::launch(const Frame& frame, size_t pass) {
  const ProfilerRange range(graph_.passes[pass].name);
  // A batch need not upload arguments that are the same in every frame.
  const bool is_steady =
      frame.launcher.is_batch() && frame.binding.frame != 0 && !memory_.is_new() && !instances_[pass];
  const std::span arguments =
      memory_.arguments(pass, frame.parameters, frame.binding, is_steady ? nullptr : &frame.values);
  if (instances_[pass]) {
    return instances_[pass]->run(*reinterpret_cast<const StepArguments*>(arguments.data()), frame.notes,
                                 &frame.launcher);
  }
  const Launch& launch = graph_.passes[pass].launch;
  frame.launcher.launch(kernels_[pass], launch.grid, launch.block, arguments);
}

void GpuExecutor::launch(const Frame& frame, Segment& segment) {
  if (segment.recordings.empty() || memory_.is_new() || frame.launcher.is_batch()) {
    for (size_t pass = segment.first; pass < segment.end; ++pass) launch(frame, pass);
    if (segment.completes) complete(frame.launcher);
    return;
  }
  const ProfilerRange range(segment.name);
  Recording& recording = segment.recordings[frame.place];
  if (recording.parameters_serial != frame.parameters.serial) {
    // Launches that are queued already keep the arguments that they had.
    for (size_t pass = segment.first; pass < segment.end; ++pass) {
      void* arguments = memory_.arguments(pass, frame.parameters, frame.binding, nullptr).data();
      const CUDA_KERNEL_NODE_PARAMS node = node_for(pass, &arguments);
      check(driver().cuGraphExecKernelNodeSetParams(recording.executable.get(),
                                                    recording.nodes[pass - segment.first], &node),
            "setting a kernel's parameters");
    }
    recording.parameters_serial = frame.parameters.serial;
  }
  check(driver().cuGraphLaunch(recording.executable.get(), frame.stream()), "launching a graph");
}

void GpuExecutor::complete(gpu::Launcher& launcher) {
  if (completion_kernel_.single == nullptr) return;
  launcher.launch(completion_kernel_, {1, 1}, {1, 1}, std::as_bytes(std::span(&completion_, 1)));
}

void GpuExecutor::run(size_t binding, gpu::Launcher& launcher, const FrameValues& frame,
                      const Parameters& parameters, const FrameNotes& notes) {
  run({binding, bindings_[binding], launcher, frame, parameters, parameters.added_to(notes)});
}

void GpuExecutor::run(const Binding& binding, gpu::Launcher& launcher, const FrameValues& frame,
                      const Parameters& parameters) {
  run({0, binding, launcher, frame, parameters});
}

void GpuExecutor::run(const Frame& frame) {
  // The tables are this executor's alone, so other frames' launches may stay put off.
  update_tables(frame.parameters, frame.launcher.unordered_stream());
  if (!bindings_.empty() && !frame.launcher.is_batch() && times_.is_sampled(frame.values) &&
      run_timed(frame)) {
    complete(frame.launcher);
  } else {
    for (Segment& segment : segments_) launch(frame, segment);
    if (!segments_.back().completes) complete(frame.launcher);
  }
  memory_.mark_used();
  ++next_run_;
}

bool GpuExecutor::run_timed(const Frame& frame) {
  const std::unique_lock lock(timing_mutex_, std::try_to_lock);
  if (!lock) return false;
  collect_times();
  if (events_recorded_) return false;
  check(driver().cuEventRecord(events_[0].get(), frame.stream()), "timing a pass");
  for (size_t pass = 0; pass < graph_.passes.size(); ++pass) {
    launch(frame, pass);
    check(driver().cuEventRecord(events_[pass + 1].get(), frame.stream()), "timing a pass");
  }
  events_recorded_ = true;
  return true;
}

void GpuExecutor::collect_times() {
  if (!events_recorded_ || driver().cuEventQuery(events_.back().get()) != CUDA_SUCCESS) return;
  events_recorded_ = false;
  for (size_t pass = 0; pass < graph_.passes.size(); ++pass) {
    float milliseconds = 0;
    if (driver().cuEventElapsedTime(&milliseconds, events_[pass].get(), events_[pass + 1].get()) ==
        CUDA_SUCCESS) {
      times_.add(pass, milliseconds * 1000.0);
    }
  }
}

std::vector<PassTime> GpuExecutor::pass_times() {
  const gpu::Context::Current current(*context_);
  const std::lock_guard lock(timing_mutex_);
  collect_times();
  return times_.medians();
}

std::chrono::milliseconds GpuExecutor::longest_hold() const {
  std::chrono::milliseconds sum{};
  for (const auto& instance : instances_) {
    if (instance) sum += instance->longest_hold();
  }
  return sum;
}

}  // namespace cupost
