// The interop route: CUDA reads the application's image where it lies, and writes only to the layer's own
// buffer. Two exported timelines order it with the queue.
#include "common/log.hpp"
#include "cuda/driver/gpu_executor.hpp"
#include "cuda/filters/registry.hpp"
#include "layer/exit_gate.hpp"
#include "layer/routes/cuda_imports.hpp"
#include "layer/routes/round.hpp"
#include "layer/routes/watchdog.hpp"

namespace cupost {
namespace {

using gpu::driver;

class InteropCanvas final : public Canvas {
 public:
  InteropCanvas(const VulkanDevice& device, Composer& composer, const std::shared_ptr<gpu::Context>& context,
                const FrameFormat& format, std::vector<std::shared_ptr<const BoundImage>> images)
      : composer(composer),
        context(context),
        buffer(device, CanvasHeader::kSize + format.byte_size(), MemoryKind::exportable),
        images_(std::move(images)),
        imported_buffer_(context, buffer) {
    const ImageView rows{address() + CanvasHeader::kSize, format.pitch(), format.pixels};
    if (has_mirror()) {
      result_ = gpu::allocate(context, format.byte_size());
      bindings.push_back({rows, {result_.get(), format.pitch(), format.pixels}, address()});
      return;
    }
    described = composer.describe(buffer);
    for (const auto& image : images_) {
      const ImportedImage& imported = imported_images_.emplace_back(context, *image, format);
      bindings.push_back({{imported.surface.get(), 0, format.pixels}, rows, address()});
    }
  }

  std::unique_ptr<Program> prepare(Graph graph, const Program* predecessor) override;
  Rows mirror() const override { return {buffer.get(), CanvasHeader::kSize}; }
  bool has_mirror() const { return images_.empty(); }
  CUdeviceptr address() const { return imported_buffer_.mapping.get(); }
  /// A mirror has no use for the word.
  GpuExecutor::Completion completion(uint32_t first) const {
    return {has_mirror() ? 0 : address() + offsetof(CanvasHeader, completed), first};
  }

  Composer& composer;
  const std::shared_ptr<gpu::Context> context;
  std::vector<Binding> bindings;
  const Buffer buffer;
  DescriptorSet described;

 private:
  std::vector<std::shared_ptr<const BoundImage>> images_;
  // After the Vulkan objects, so that these go first.
  ImportedBuffer imported_buffer_;
  std::vector<ImportedImage> imported_images_;
  gpu::Memory result_;
};

class InteropProgram final : public Program {
 public:
  InteropProgram(std::shared_ptr<InteropCanvas> canvas, Graph graph, const InteropProgram* predecessor)
      : canvas_(std::move(canvas)),
        executor_(canvas_->context, std::move(graph), canvas_->bindings, canvas_->completion(ticket),
                  predecessor != nullptr ? &predecessor->executor_ : nullptr),
        commit_(canvas_->has_mirror() ? canvas_->context->kernel(CommitArguments::kKernel) : nullptr) {}

  const Graph& graph() const override { return executor_.graph(); }
  std::vector<PassTime> pass_times() override { return executor_.pass_times(); }
  std::chrono::milliseconds longest_hold() const { return executor_.longest_hold(); }

  void record(Round& round, const Job& job, const ImagePair& pair, uint32_t split) override {
    record_lending(round, job);
    round.before().release(pair.source.image, pair.source.concurrent);
    round.after().acquire(pair.source.image, pair.source.concurrent);
    canvas_->composer.record_result(round.after(), pair, graph().input, canvas_->described, split);
  }

  void record_in_place(Round& round, const Job& job) override {
    record_lending(round, job);
    // From here on, a commit that comes too late leaves the mirror alone.
    Commands& after = round.after();
    const uint32_t none = ~ticket;
    after.device().CmdUpdateBuffer(after.next(), canvas_->buffer.get(), offsetof(CanvasHeader, ticket),
                                   sizeof none, &none);
    after.barrier();
  }

  /// The context is current.
  void enqueue(const Job& job, CUstream stream) {
    executor_.run(job.source, stream, job.values, *job.parameters);
    if (canvas_->has_mirror()) commit(stream);
  }

 private:
  void record_lending(Round& round, const Job& job) const {
    round.record_header(job, canvas_->buffer);
    round.before().release(canvas_->buffer);
    round.after().acquire(canvas_->buffer);
  }

  /// A queue that can only copy cannot choose between two pictures, so CUDA puts the result in place.
  void commit(CUstream stream) const {
    const Binding& binding = canvas_->bindings.front();
    CommitArguments arguments{binding.target.handle, binding.source.handle, graph().input.byte_size(),
                              canvas_->address() + offsetof(CanvasHeader, ticket), ticket};
    void* parameter = &arguments;
    const auto blocks = static_cast<unsigned>((arguments.size / 16 - 1) / CommitArguments::kThreads + 1);
    gpu::check(driver().cuLaunchKernel(commit_, blocks, 1, 1, CommitArguments::kThreads, 1, 1, 0, stream,
                                       &parameter, nullptr),
               "completing a frame");
  }

