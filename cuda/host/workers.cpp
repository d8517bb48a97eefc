#include "cuda/host/workers.hpp"

#include <sched.h>

#include <system_error>

#include "common/fork.hpp"
#include "common/thread.hpp"

namespace cupost::host {

std::shared_ptr<Workers> Workers::shared() {
  struct Shared {
    std::mutex mutex;
    std::weak_ptr<Workers> workers;
  };
  Shared& shared = per_process<Shared>();
  const std::lock_guard lock(shared.mutex);
  std::shared_ptr<Workers> workers = shared.workers.lock();
  if (!workers) shared.workers = workers = std::make_shared<Workers>();
  return workers;
}

Workers::Workers() {
  cpu_set_t allowed;
  const size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  scratch_.resize(cores);
  threads_.reserve(cores);
  try {
    for (size_t worker = 1; worker < cores; ++worker) {
      threads_.push_back(start_thread("cupost-filter", [this, worker] { serve(worker); }));
    }
  } catch (const std::system_error& error) {
    log::warn("filtering on {} of {} cores: {}", size(), cores, error.what());
  }
}

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  started_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::reserve_scratch(size_t floats) {
  if (floats <= scratch_floats_) return;
  const std::lock_guard one_caller(one_caller_);
  if (floats <= scratch_floats_) return;
  scratch_ = std::vector(size(), std::vector<float>(floats));
  scratch_floats_ = floats;
}

void Workers::for_each(int count, const Body& body) {
  const std::lock_guard one_caller(one_caller_);
  std::unique_lock lock(mutex_);
  body_ = &body;
  count_ = count;
  next_ = 0;
  lock.unlock();
  if (count > 1) started_.notify_all();
  take_items(0);
  lock.lock();
  finished_.wait(lock, [this] { return busy_ == 0; });
  count_ = 0;
}

void Workers::serve(size_t worker) {
  std::unique_lock lock(mutex_);
  while (true) {
    started_.wait(lock, [this] { return stopping_ || next_ < count_; });
    if (stopping_) return;
    ++busy_;
    lock.unlock();
    take_items(worker);
    lock.lock();
    if (--busy_ == 0) finished_.notify_one();
  }
}

void Workers::take_items(size_t worker) {
  for (int item = next_++; item < count_; item = next_++) (*body_)(item, scratch_[worker].data());
}

}  // namespace cupost::host
