// The interop route: CUDA reads the application's image where it lies, and writes only to the layer's own
// buffer. Two exported timelines order it with the queue.
#include "common/log.hpp"
#include "cuda/driver/gpu_executor.hpp"
#include "cuda/filters/registry.hpp"
#include "cuda/filters/texel/launches.hpp"
#include "layer/routes/completion.hpp"
#include "layer/routes/cuda_imports.hpp"
#include "layer/routes/routes.hpp"
#include "layer/routes/watchdog.hpp"
#include "layer/vulkan/exit_gate.hpp"

namespace cupost {
namespace {

using gpu::driver;

class InteropResources final : public TargetResources {
 public:
  InteropResources(Route& route, RouteContext& shared, const std::shared_ptr<gpu::Context>& context,
                   const TargetSource& source)
      : route(route),
        shared(shared),
        context(context),
        source(source),
        result(shared.vulkan, source.result_format(), MemoryKind::exportable,
               has_mirror() ? nullptr : &shared.composer),
        imported_result_(context, result.buffer()) {
    const FrameFormat& format = source.format;
    if (has_mirror()) {
      uncommitted_ = gpu::allocate(context, format.byte_size());
      bindings.push_back(
          {result.view(address()), {uncommitted_.get(), format.pitch(), format.pixels}, address()});
    }
    for (const auto& image : source.images) {
      const ImportedImage& imported = imported_images_.emplace_back(context, *image, format);
      bindings.push_back({{imported.surface.get(), 0, format.pixels}, result.view(address()), address()});
    }
    for (size_t i = 0; i < source.scenes.size(); ++i)
      bindings.at(i).scene = imported_scenes_.emplace_back(context, source.scenes[i]->buffer).mapping.get();
    shared.counters.imports += bindings.size();
  }

  std::unique_ptr<PreparedChain> prepare(Graph graph, const PreparedChain* predecessor) override;
  bool has_mirror() const { return source.kind == TargetSource::Kind::mirror; }
  CUdeviceptr address() const { return imported_result_.mapping.get(); }

  FramePair read(uint32_t image) const {
    FramePair rows{Bytes(source.format.byte_size()), Bytes(source.result_format().byte_size())};
    const gpu::Stream stream = gpu::make_stream(context);
    const gpu::Context::Current current(*context);
    CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_ARRAY,
                       .dstMemoryType = CU_MEMORYTYPE_HOST,
                       .dstHost = rows.before.data(),
                       .dstPitch = source.format.pitch(),
                       .WidthInBytes = source.format.width * bytes_per_pixel(source.format.pixels),
                       .Height = source.format.height};
    const char* const doing = "reading the last frame";
    gpu::check(
        gpu::driver().cuMipmappedArrayGetLevel(&copy.srcArray, imported_images_.at(image).levels.get(), 0),
        doing);
    gpu::check(gpu::driver().cuMemcpy2DAsync(&copy, stream.get()), doing);
    gpu::check(gpu::driver().cuMemcpyDtoHAsync(rows.after.data(), result.view(address()).handle,
                                               rows.after.size(), stream.get()),
               doing);
    gpu::check(gpu::driver().cuStreamSynchronize(stream.get()), doing);
    return rows;
  }

  Route& route;
  RouteContext& shared;
  const std::shared_ptr<gpu::Context> context;
  const TargetSource source;
  const ResultBuffer result;
  std::vector<Binding> bindings;

 private:
  // After the Vulkan objects, so that these go first.
  ImportedBuffer imported_result_;
  std::vector<ImportedImage> imported_images_;
  std::vector<ImportedBuffer> imported_scenes_;
  gpu::Memory uncommitted_;
};

class InteropChain final : public PreparedChain {
 public:
  InteropChain(std::shared_ptr<InteropResources> resources, Graph graph, const InteropChain* predecessor)
      : PreparedChain(resources->route, {resources->result.rows(), resources->result.rows()}),
        resources_(std::move(resources)),
        planes_(PlaneBuffer::make(resources_->shared, graph, MemoryKind::exportable)),
        imported_planes_(planes_ ? std::make_unique<ImportedBuffer>(resources_->context, planes_->buffer)
                                 : nullptr),
        executor_(resources_->context, std::move(graph), bindings(),
                  {resources_->has_mirror() ? 0 : ResultBuffer::completed_word(resources_->address()),
                   first_ticket(serial)},
                  predecessor != nullptr ? &predecessor->executor_ : nullptr),
        commit_(resources_->context->twins(CommitArguments::kKernel)) {}

  const Graph& graph() const override { return executor_.graph(); }
  std::vector<PassTime> pass_times() override { return executor_.pass_times(); }
  std::chrono::milliseconds longest_hold() const { return executor_.longest_hold(); }

  void begin_frame(Submission& submission, const Job& job) override {
    resources_->result.announce(submission, job.values, executor_.next_run());
  }

  void hand_over(Submission& submission, const ImageAccess* source) override {
    lend(submission, resources_->result.buffer());
    if (planes_) lend(submission, planes_->buffer);
    if (source == nullptr) return;
    submission.before().release(source->image, source->concurrent);
    submission.after().acquire(source->image, source->concurrent);
  }

  const PlaneBuffer* planes() const override { return planes_.get(); }

  void record(Submission& submission, const Job& job, const ImagePair& pair, uint32_t split) override {
    if (graph().reads_scene()) lend(submission, resources_->source.scenes.at(job.source)->buffer);
    resources_->result.record_composition(submission.after(), pair, split);
  }

