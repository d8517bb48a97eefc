// A libcuda.so.1 for machines without a GPU, on which the interop route's host code runs against lavapipe.
// Streams are threads, and the built-in kernels run as the cpu route's code: no result here is CUDA's.
//
// Beside the faults of faults.hpp, which name functions by their symbols, it takes two more:
//   trap:N:1     the Nth kernel faults, which ends CUDA in the process
//   stall:N:MS   the Nth kernel takes MS milliseconds
#pragma once

#include <cuda.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <thread>
#include <vector>

#include "tests/doubles/faults.hpp"

namespace cupost::doubles {

using Work = std::function<void()>;

class Stream {
 public:
  Stream();
  /// Finishes its work first.
  ~Stream();

  void push(Work work);
  bool is_idle();
  void synchronize();

  /// While set, work is recorded here instead of being run.
  std::unique_ptr<std::vector<Work>> capture;

 private:
  void run();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Work> work_;
  bool ending_ = false;
  std::thread thread_;
};

struct Context {
  void synchronize();

  std::mutex mutex;
  std::list<std::shared_ptr<Stream>> streams;
  std::shared_ptr<Stream> default_stream;
  /// Everything else that lives in the context, by handle.
  std::map<const void*, std::shared_ptr<void>> objects;
};

struct Process {
  std::atomic<int> started_in = 0;
  std::atomic<CUresult> fault = CUDA_SUCCESS;
  std::atomic<size_t> memory_in_use = 0;
};

Process& process();
std::vector<Context*>& context_stack();

struct Refused {
  CUresult result;
};

/// Throws Refused without one.
Context& current();

template <class Handle, class Object>
void adopt(Handle* handle, std::shared_ptr<Object> object) {
  *handle = reinterpret_cast<Handle>(object.get());
  const std::lock_guard lock(current().mutex);
  current().objects[object.get()] = std::move(object);
}

/// Throws Refused for a handle that does not live in the context.
template <class Object, class Handle>
std::shared_ptr<Object> find(Handle handle, Context& context = current()) {
  const std::lock_guard lock(context.mutex);
  const auto entry = context.objects.find(reinterpret_cast<const void*>(handle));
  if (entry != context.objects.end()) return std::static_pointer_cast<Object>(entry->second);
  misuse("a CUDA handle that is destroyed, or belongs to another context");
  throw Refused{CUDA_ERROR_INVALID_HANDLE};
}

template <class Handle>
void release(Handle handle) {
  const std::shared_ptr<void> last_owner = find<void>(handle);
  const std::lock_guard lock(current().mutex);
  current().objects.erase(last_owner.get());
}

/// A call that succeeds even after a fault, as far as it can.
template <class Body>
CUresult unfailing(Body body) {
  try {
    body();
    return CUDA_SUCCESS;
  } catch (const Refused& refused) {
    return refused.result;
  }
}

/// Inlined, so that the return address is that of the exported function.
template <class Body>
[[gnu::always_inline]] inline CUresult fallible(const char* name, Body body) {
  if (const int fault = planned_fault(name, __builtin_return_address(0))) return static_cast<CUresult>(fault);
  return process().fault == CUDA_SUCCESS ? unfailing(body) : process().fault.load();
}

}  // namespace cupost::doubles
