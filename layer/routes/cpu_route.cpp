// The cpu route: a frame is copied into a mapped buffer, filtered by the host's cores, and copied back.
#include <condition_variable>
#include <cstring>
#include <list>

#include "common/thread.hpp"
#include "cuda/filters/registry.hpp"
#include "cuda/host/host_executor.hpp"
#include "layer/routes/routes.hpp"

namespace cupost {
namespace {

using namespace std::chrono_literals;

struct CpuResources final : TargetResources {
  CpuResources(Route& route, RouteContext& context, const TargetSource& source)
      : route(route),
        context(context),
        input(context.vulkan, source.format.byte_size(), MemoryKind::host),
        output(context.vulkan, source.result_format().byte_size(), MemoryKind::host),
        scenes(source.scenes) {}

  std::unique_ptr<PreparedChain> prepare(Graph graph, const PreparedChain* predecessor) override;

  Route& route;
  RouteContext& context;
  const Buffer input;
  const Buffer output;
  const Scenes scenes;
};

class CpuChain final : public PreparedChain {
 public:
  CpuChain(std::shared_ptr<CpuResources> resources, Graph graph, const CpuChain* predecessor)
      : PreparedChain(resources->route, {{resources->input.get()}, {resources->output.get()}}),
        resources_(std::move(resources)),
        planes_(PlaneBuffer::make(resources_->context, graph, MemoryKind::host)),
        executor_(std::move(graph), predecessor != nullptr ? &predecessor->executor_ : nullptr) {
    const Graph& own = executor_.graph();
    if (own.input != own.output)
      stretch_.emplace(make_graph({}, own.input, {.fit = own.output.size(), .hdr = own.options.hdr}));
  }

  const Graph& graph() const override { return executor_.graph(); }
  std::vector<PassTime> pass_times() override { return executor_.pass_times(); }

  const PlaneBuffer* planes() const override { return planes_.get(); }

  void record(Submission& submission, const Job& job, const ImagePair& pair, uint32_t split) override {
    const FrameFormat& format = graph().output;
    submission.before().copy(pair.source.image, mirror.input, graph().input);
    if (pair.is_stretched && split != 0)
      resources_->context.composer.record_copy(submission.after(), pair, format);
    record_on_mirror(submission, job);
    if (!pair.is_stretched) submission.after().copy(mirror.input, pair.destination.image, format, 0, split);
    submission.after().copy(mirror.output, pair.destination.image, format, split, format.width);
  }

  void record_on_mirror(Submission& submission, const Job& /*job*/) override {
    submission.before().barrier_with_host();
    submission.after().barrier_with_host();
  }

  FramePair last_frame(uint32_t /*source*/) override {
    const auto rows = [](const Buffer& buffer) {
      return Bytes(buffer.memory().mapped(), buffer.memory().mapped() + buffer.size());
    };
    return {rows(resources_->input), rows(resources_->output)};
  }

  /// False if the frame stays as it was.
  bool run(const Job& job) noexcept {
    if (!is_off() && run(executor_, job, *job.parameters)) return true;
    if (stretch_) {
      run(*stretch_, job, *stretch_->graph().parameters);
    } else {
      std::memcpy(resources_->output.memory().mapped(), resources_->input.memory().mapped(),
                  graph().input.byte_size());
    }
    return false;
  }

 private:
  bool run(HostExecutor& executor, const Job& job, const Parameters& parameters) noexcept {
    const auto view = [](const Buffer& rows, const FrameFormat& format) {
      return host_view(rows.memory().mapped(), format.pitch(), format.pixels);
    };
    const auto address = [](const PlaneBuffer& rows) {
      return reinterpret_cast<Address>(rows.buffer.memory().mapped());
    };
    try {
      executor.run({view(resources_->input, graph().input), view(resources_->output, graph().output), 0,
                    planes_ ? address(*planes_) : 0,
                    graph().reads_scene() ? address(*resources_->scenes.at(job.source)) : 0},
                   job.values, parameters, job.notes);
      return true;
    } catch (const std::exception& error) {
      switch_off(error.what());
      return false;
    }
  }

  std::shared_ptr<CpuResources> resources_;
  std::unique_ptr<PlaneBuffer> planes_;
  HostExecutor executor_;
  std::optional<HostExecutor> stretch_;  // for a failed frame, where the result has another format
};

std::unique_ptr<PreparedChain> CpuResources::prepare(Graph graph, const PreparedChain* predecessor) {
  return std::make_unique<CpuChain>(std::static_pointer_cast<CpuResources>(shared_from_this()),
                                    std::move(graph), static_cast<const CpuChain*>(predecessor));
}

/// Has a thread, because a submit may be waiting for something that the application will signal later.
class CpuBridge final : public QueueBridge {
 public:
  CpuBridge(const VulkanDevice& device, Counters& counters, HostSignals& owed)
      : counters_(counters),
        owed_(owed),
        ready_(device),
        done_(device),
        thread_(start_thread("cupost-queue", [this] { serve(); })) {}

  ~CpuBridge() override {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_all();
    thread_.join();
  }

  Handoff next_handoff(size_t jobs) override {
    next_.resize(1);
    next_.front().jobs.reserve(jobs);
    return {ready_.get(), done_.get(), started_ + 1, true};
  }

  void start(std::span<const Job> jobs) noexcept override {
    next_.front().jobs.assign(jobs.begin(), jobs.end());
    next_.front().value = ++started_;
    owed_.add();
    const std::lock_guard lock(mutex_);
    batches_.splice(batches_.end(), next_);
    changed_.notify_all();
  }

 private:
  struct Batch {
    std::vector<Job> jobs;
    uint64_t value = 0;
  };

  void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return stopping_ || !batches_.empty(); });
      if (stopping_) return;
      const Batch& batch = batches_.front();
      lock.unlock();
      const bool ran = ready_.wait(batch.value, 100ms);
      if (ran) owed_.settle([&] { run(batch.jobs); }, [&] { signal(batch.value); });
      lock.lock();
      if (ran) batches_.pop_front();
    }
  }

  void run(std::span<const Job> jobs) {
    for (const Job& job : jobs) {
      if (!static_cast<CpuChain&>(*job.chain).run(job)) counters_.lose(1);
    }
  }

  void signal(uint64_t value) const {
    while (!done_.signal(value) && !stopping_) std::this_thread::sleep_for(10ms);
  }

  Counters& counters_;
  HostSignals& owed_;
  Timeline ready_;
  Timeline done_;
  uint64_t started_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Batch> next_;
  std::list<Batch> batches_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

class CpuRoute final : public Route {
 public:
  CpuRoute(RouteContext& context, HostSignals& signals)
      : Route(RouteName::cpu), context_(context), signals_(signals) {}

  std::shared_ptr<TargetResources> make_resources(const TargetSource& source) override {
    return std::make_shared<CpuResources>(*this, context_, source);
  }

  std::unique_ptr<QueueBridge> make_bridge() override {
    return std::make_unique<CpuBridge>(context_.vulkan, context_.counters, signals_);
  }

 private:
  RouteContext& context_;
  HostSignals& signals_;
};

}  // namespace

std::unique_ptr<Route> make_cpu_route(RouteContext& context, HostSignals& signals) {
  return std::make_unique<CpuRoute>(context, signals);
}

}  // namespace cupost
