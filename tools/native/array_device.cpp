#include "tools/native/array_device.hpp"

#include "cuda/filters/registry.hpp"
#include "cuda/host/host_executor.hpp"
#if CUPOST_HAS_CUDA
#include "cuda/driver/gpu_executor.hpp"
#endif

namespace cupost::native {
namespace {

struct OnHost final : ArrayExecutor {
  OnHost(Graph graph, const OnHost* predecessor)
      : executor(std::move(graph), predecessor != nullptr ? &predecessor->executor : nullptr) {}

  const Graph& graph() const override { return executor.graph(); }
  void run(const Binding& binding, StepStream* /*stream*/, const FrameValues& values,
           const Parameters& parameters) override {
    executor.run(binding, values, parameters);
  }

  HostExecutor executor;
};

struct Host final : ArrayDevice {
  std::unique_ptr<ArrayExecutor> prepare(Graph graph, const ArrayExecutor* predecessor) override {
    return std::make_unique<OnHost>(std::move(graph), static_cast<const OnHost*>(predecessor));
  }

  void run(uintptr_t /*stream*/, size_t items, const Work& work) override {
    for (size_t item = 0; item < items; ++item) work(item, nullptr);
  }
};

#if CUPOST_HAS_CUDA
struct OnGpu final : ArrayExecutor {
  OnGpu(const sharing::Context& context, Graph graph, const OnGpu* predecessor)
      : executor(context, std::move(graph), {}, {},
                 predecessor != nullptr ? &predecessor->executor : nullptr) {}

  const Graph& graph() const override { return executor.graph(); }
  void run(const Binding& binding, StepStream* stream, const FrameValues& values,
           const Parameters& parameters) override {
    executor.run(binding, static_cast<gpu::Launcher&>(*stream), values, parameters);
  }

  GpuExecutor executor;
};

/// One for each GPU, so that its kernels are loaded once. They last as long as the process.
sharing::Context primary_context(int ordinal) {
  static std::mutex mutex;
  static auto& contexts = *new std::map<int, sharing::Context>;
  const std::lock_guard lock(mutex);
  sharing::Context& context = contexts[ordinal];
  if (!context) context = gpu::Context::share_primary(built_in_kernels(), ordinal);
  return context;
}

class Gpu final : public ArrayDevice {
 public:
  explicit Gpu(int ordinal)
      : context_(primary_context(ordinal)),
        launcher_(context_, nullptr),
        finished_(gpu::make_event(context_)) {}

  sharing::Context context() const override { return context_; }

  std::unique_ptr<ArrayExecutor> prepare(Graph graph, const ArrayExecutor* predecessor) override {
    return std::make_unique<OnGpu>(context_, std::move(graph), static_cast<const OnGpu*>(predecessor));
  }

  /// A batch's arguments are then the same in every call, and are not uploaded again.
  Address upload(uintptr_t handle, std::span<const FrameValues> values) override {
    if (values.size() < gpu::Launcher::kLeastBatch || values.size() > kMostValues) return 0;
    const gpu::Context::Current current(*context_);
    if (!values_) values_ = gpu::allocate(context_, kMostValues * sizeof(FrameValues));
    gpu::upload(values_.get(), std::as_bytes(values), enter(handle));
    return values_.get();
  }

  void run(uintptr_t handle, size_t items, const Work& work) override {
    const gpu::Context::Current current(*context_);
    auto* const stream = enter(handle);
    launcher_.use_stream(stream);
    launcher_.run_frames(items, [&](size_t item) { work(item, &launcher_); });
    gpu::check(gpu::driver().cuEventRecord(finished_.get(), stream), "queueing the work");
  }

 private:
  static constexpr size_t kMostValues = 4096;

  CUstream enter(uintptr_t handle) {
    auto* const stream = reinterpret_cast<CUstream>(handle);
    if (std::exchange(last_stream_, stream) != stream)
      gpu::check(gpu::driver().cuStreamWaitEvent(stream, finished_.get(), 0), "changing streams");
    return stream;
  }

  const sharing::Context context_;
  gpu::Launcher launcher_;
  gpu::Event finished_;
  gpu::Memory values_;
  CUstream last_stream_ = nullptr;
};
#endif

}  // namespace

std::unique_ptr<ArrayDevice> ArrayDevice::open(int ordinal) {
  if (ordinal < 0) return std::make_unique<Host>();
#if CUPOST_HAS_CUDA
  return std::make_unique<Gpu>(ordinal);
#else
  fail("the array is on a GPU, and this cupost was built without CUDA");
#endif
}

void ArrayDevice::copy(const Copy& copy, StepStream* stream) {
  constexpr int kRow = 256;
  if (!copy_) copy_.emplace(context().get());
  const Address all = copy.from | copy.to | copy.size;
  const int unit = all % 16 == 0 ? 16 : all % 4 == 0 ? 4 : 1;
  const auto rows = static_cast<int>((copy.size / unit + kRow - 1) / kRow);
  // A grid has only so many rows.
  const int widening = rows / (1 << 18) + 1;
  (*copy_)({copy.from, copy.to, copy.size, kRow * widening, (rows + widening - 1) / widening, unit}, stream);
}

void ArrayDevice::copy(uintptr_t stream, std::span<const Copy> copies) {
  run(stream, copies.size(), [&](size_t item, StepStream* on) { copy(copies[item], on); });
}

}  // namespace cupost::native
