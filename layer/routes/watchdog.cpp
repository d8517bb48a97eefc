#include "layer/routes/watchdog.hpp"

#include <algorithm>

#include "common/thread.hpp"
#include "layer/vulkan/exit_gate.hpp"

namespace cupost {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kTick = 20ms;
constexpr auto kLongestSettling = 10s;
/// Built-in filters are late only when something else holds the GPU, so they get another chance or two.
constexpr int kMostOverruns = 3;

}  // namespace

Watchdog::Watch::Watch(Watchdog& watchdog, const Timeline& ready, const Timeline& done, CUstream stream)
    : watchdog_(watchdog), ready_(ready), done_(done), stream_(stream) {
  pending_.reserve(2048);
  const std::lock_guard lock(watchdog_.mutex_);
  watchdog_.watches_.push_back(this);
}

Watchdog::Watch::~Watch() {
  std::unique_lock lock(watchdog_.mutex_);
  watchdog_.changed_.wait(lock, [this] { return watchdog_.probing_ != this; });
  std::erase(watchdog_.watches_, this);
  if (retired_) --watchdog_.retired_count_;
}

bool Watchdog::Watch::expect(uint64_t value, std::span<const Job> jobs, std::chrono::milliseconds hold) {
  const std::lock_guard lock(watchdog_.mutex_);
  // On a retired stream too: what is queued there needs its chain until the stream has drained.
  for (const Job& job : jobs) {
    if (retired_ || !job.chain->is_off()) pending_.push_back({value, job.chain, hold});
  }
  expected_ = value;
  if (retired_) done_.signal(value);
  return !retired_;
}

void Watchdog::Watch::give_up(uint64_t value, std::span<const Job> jobs) noexcept {
  const std::lock_guard lock(watchdog_.mutex_);
  retire();
  for (const Job& job : jobs) {
    if (pending_.size() < pending_.capacity()) pending_.push_back({value, job.chain, {}});
  }
  expected_ = value;
  done_.signal(value);
}

void Watchdog::Watch::retire() {
  if (!std::exchange(retired_, true)) ++watchdog_.retired_count_;
}

void Watchdog::Watch::inspect() {
  if (seen_done_ >= expected_ && !retired_) return;
  const uint64_t done = done_.value();
  if (done == UINT64_MAX && seen_done_ != done) {
    // A lost device will not signal, and a stream that waits for ever would hang the teardown.
    ready_.signal(expected_);
    retire();
  }
  if (std::exchange(seen_done_, done) != done) waiting_since_.reset();
  if (!retired_) std::erase_if(pending_, [done](const Pending& pending) { return pending.value <= done; });
  // The clock runs from Vulkan's signal: until then the delay is the application's own.
  if (done >= expected_ || (!retired_ && ready_.value() <= done)) return;
  if (!waiting_since_) waiting_since_ = Clock::now();

  const auto allowed = watchdog_.deadline_.load() + (pending_.empty() ? 0ms : pending_.front().hold);
  if (!retired_ && !watchdog_.ended_ && Clock::now() - *waiting_since_ < allowed) return;
  if (!retired_) rescue(done);
  // Again at every tick if need be: a late signal from CUDA can set the value back.
  done_.signal(expected_);
}

void Watchdog::Watch::rescue(uint64_t done) {
  retire();
  watchdog_.counters_.lose(pending_.size());
  const std::string reason = watchdog_.ended_
                                 ? watchdog_.fault_
                                 : formatted("CUDA took more than the {} ms of deadline_ms over a frame",
                                             watchdog_.deadline_.load().count());
  const auto is_suspect = [done](const Pending& pending) {
    return pending.value == done + 1 && !pending.chain->graph().externals().empty();
  };
  const bool has_suspect = std::ranges::any_of(pending_, is_suspect);
  if (!has_suspect && !watchdog_.ended_ && ++watchdog_.overruns_ < kMostOverruns) {
    log::warn("{}; frames pass unfiltered until it has caught up", reason);
    return;
  }
  // A GPU can take longer than the deadline to report a fault, which until then looks like an overrun.
  using enum PreparedChain::Diagnosis;
  for (const Pending& pending : pending_) {
    if (!has_suspect || is_suspect(pending))
      pending.chain->switch_off(reason, watchdog_.ended_ ? certain : provisional);
  }
}

