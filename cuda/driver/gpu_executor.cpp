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

}  // namespace

GpuExecutor::GpuExecutor(std::shared_ptr<gpu::Context> context, Plan plan,
                         const std::vector<Binding>& bindings, Completion completion)
    : context_(std::move(context)), plan_(std::move(plan)), times_(plan_) {
  const gpu::Context::Current current(*context_);
  const gpu::Stream stream = gpu::make_stream(context_);
  const size_t runs_offset = (plan_.memory_size + sizeof(Word) - 1) / sizeof(Word) * sizeof(Word);
  const size_t size = runs_offset + sizeof(Word);
  memory_ = gpu::allocate(context_, size);
  check(driver().cuMemsetD8Async(memory_.get(), 0, size, stream.get()), "clearing GPU memory");
  if (!plan_.constants.empty()) {
    check(driver().cuMemcpyHtoDAsync(memory_.get(), plan_.constants.data(), plan_.constants.size(),
                                     stream.get()),
          "uploading the filters' tables");
  }

  std::vector<Address> shared_tables;
  shared_tables.reserve(plan_.shared_tables.size());
  for (const auto& table : plan_.shared_tables)
    shared_tables.push_back(context_->upload(table, stream.get()));

  events_.push_back(gpu::make_event(context_));
  bool joinable = false;
  for (size_t i = 0; i < plan_.passes.size(); ++i) {
    const Pass& pass = plan_.passes[i];
    kernels_.push_back(pass.external ? nullptr : context_->kernel(pass.kernel()));
    runners_.push_back(pass.external ? pass.external->start(plan_.format, context_) : nullptr);
    events_.push_back(gpu::make_event(context_));
    const bool recordable = !runners_[i] || runners_[i]->is_recordable();
    if (joinable && recordable) {
      segments_.back().end = i + 1;
      segments_.back().name += ", " + pass.name;
    } else {
      segments_.push_back({i, i + 1, pass.name});
    }
    joinable = recordable;
  }
  if (completion.word != 0) {
    completion_ = {completion.word, memory_.get() + runs_offset, completion.first};
    completion_kernel_ = context_->kernel(CompletionArguments::kKernel);
    segments_.back().completes = joinable;
  }

  for (const Binding& binding : bindings) {
    std::vector<PassArguments>& placed = arguments_.emplace_back();
    for (const Pass& pass : plan_.passes) {
      placed.push_back(
          pass.placed({binding.source, binding.target, memory_.get(), binding.frame, shared_tables}));
    }
    for (Segment& segment : segments_) {
      if (segment.end - segment.first == 1 && !segment.completes) continue;
      segment.graphs.push_back(record(arguments_.size() - 1, segment, stream.get()));
    }
  }
  check(driver().cuStreamSynchronize(stream.get()), "preparing the chain");
  plan_.constants = std::vector<char>();
}

GpuExecutor::~GpuExecutor() {
  const gpu::Context::Current current(*context_);
  segments_.clear();
  runners_.clear();
  plan_.shared_tables.clear();
  context_->free_unused();
}

GpuExecutor::Graph GpuExecutor::record(size_t binding, const Segment& segment, CUstream stream) {
  using Recording = gpu::Owned<CUgraph, &gpu::Driver::cuGraphDestroy>;
  // The relaxed mode forbids nothing to the application's own threads.
  check(driver().cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED), "recording a graph");
  const auto end = [&] {
    return Recording(context_, "recording a graph",
                     [&](CUgraph* graph) { return driver().cuStreamEndCapture(stream, graph); });
  };
  try {
    for (size_t pass = segment.first; pass < segment.end; ++pass) launch(binding, pass, stream, {});
    if (segment.completes) complete(stream);
  } catch (...) {
    end();
    throw;
  }
  const Recording recording = end();
  Graph graph(context_, "instantiating a graph", [&](CUgraphExec* executable) {
    return driver().cuGraphInstantiateWithFlags(executable, recording.get(), 0);
  });
  check(driver().cuGraphUpload(graph.get(), stream), "uploading a graph");
  return graph;
}

void GpuExecutor::launch(size_t binding, size_t pass, CUstream stream, const FrameValues& frame) {
  const Pass& planned = plan_.passes[pass];
  PassArguments& arguments = arguments_[binding][pass];
  const ProfilerRange range(planned.name);
  if (runners_[pass]) {
    runners_[pass]->run({arguments.input, arguments.output, arguments.frame, frame, stream});
    return;
  }
  void* parameter = &arguments;
  check(driver().cuLaunchKernel(kernels_[pass], planned.blocks_across(), planned.blocks_down(), 1,
                                planned.block().threads, 1, 1, 0, stream, &parameter, nullptr),
        "launching a kernel");
}

void GpuExecutor::complete(CUstream stream) {
  if (completion_kernel_ == nullptr) return;
  void* parameter = &completion_;
  check(driver().cuLaunchKernel(completion_kernel_, 1, 1, 1, 1, 1, 1, 0, stream, &parameter, nullptr),
        "completing a frame");
}

void GpuExecutor::run(size_t binding, CUstream stream, const FrameValues& frame) {
  if (PassTimes::is_sampled(frame) && run_timed(binding, stream, frame)) return complete(stream);
  for (const Segment& segment : segments_) {
    if (segment.graphs.empty()) {
      launch(binding, segment.first, stream, frame);
    } else {
      const ProfilerRange range(segment.name);
      check(driver().cuGraphLaunch(segment.graphs[binding].get(), stream), "launching a graph");
    }
  }
  if (!segments_.back().completes) complete(stream);
}

bool GpuExecutor::run_timed(size_t binding, CUstream stream, const FrameValues& frame) {
  const std::unique_lock lock(timing_mutex_, std::try_to_lock);
  if (!lock) return false;
  collect_times();
  if (events_recorded_) return false;
  check(driver().cuEventRecord(events_[0].get(), stream), "timing a pass");
  for (size_t pass = 0; pass < plan_.passes.size(); ++pass) {
    launch(binding, pass, stream, frame);
    check(driver().cuEventRecord(events_[pass + 1].get(), stream), "timing a pass");
  }
  events_recorded_ = true;
  return true;
}

void GpuExecutor::collect_times() {
  if (!events_recorded_ || driver().cuEventQuery(events_.back().get()) != CUDA_SUCCESS) return;
  events_recorded_ = false;
  for (size_t pass = 0; pass < plan_.passes.size(); ++pass) {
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
  for (const auto& runner : runners_) {
    if (runner) sum += runner->longest_hold();
  }
  return sum;
}

}  // namespace cupost
