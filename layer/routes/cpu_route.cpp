// The cpu route: a frame is copied into a mapped buffer, filtered by the host's cores, and copied back.
#include <condition_variable>
#include <cstring>
#include <list>

#include "common/thread.hpp"
#include "cuda/host/host_executor.hpp"
#include "layer/routes/owed_signals.hpp"
#include "layer/routes/round.hpp"

namespace cupost {
namespace {

using namespace std::chrono_literals;

class CpuCanvas final : public Canvas {
 public:
  CpuCanvas(const VulkanDevice& device, const FrameFormat& format, bool in_place)
      : input(device, format.byte_size(), MemoryKind::host),
        output(device, format.byte_size(), MemoryKind::host),
        in_place(in_place) {}

  std::unique_ptr<Program> prepare(Graph graph, const Program* predecessor) override;
  Rows mirror() const override { return {input.get()}; }

  const Buffer input;
  const Buffer output;
  const bool in_place;
};

class CpuProgram final : public Program {
 public:
  CpuProgram(std::shared_ptr<CpuCanvas> canvas, Graph graph, const CpuProgram* predecessor)
      : canvas_(std::move(canvas)),
        executor_(std::move(graph), predecessor != nullptr ? &predecessor->executor_ : nullptr) {}

  const Graph& graph() const override { return executor_.graph(); }
  std::vector<PassTime> pass_times() override { return executor_.pass_times(); }

  void record(Round& round, const Job& job, const ImagePair& pair, uint32_t split) override {
    const FrameFormat& format = graph().input;
    round.before().copy(pair.source.image, canvas_->mirror(), format);
    record_in_place(round, job);
    round.after().copy(canvas_->mirror(), pair.destination.image, format, 0, split);
    round.after().copy({canvas_->output.get()}, pair.destination.image, format, split, format.width);
  }

  void record_in_place(Round& round, const Job& /*job*/) override {
    round.before().barrier_with_host();
    round.after().barrier_with_host();
  }

  /// False if the frame stays as it was.
  bool run(const Job& job) noexcept {
    const FrameFormat& format = graph().input;
    std::byte* const input = canvas_->input.memory().mapped();
    std::byte* const output = canvas_->output.memory().mapped();
    try {
      if (!is_off()) {
        executor_.run(host_view(input, format.pitch(), format.pixels),
                      host_view(output, format.pitch(), format.pixels), job.values, *job.parameters);
        if (canvas_->in_place) std::memcpy(input, output, format.byte_size());
        return true;
      }
    } catch (const std::exception& error) {
      switch_off(error.what());
    }
    std::memcpy(output, input, format.byte_size());
    return false;
  }

 private:
  std::shared_ptr<CpuCanvas> canvas_;
  HostExecutor executor_;
};

std::unique_ptr<Program> CpuCanvas::prepare(Graph graph, const Program* predecessor) {
  return std::make_unique<CpuProgram>(std::static_pointer_cast<CpuCanvas>(shared_from_this()),
                                      std::move(graph), static_cast<const CpuProgram*>(predecessor));
}

/// Has a thread, because a submit may be waiting for something that the application will signal later.
class CpuHandover final : public Handover {
 public:
  CpuHandover(const VulkanDevice& device, Counters& counters, OwedSignals& owed)
      : counters_(counters),
        owed_(owed),
        ready_(device),
        done_(device),
        thread_(start_thread("cupost-queue", [this] { serve(); })) {}

  ~CpuHandover() override {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_all();
    thread_.join();
  }

  const Timeline& ready() const override { return ready_; }
  const Timeline& done() const override { return done_; }

  void make_room(size_t jobs) override {
    next_.resize(1);
    next_.front().jobs.reserve(jobs);
  }

  void start(std::span<const Job> jobs, uint64_t value) noexcept override {
    next_.front().jobs.assign(jobs.begin(), jobs.end());
    next_.front().value = value;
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
      if (!static_cast<CpuProgram&>(*job.program).run(job)) counters_.lose(1);
    }
  }

  void signal(uint64_t value) const {
    while (!done_.signal(value) && !stopping_) std::this_thread::sleep_for(10ms);
  }

  Counters& counters_;
  OwedSignals& owed_;
  Timeline ready_;
  Timeline done_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Batch> next_;
  std::list<Batch> batches_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

class CpuRoute final : public Route {
 public:
  CpuRoute(const VulkanDevice& device, Counters& counters)
      : Route(device), device_(device), counters_(counters) {}

  RouteName name() const override { return RouteName::cpu; }
  bool uses_shaders() const override { return false; }

  std::shared_ptr<Canvas> make_canvas(const FrameFormat& format,
                                      std::vector<std::shared_ptr<const BoundImage>> images) override {
    return std::make_shared<CpuCanvas>(device_, format, images.empty());
  }

  std::unique_ptr<Handover> make_handover() override {
    return std::make_unique<CpuHandover>(device_, counters_, owed_);
  }

  bool signals_from_host() const override { return true; }
  void await_host_signals(std::optional<Milestone> milestone) override { owed_.await(milestone); }

 private:
  const VulkanDevice& device_;
  Counters& counters_;
  OwedSignals owed_;
};

}  // namespace

std::unique_ptr<Route> make_cpu_route(const VulkanDevice& device, Counters& counters) {
  return std::make_unique<CpuRoute>(device, counters);
}

}  // namespace cupost
