// Frees a queue that is waiting for CUDA in vain. After a fault CUDA never signals, and a slow kernel signals
// too late; in both cases the watchdog signals in its place, and the application's own frame is shown.
#pragma once

#include <condition_variable>
#include <thread>

#include "cuda/driver/context.hpp"
#include "layer/routes/route.hpp"

namespace cupost {

/// Thread safe.
class Watchdog {
 public:
  /// The frames that one queue has given to CUDA.
  class Watch {
   public:
    Watch(Watchdog& watchdog, const Timeline& ready, const Timeline& done, CUstream stream);
    ~Watch();
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;

    /// After CUDA's signal of `value` is queued. False if the stream is overdue, and the queue is freed at
    /// once.
    bool expect(uint64_t value, std::span<const Job> jobs, std::chrono::milliseconds hold);
    /// After work was queued without that signal. Frees the queue.
    void give_up(uint64_t value, std::span<const Job> jobs) noexcept;

   private:
    friend class Watchdog;
    struct Pending {
      uint64_t value;
      std::shared_ptr<PreparedChain> chain;
      std::chrono::milliseconds hold;
    };

    void inspect();
    void retire();
    void rescue(uint64_t done);

    Watchdog& watchdog_;
    const Timeline& ready_;
    const Timeline& done_;
    CUstream stream_;
    std::vector<Pending> pending_;
    uint64_t expected_ = 0;
    uint64_t seen_done_ = 0;
    std::optional<std::chrono::steady_clock::time_point> waiting_since_;
    bool retired_ = false;
  };

  Watchdog(std::shared_ptr<gpu::Context> context, RouteContext& shared);
  ~Watchdog();

  /// No stream is overdue, and CUDA is alive.
  bool is_clear() const { return retired_count_ == 0 && !ended_; }
  /// Waits some seconds for overdue streams to drain or to fault, and says whether they did.
  bool settle();
  /// Gives the queued frames their deadline, and then frees every queue that still waits.
  void drain();
  /// The fault that ended CUDA, or nothing.
  std::string fault() const;

 private:
  template <class Body>
  void repeat(Body body);
  void probe(std::unique_lock<std::mutex>& lock);
  void blame_fault(const Watch& watch) const;
  void stop();

  std::shared_ptr<gpu::Context> context_;
  Counters& counters_;
  const std::atomic<std::chrono::milliseconds>& deadline_;
  std::atomic<int> retired_count_ = 0;
  std::atomic<bool> ended_ = false;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Watch*> watches_;
  const Watch* probing_ = nullptr;
  std::string fault_;
  int overruns_ = 0;
  bool stopping_ = false;

  // Any CUDA call can block behind a running kernel, so the thread that frees queues makes none.
  std::thread timer_;
  std::thread prober_;
};

}  // namespace cupost
