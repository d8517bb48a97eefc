// One thread for each core that the process may use, shared by all who filter on the host. Thread safe.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace cupost::host {

class Workers {
 public:
  /// The threads end when the last user lets go.
  static std::shared_ptr<Workers> shared();

  Workers();
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  /// The caller of for_each is one of them.
  size_t size() const { return threads_.size() + 1; }

  /// Gives each worker at least this many floats of its own, which all callers' items use in turn.
  void reserve_scratch(size_t floats);

  using Body = std::function<void(int item, float* scratch)>;

  /// Returns when every item from 0 to count - 1 is done. The body must not throw.
  void for_each(int count, const Body& body);

 private:
  void serve(size_t worker);
  void take_items(size_t worker);

  std::mutex one_caller_;
  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  const Body* body_ = nullptr;
  int count_ = 0;
  std::atomic<int> next_ = 0;
  int busy_ = 0;
  bool stopping_ = false;
  std::vector<std::vector<float>> scratch_;  // for each worker
  std::atomic<size_t> scratch_floats_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace cupost::host
