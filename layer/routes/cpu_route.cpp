// The cpu route: a frame is copied into a mapped buffer, filtered by the host's cores, and copied back.
#include <condition_variable>
#include <cstring>
#include <deque>

#include "cuda/base/thread.hpp"
#include "cuda/host/host_executor.hpp"
#include "layer/routes/lane.hpp"

namespace cupost {
namespace {

using namespace std::chrono_literals;

class CpuCanvas final : public Canvas {
 public:
  CpuCanvas(const VulkanDevice& device, const FrameFormat& format, bool in_place)
      : input(device, format.byte_size(), MemoryKind::host),
        output(device, format.byte_size(), MemoryKind::host),
        in_place(in_place) {}

  std::unique_ptr<Program> prepare(Plan plan) override;
  Rows mirror() const override { return {input.get()}; }

  const Buffer input;
  const Buffer output;
  const bool in_place;
};

class CpuProgram final : public Program {
 public:
  CpuProgram(std::shared_ptr<CpuCanvas> canvas, Plan plan)
      : canvas_(std::move(canvas)), executor_(std::move(plan)) {}

  const Plan& plan() const override { return executor_.plan(); }
  std::vector<PassTime> pass_times() override { return executor_.pass_times(); }

  void record(Round& round, const Job& job, const ImagePair& pair, uint32_t split) override {
    const FrameFormat& format = plan().format;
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
  bool run(const FrameValues& values) noexcept {
    const FrameFormat& format = plan().format;
    std::byte* const input = canvas_->input.memory().mapped();
    std::byte* const output = canvas_->output.memory().mapped();
    try {
      if (!is_off()) {
        executor_.run(host_view(input, format.pitch(), format.pixels),
                      host_view(output, format.pitch(), format.pixels), values);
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

std::unique_ptr<Program> CpuCanvas::prepare(Plan plan) {
  return std::make_unique<CpuProgram>(std::static_pointer_cast<CpuCanvas>(shared_from_this()),
                                      std::move(plan));
}

/// Has a thread, because a submit may be waiting for something that the application will signal later.
class CpuHandover final : public Handover {
 public:
  CpuHandover(const VulkanDevice& device, Counters& counters)
      : counters_(counters),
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

  bool start(std::span<const Job> jobs, uint64_t value) noexcept override {
    try {
      const std::lock_guard lock(mutex_);
      batches_.push_back({{jobs.begin(), jobs.end()}, value});
    } catch (const std::bad_alloc&) {
      counters_.lose(jobs.size());
      return false;
    }
    changed_.notify_all();
    return true;
  }

  void await_signals() override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return batches_.empty(); });
  }

 private:
  struct Batch {
    std::vector<Job> jobs;
    uint64_t value;
  };

  void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return stopping_ || !batches_.empty(); });
      if (stopping_) return;
      const Batch& batch = batches_.front();
      lock.unlock();
      const bool ran = ready_.wait(batch.value, 100ms);
      if (ran) run(batch);
      lock.lock();
      if (ran) batches_.pop_front();
      changed_.notify_all();
    }
  }

  void run(const Batch& batch) {
    for (const Job& job : batch.jobs) {
      if (!static_cast<CpuProgram&>(*job.program).run(job.values)) counters_.lose(1);
    }
    while (!done_.signal(batch.value) && !stopping_) std::this_thread::sleep_for(10ms);
  }

  Counters& counters_;
  Timeline ready_;
  Timeline done_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Batch> batches_;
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
    return std::make_unique<CpuHandover>(device_, counters_);
  }

 private:
  const VulkanDevice& device_;
  Counters& counters_;
};

}  // namespace

std::unique_ptr<Route> make_cpu_route(const VulkanDevice& device, Counters& counters) {
  return std::make_unique<CpuRoute>(device, counters);
}

}  // namespace cupost