template <class Body>
void Watchdog::repeat(Body body) {
  std::unique_lock lock(mutex_);
  while (!changed_.wait_for(lock, kTick, [this] { return stopping_; })) {
    if (const ExitGate gate; gate.is_open()) body(lock);
  }
}

Watchdog::Watchdog(std::shared_ptr<gpu::Context> context, RouteContext& shared)
    : context_(std::move(context)), counters_(shared.counters), deadline_(shared.deadline) {
  timer_ = start_thread("cupost-watchdog", [this] {
    repeat([this](auto& /*lock*/) {
      for (Watch* watch : watches_) watch->inspect();
    });
  });
  try {
    prober_ = start_thread("cupost-probe", [this] { repeat([this](auto& lock) { probe(lock); }); });
  } catch (...) {
    stop();
    throw;
  }
}

Watchdog::~Watchdog() { stop(); }

void Watchdog::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  timer_.join();
  if (prober_.joinable()) prober_.join();
}

void Watchdog::blame_fault(const Watch& watch) const {
  const auto is_off = [](const Watch::Pending& pending) { return pending.chain->is_off(); };
  const bool has_culprit = std::ranges::any_of(watch.pending_, is_off);
  for (const Watch::Pending& pending : watch.pending_) {
    if (!has_culprit || is_off(pending)) pending.chain->switch_off(fault_);
  }
}

void Watchdog::probe(std::unique_lock<std::mutex>& lock) {
  for (size_t i = 0; i < watches_.size() && !ended_; ++i) {
    Watch& watch = *watches_[i];
    const bool was_retired = watch.retired_;
    if (!was_retired && (!watch.waiting_since_ || Clock::now() - *watch.waiting_since_ < kTick)) continue;
    const size_t queued = watch.pending_.size();
    probing_ = &watch;
    lock.unlock();
    std::string fault;
    bool drained = false;
    try {
      const gpu::Context::Current current(*context_);
      const CUresult result = gpu::driver().cuStreamQuery(watch.stream_);
      drained = result == CUDA_SUCCESS;
      if (result != CUDA_ERROR_NOT_READY) gpu::check(result, "a fault has ended CUDA in this process");
    } catch (const Error& error) {
      fault = error.what();
    }
    lock.lock();
    probing_ = nullptr;
    if (!fault.empty()) {
      fault_ = fault;
      ended_ = true;
      if (watch.retired_) blame_fault(watch);
    } else if (drained && was_retired && watch.pending_.size() == queued &&
               watch.seen_done_ >= watch.expected_) {
      watch.pending_.clear();
      watch.waiting_since_.reset();
      watch.retired_ = false;
      --retired_count_;
    }
    changed_.notify_all();
  }
}

bool Watchdog::settle() {
  const auto patience = ExitGate().is_open() ? kLongestSettling : 0s;
  std::unique_lock lock(mutex_);
  for (Watch* watch : watches_) watch->inspect();
  return changed_.wait_for(lock, patience, [this] { return retired_count_ == 0 || ended_; });
}

void Watchdog::drain() {
  const auto is_waiting = [](const Watch* watch) { return watch->done_.value() < watch->expected_; };
  const Clock::time_point end = Clock::now() + deadline_.load();
  std::unique_lock lock(mutex_);
  while (std::ranges::any_of(watches_, is_waiting) && Clock::now() < end) changed_.wait_for(lock, 1ms);
  for (Watch* watch : watches_) {
    if (!is_waiting(watch)) continue;
    watch->retire();
    watch->done_.signal(watch->expected_);
  }
}

std::string Watchdog::fault() const {
  const std::lock_guard lock(mutex_);
  return fault_;
}

}  // namespace cupost
