// Streams, and all that is queued on them.
#include "tests/doubles/cuda/kernels.hpp"
#include "tests/doubles/cuda/objects.hpp"
#include "tests/doubles/sharing.hpp"

namespace cupost::doubles {

Stream::Stream() : thread_([this] { run(); }) {}

Stream::~Stream() {
  push([this] { ending_ = true; });
  thread_.join();
}

void Stream::push(Work work) {
  if (capture) return capture->push_back(std::move(work));
  const std::lock_guard lock(mutex_);
  work_.push_back(std::move(work));
  changed_.notify_all();
}

bool Stream::is_idle() {
  const std::lock_guard lock(mutex_);
  return work_.empty();
}

void Stream::synchronize() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return work_.empty(); });
}

void Stream::run() {
  std::unique_lock lock(mutex_);
  while (!ending_) {
    changed_.wait(lock, [this] { return !work_.empty(); });
    const Work& work = work_.front();
    lock.unlock();
    unfailing(work);
    lock.lock();
    work_.pop_front();
    changed_.notify_all();
  }
}

namespace {

using Clock = std::chrono::steady_clock;

struct Event {
  std::atomic<uint64_t> recorded = 0, reached = 0;
  std::atomic<Clock::time_point> time;
};

struct Semaphore {
  SharedSemaphore* shared;
};

/// The default streams are one, which comes with its first use.
std::shared_ptr<Stream> stream_of(CUstream handle) {
  if (handle != nullptr && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD)
    return find<Stream>(handle);
  Context& context = current();
  const std::lock_guard lock(context.mutex);
  if (!context.default_stream)
    context.default_stream = context.streams.emplace_back(std::make_shared<Stream>());
  return context.default_stream;
}

/// After a fault, nothing more runs.
void queue(CUstream stream, Work work) {
  stream_of(stream)->push([work = std::move(work)] {
    if (process().fault == CUDA_SUCCESS) work();
  });
}

/// Inlined, so that `fallible` sees the return address of the driver function.
[[gnu::always_inline]] inline CUresult copy(const char* name, void* to, const void* from, size_t size,
                                            CUstream stream) {
  return fallible(name, [&] { queue(stream, [=] { std::memcpy(to, from, size); }); });
}

}  // namespace
}  // namespace cupost::doubles

using namespace cupost::doubles;

CUresult cuStreamCreate(CUstream* handle, unsigned) {
  return fallible(__func__, [&] {
    const auto stream = std::make_shared<Stream>();
    adopt(handle, stream);
    const std::lock_guard lock(current().mutex);
    current().streams.push_back(stream);
  });
}

CUresult cuStreamDestroy(CUstream handle) {
  return unfailing([&] {
    // Work that is queued goes on.
    const std::shared_ptr<Stream> stream = find<Stream>(handle);
    release(handle);
    const std::lock_guard lock(current().mutex);
    if (stream->is_idle()) current().streams.remove(stream);
  });
}