  std::shared_ptr<InteropCanvas> canvas_;
  GpuExecutor executor_;
  CUfunction commit_;
};

std::unique_ptr<Program> InteropCanvas::prepare(Graph graph, const Program* predecessor) {
  return std::make_unique<InteropProgram>(std::static_pointer_cast<InteropCanvas>(shared_from_this()),
                                          std::move(graph), static_cast<const InteropProgram*>(predecessor));
}

/// A stream for each queue: on a shared one, a frame that waits for the application would hold up the other
/// queue's frame, which the application may be waiting for.
class InteropHandover final : public Handover {
 public:
  InteropHandover(const VulkanDevice& device, const std::shared_ptr<gpu::Context>& context,
                  Watchdog& watchdog, Counters& counters)
      : context_(context),
        counters_(counters),
        ready_(device, true),
        done_(device, true),
        imported_ready_(import_timeline(context, ready_)),
        imported_done_(import_timeline(context, done_)),
        stream_(gpu::make_stream(context)),
        watch_(watchdog, ready_, done_, stream_.get()) {}

  /// CUDA forbids destroying a semaphore that it has yet to signal.
  ~InteropHandover() override {
    const gpu::Context::Current current(*context_);
    driver().cuStreamSynchronize(stream_.get());
  }

  const Timeline& ready() const override { return ready_; }
  const Timeline& done() const override { return done_; }

  void start(std::span<const Job> jobs, uint64_t value) noexcept override {
    bool in_time = false;
    try {
      in_time = watch_.expect(value, jobs, enqueue(jobs, value));
      ++counters_.switches;
    } catch (const std::exception& error) {
      for (const Job& job : jobs) job.program->switch_off(error.what());
      watch_.give_up(value, jobs);
    }
    for (const Job& job : jobs) {
      if (!in_time || job.program->is_off()) counters_.lose(1);
    }
  }

 private:
  /// Returns how long the jobs may hold the frame on purpose.
  std::chrono::milliseconds enqueue(std::span<const Job> jobs, uint64_t value) {
    const gpu::Context::Current current(*context_);
    CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS wait{};
    wait.params.fence.value = value;
    CUexternalSemaphore semaphore = imported_ready_.get();
    gpu::check(driver().cuWaitExternalSemaphoresAsync(&semaphore, &wait, 1, stream_.get()),
               "waiting for Vulkan");

    std::chrono::milliseconds hold{};
    for (const Job& job : jobs) {
      auto& program = static_cast<InteropProgram&>(*job.program);
      hold += program.longest_hold();
      try {
        program.enqueue(job, stream_.get());
      } catch (const std::exception& error) {
        program.switch_off(error.what());
      }
    }

    CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS signal{};
    signal.params.fence.value = value;
    semaphore = imported_done_.get();
    gpu::check(driver().cuSignalExternalSemaphoresAsync(&semaphore, &signal, 1, stream_.get()),
               "signalling Vulkan");
    return hold;
  }

  std::shared_ptr<gpu::Context> context_;
  Counters& counters_;
  Timeline ready_;
  Timeline done_;
  ImportedTimeline imported_ready_;
  ImportedTimeline imported_done_;
  gpu::Stream stream_;
  Watchdog::Watch watch_;
};

class InteropRoute final : public Route {
 public:
  InteropRoute(const VulkanDevice& device, Counters& counters)
      : Route(device), device_(device), counters_(counters) {}

  RouteName name() const override { return RouteName::interop; }
  MemoryKind image_memory() const override { return MemoryKind::exportable; }

  void start() override {
    const std::lock_guard lock(mutex_);
    if (!started_ && refusal_.empty()) {
      try {
        context_ = gpu::Context::open(built_in_kernels(), uuid_of(device_));
        watchdog_.emplace(context_, counters_);
        watchdog_->set_deadline(deadline_);
        started_ = true;
        ExitGate::close_at_exit();
      } catch (const std::exception& error) {
        refusal_ = error.what();
        context_.reset();
      }
    }
    const std::string problem = started_ ? watchdog_->fault() : refusal_;
    if (!problem.empty()) throw Error(problem);
  }

  void preload(const Config& config) override {
    const auto add = [&](const Chain& chain) {
      for (const Filter& filter : chain) {
        try {
          if (filter.enabled && filter.asset && filter.asset->module())
            context_->load(filter.asset->module());
        } catch (const Error& error) {
          log::debug("{}", error.what());  // The chain that needs it fails in the same way, and says so.
        }
      }
    };
    add(config.filters);
    for (const OffscreenRule& rule : config.offscreen) add(rule.filters);
  }

  std::shared_ptr<Canvas> make_canvas(const FrameFormat& format,
                                      std::vector<std::shared_ptr<const BoundImage>> images) override {
    start();
    auto canvas = std::make_shared<InteropCanvas>(device_, composer(), context_, format, std::move(images));
    counters_.imports += canvas->bindings.size();
    return canvas;
  }

  std::unique_ptr<Handover> make_handover() override {
    start();
    return std::make_unique<InteropHandover>(device_, context_, *watchdog_, counters_);
  }

  bool is_available() const override { return started_ && watchdog_->is_clear(); }
  bool settle() override { return !started_ || watchdog_->settle(); }
  void drain() override {
    if (started_) watchdog_->drain();
  }

  void set_deadline(std::chrono::milliseconds deadline) override {
    const std::lock_guard lock(mutex_);
    deadline_ = deadline;
    if (started_) watchdog_->set_deadline(deadline);
  }

 private:
  const VulkanDevice& device_;
  Counters& counters_;
  std::mutex mutex_;
  std::chrono::milliseconds deadline_{};
  std::string refusal_;
  std::atomic<bool> started_ = false;
  std::shared_ptr<gpu::Context> context_;
  std::optional<Watchdog> watchdog_;
};

}  // namespace

std::unique_ptr<Route> make_interop_route(const VulkanDevice& device, Counters& counters) {
  return std::make_unique<InteropRoute>(device, counters);
}

}  // namespace cupost