  void record_on_mirror(Submission& submission, const Job& /*job*/) override {
    resources_->result.record_withdrawal(submission.after(), executor_.next_run());
  }

  FramePair last_frame(uint32_t source) override { return resources_->read(source); }

  /// The context is current.
  void enqueue(const Job& job, gpu::Launcher& launcher) {
    const uint32_t ticket = executor_.next_run();
    executor_.run(job.source, launcher, job.values, *job.parameters, job.notes);
    if (resources_->has_mirror()) commit(launcher, ticket);
  }

 private:
  static void lend(Submission& submission, const Buffer& buffer) {
    submission.before().release(buffer);
    submission.after().acquire(buffer);
  }

  std::vector<Binding> bindings() const {
    std::vector<Binding> all = resources_->bindings;
    for (Binding& binding : all) binding.planes = imported_planes_ ? imported_planes_->mapping.get() : 0;
    return all;
  }

  void commit(gpu::Launcher& launcher, uint32_t ticket) const {
    const CommitArguments arguments = resources_->result.commit_of(
        resources_->address(), resources_->bindings.front().target.handle, ticket);
    const auto blocks = static_cast<unsigned>((arguments.size / 16 - 1) / CommitArguments::kThreads + 1);
    launcher.launch(commit_, {blocks, 1}, {CommitArguments::kThreads, 1},
                    std::as_bytes(std::span(&arguments, 1)));
  }

  std::shared_ptr<InteropResources> resources_;
  std::unique_ptr<PlaneBuffer> planes_;
  std::unique_ptr<ImportedBuffer> imported_planes_;
  GpuExecutor executor_;
  LoadedKernel commit_;
};

std::unique_ptr<PreparedChain> InteropResources::prepare(Graph graph, const PreparedChain* predecessor) {
  return std::make_unique<InteropChain>(std::static_pointer_cast<InteropResources>(shared_from_this()),
                                        std::move(graph), static_cast<const InteropChain*>(predecessor));
}

/// A stream for each queue: on a shared one, a frame that waits for the application would hold up the other
/// queue's frame, which the application may be waiting for.
class InteropBridge final : public QueueBridge {
 public:
  InteropBridge(const VulkanDevice& device, const std::shared_ptr<gpu::Context>& context, Watchdog& watchdog,
                Counters& counters)
      : context_(context),
        counters_(counters),
        ready_(device, true),
        done_(device, true),
        imported_ready_(import_timeline(context, ready_)),
        imported_done_(import_timeline(context, done_)),
        stream_(gpu::make_stream(context)),
        launcher_(context, stream_.get()),
        watch_(watchdog, ready_, done_, stream_.get()) {}

  /// CUDA forbids destroying a semaphore that it has yet to signal.
  ~InteropBridge() override {
    const gpu::Context::Current current(*context_);
    driver().cuStreamSynchronize(stream_.get());
  }

  Handoff next_handoff(size_t /*jobs*/) override { return {ready_.get(), done_.get(), started_ + 1, false}; }

  void start(std::span<const Job> jobs) noexcept override {
    const uint64_t value = ++started_;
    bool in_time = false;
    try {
      in_time = watch_.expect(value, jobs, enqueue(jobs, value));
      ++counters_.switches;
    } catch (const std::exception& error) {
      for (const Job& job : jobs) job.chain->switch_off(error.what());
      watch_.give_up(value, jobs);
    }
    for (const Job& job : jobs) {
      if (!in_time || job.chain->is_off()) counters_.lose(1);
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
    launcher_.run_frames(jobs.size(), [&](size_t i) {
      auto& chain = static_cast<InteropChain&>(*jobs[i].chain);
      hold += chain.longest_hold();
      try {
        chain.enqueue(jobs[i], launcher_);
      } catch (const std::exception& error) {
        chain.switch_off(error.what());
      }
    });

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
  uint64_t started_ = 0;
  ImportedTimeline imported_ready_;
  ImportedTimeline imported_done_;
  gpu::Stream stream_;
  gpu::Launcher launcher_;
  Watchdog::Watch watch_;
};

class InteropRoute final : public Route {
 public:
  explicit InteropRoute(RouteContext& shared) : Route(RouteName::interop), shared_(shared) {}

  void start(const Config& config) override {
    open();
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

  std::shared_ptr<TargetResources> make_resources(const TargetSource& source) override {
    return std::make_shared<InteropResources>(*this, shared_, context_, source);
  }

  std::unique_ptr<QueueBridge> make_bridge() override {
    return std::make_unique<InteropBridge>(shared_.vulkan, context_, *watchdog_, shared_.counters);
  }

  bool is_available() const override { return started_ && watchdog_->is_clear(); }

  bool finish(Ending ending) override {
    if (started_ && ending == Ending::process) watchdog_->drain();
    return !started_ || ending == Ending::process || watchdog_->settle();
  }

 private:
  void open() {
    const std::lock_guard lock(mutex_);
    if (!started_ && refusal_.empty()) {
      try {
        context_ = gpu::Context::open(built_in_kernels(), uuid_of(shared_.vulkan));
        context_->load(texel::kernels());
        watchdog_.emplace(context_, shared_);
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

  RouteContext& shared_;
  std::mutex mutex_;
  std::string refusal_;
  std::atomic<bool> started_ = false;
  std::shared_ptr<gpu::Context> context_;
  std::optional<Watchdog> watchdog_;
};

}  // namespace

std::unique_ptr<Route> make_interop_route(RouteContext& context) {
  return std::make_unique<InteropRoute>(context);
}

}  // namespace cupost