CUresult cuStreamQuery(CUstream stream) {
  return fallible(__func__, [&] {
    if (!stream_of(stream)->is_idle()) throw Refused{CUDA_ERROR_NOT_READY};
    throw Refused{process().fault};
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  // A real one returns an error only when nothing more will run.
  unfailing([&] { stream_of(stream)->synchronize(); });
  return fallible(__func__, [] {});
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  return fallible(__func__, [&] { find<Stream>(stream)->capture = std::make_unique<std::vector<Work>>(); });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  std::shared_ptr<std::vector<Work>> recorded;
  unfailing([&] { recorded = std::move(find<Stream>(stream)->capture); });
  return fallible(__func__, [&] { adopt(graph, recorded); });
}

CUresult cuGraphCreate(CUgraph* graph, unsigned) {
  return fallible(__func__, [&] { adopt(graph, std::make_shared<std::vector<Work>>()); });
}

/// A node is its place in the graph, from 1.
CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return fallible(__func__, [&] {
    std::vector<Work>& nodes = *find<std::vector<Work>>(graph);
    if ((count == 1 ? reinterpret_cast<size_t>(dependencies[0]) : 0) != nodes.size()) {
      misuse("a kernel in a graph that does not wait for the one before");
    }
    nodes.push_back(reinterpret_cast<Kernel>(kernel->func)(kernel->kernelParams));
    *node = reinterpret_cast<CUgraphNode>(nodes.size());
  });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec graph, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return fallible(__func__, [&] {
    find<std::vector<Work>>(graph)->at(reinterpret_cast<size_t>(node) - 1) =
        reinterpret_cast<Kernel>(kernel->func)(kernel->kernelParams);
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long) {
  return fallible(__func__, [&] {
    adopt(executable, std::make_shared<std::vector<Work>>(*find<std::vector<Work>>(graph)));
  });
}

CUresult cuGraphUpload(CUgraphExec, CUstream) {
  return fallible(__func__, [] {});
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) {
  return fallible(__func__, [&] {
    for (const Work& work : *find<std::vector<Work>>(graph)) queue(stream, work);
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return unfailing([&] { release(graph); });
}

CUresult cuGraphExecDestroy(CUgraphExec graph) {
  return unfailing([&] { release(graph); });
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  return fallible(__func__, [&] { adopt(event, std::make_shared<Event>()); });
}

CUresult cuEventDestroy(CUevent event) {
  return unfailing([&] { release(event); });
}

CUresult cuEventRecord(CUevent handle, CUstream stream) {
  return fallible(__func__, [&] {
    const std::shared_ptr<Event> event = find<Event>(handle);
    ++event->recorded;
    queue(stream, [event] {
      event->time = Clock::now();
      ++event->reached;
    });
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent handle, unsigned) {
  return fallible(__func__, [&] {
    const std::shared_ptr<Event> event = find<Event>(handle);
    queue(stream, [event, recorded = event->recorded.load()] {
      while (event->reached < recorded && process().fault == CUDA_SUCCESS) std::this_thread::yield();
    });
  });
}

CUresult cuCtxRecordEvent(CUcontext, CUevent event) {
  return fallible(__func__, [&] {
    find<Event>(event);
    current().synchronize();
  });
}

CUresult cuCtxSynchronize() {
  return fallible(__func__, [] { current().synchronize(); });
}

CUresult cuEventQuery(CUevent event) {
  return fallible(__func__, [&] {
    if (find<Event>(event)->reached != find<Event>(event)->recorded) throw Refused{CUDA_ERROR_NOT_READY};
  });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return fallible(__func__, [&] {
    const Clock::duration time = find<Event>(end)->time.load() - find<Event>(start)->time.load();
    *milliseconds = std::chrono::duration<float, std::milli>(time).count();
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void*) {
  return fallible(__func__, [&] { *module = reinterpret_cast<CUmodule>(&current()); });
}

CUresult cuModuleUnload(CUmodule) { return CUDA_SUCCESS; }

CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
  return fallible(__func__, [&] {
    const Kernel kernel = kernel_named(name);
    if (kernel == nullptr) throw Refused{CUDA_ERROR_NOT_FOUND};
    *function = reinterpret_cast<CUfunction>(kernel);
  });
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned, CUstream stream, void** parameters, void**) {
  return fallible(__func__, [&] { queue(stream, reinterpret_cast<Kernel>(kernel)(parameters)); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy(__func__, reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), size, stream);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy(__func__, to, reinterpret_cast<void*>(from), size, stream);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  return fallible(__func__, [&] {
    // Pageable memory is staged before the call returns.
    queue(stream, [to, staged = std::string(static_cast<const char*>(from), size)] {
      staged.copy(reinterpret_cast<char*>(to), staged.size());
    });
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
  return fallible(__func__,
                  [&] { queue(stream, [=] { std::memset(reinterpret_cast<void*>(to), value, size); }); });
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr to, cuuint32_t value, unsigned) {
  return fallible(__func__,
                  [&] { queue(stream, [=] { std::atomic_ref(*reinterpret_cast<uint32_t*>(to)) = value; }); });
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr at, cuuint32_t value, unsigned) {
  return fallible(__func__, [&] {
    queue(stream, [=] {
      while (static_cast<int32_t>(std::atomic_ref(*reinterpret_cast<uint32_t*>(at)) - value) < 0) {
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      }
    });
  });
}

CUresult cuImportExternalSemaphore(CUexternalSemaphore* semaphore,
                                   const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC* info) {
  return fallible(__func__, [&] {
    auto* shared = read_record<SharedSemaphore>(info->handle.fd);
    if (!shared || info->type != CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD) {
      throw Refused{CUDA_ERROR_INVALID_VALUE};
    }
    adopt(semaphore, std::make_shared<Semaphore>(Semaphore{shared}));
    close(info->handle.fd);
  });
}

CUresult cuDestroyExternalSemaphore(CUexternalSemaphore semaphore) {
  return unfailing([&] {
    const long owners = find<Semaphore>(semaphore).use_count();
    if (owners > 2 && process().fault == CUDA_SUCCESS) {
      misuse("destroying a semaphore that a stream still uses");
    }
    release(semaphore);
  });
}

CUresult cuWaitExternalSemaphoresAsync(const CUexternalSemaphore* semaphores,
                                       const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS* waits, unsigned count,
                                       CUstream stream) {
  return fallible(__func__, [&] {
    for (unsigned i = 0; i < count; ++i) {
      queue(stream, [semaphore = find<Semaphore>(semaphores[i]), value = waits[i].params.fence.value] {
        while (process().fault == CUDA_SUCCESS && !semaphore->shared->reached(value)) {
          std::this_thread::yield();
        }
      });
    }
  });
}

CUresult cuSignalExternalSemaphoresAsync(const CUexternalSemaphore* semaphores,
                                         const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS* signals, unsigned count,
                                         CUstream stream) {
  return fallible(__func__, [&] {
    for (unsigned i = 0; i < count; ++i) {
      queue(stream, [shared = find<Semaphore>(semaphores[i])->shared, value = signals[i].params.fence.value] {
        shared->signal(value);
      });
    }
  });
}
