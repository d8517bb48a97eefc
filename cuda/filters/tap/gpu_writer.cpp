#include <fcntl.h>

#include "common/files.hpp"
#include "common/text.hpp"
#include "cuda/driver/context.hpp"
#include "cuda/filters/tap/server.hpp"
#include "cuda/filters/tap/store_arguments.hpp"
#include "cuda/filters/tap/writer.hpp"

namespace cupost::tap {
namespace {

using gpu::check;
using gpu::driver;

/// GPU memory that another process can map. It lives on there after this process has let go of it or died.
class SharedMemory {
 public:
  SharedMemory(const std::shared_ptr<gpu::Context>& context, size_t least_size, const char* doing) {
    CUmemAllocationProp properties{};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    properties.location.id = context->device();
    size_t step = 0;
    check(driver().cuMemGetAllocationGranularity(&step, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM),
          doing);
    range_.size = (least_size + step - 1) / step * step;

    // The mapping keeps the memory, so the handle is needed only here.
    const gpu::Owned<CUmemGenericAllocationHandle, &gpu::Driver::cuMemRelease> handle(
        context, doing, [&](auto* made) { return driver().cuMemCreate(made, range_.size, &properties, 0); });
    int fd = -1;
    check(driver().cuMemExportToShareableHandle(&fd, handle.get(), properties.requestedHandleTypes, 0),
          doing);
    fd_ = UniqueFd(fd);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    check(driver().cuMemAddressReserve(&range_.address, range_.size, 0, 0, 0), doing);
    check(driver().cuMemMap(range_.address, range_.size, 0, handle.get(), 0), doing);
    const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    check(driver().cuMemSetAccess(range_.address, range_.size, &access, 1), doing);
  }

  Address address() const { return range_.address; }
  size_t size() const { return range_.size; }
  int fd() const { return fd_.get(); }

 private:
  struct Range {
    Range() = default;
    Range(const Range&) = delete;
    Range& operator=(const Range&) = delete;
    ~Range() {
      if (address == 0) return;
      driver().cuMemUnmap(address, size);
      driver().cuMemAddressFree(address, size);
    }
    CUdeviceptr address = 0;
    size_t size = 0;
  };

  UniqueFd fd_;
  Range range_;
};

/// A frame that has to wait for the reader waits on the stream, at a word in the host's memory. That keeps
/// the application's thread free, and takes no running kernel.
class GpuWriter final : public Writer {
 public:
  GpuWriter(const Settings& settings, const FrameFormat& format, const std::shared_ptr<gpu::Context>& context)
      : Writer(settings, format),
        doing_("filling the buffers of tap " + settings.name),
        memory_(context, ring_.layout.size, ("making the buffers of tap " + settings.name).c_str()),
        signals_(context, doing_.c_str(),
                 [](void** made) {
                   return driver().cuMemHostAlloc(made, sizeof(Signals), CU_MEMHOSTALLOC_DEVICEMAP);
                 }),
        chosen_(gpu::allocate(context, sizeof(Address))),
        fetch_(context->kernel(kFetchKernel)),
        store_(context->kernel(StoreArguments::kKernel)) {
    check(driver().cuMemHostGetDevicePointer(&signals_on_gpu_, signals_.get(), 0), doing_.c_str());
    CUuuid device{};
    check(driver().cuDeviceGetUuid(&device, context->device()), doing_.c_str());
    std::memcpy(ring_.layout.device.data(), device.bytes, sizeof device.bytes);
    ring_.layout.on_gpu = 1;
    ring_.layout.size = memory_.size();
    ring_.memory_fd = memory_.fd();
    ring_.address = memory_.address();
    ring_.signals = new (signals_.get()) Signals{};
    outlet_.emplace(ring_);
  }

  void run(const StepArguments& call, void* any_stream) override {
    const std::optional<Ticket> ticket = outlet_->offer(call.values);
    if (!ticket) return;
    auto* const stream = static_cast<CUstream>(any_stream);
    if (ticket->destination == 0) queue_gate(ticket->number, stream);

    StoreArguments arguments{call.input, buffer_at(ticket->destination), chosen_.get(),
                             static_cast<int>(ring_.layout.width), static_cast<int>(ring_.layout.height)};
    void* parameter = &arguments;
    constexpr int kAcross = StoreArguments::kThreadsAcross;
    constexpr int kDown = StoreArguments::kThreadsDown;
    check(driver().cuLaunchKernel(store_, (arguments.width - 1) / (4 * kAcross) + 1,
                                  (arguments.height - 1) / kDown + 1, 1, kAcross, kDown, 1, 0, stream,
                                  &parameter, nullptr),
          doing_.c_str());
    check(driver().cuStreamWriteValue32(stream, on_gpu(ring_.signals->written), ticket->number, 0),
          doing_.c_str());
  }

 private:
  template <class Member>
  CUdeviceptr on_gpu(const Member& member) const {
    return signals_on_gpu_ + (reinterpret_cast<Address>(&member) - reinterpret_cast<Address>(ring_.signals));
  }

  void queue_gate(uint32_t ticket, CUstream stream) {
    const Signals& signals = *ring_.signals;
    check(driver().cuStreamWriteValue32(stream, on_gpu(signals.arrived), ticket, 0), doing_.c_str());
    check(driver().cuStreamWaitValue32(stream, on_gpu(signals.opened), ticket, CU_STREAM_WAIT_VALUE_GEQ),
          doing_.c_str());
    CUdeviceptr from = on_gpu(signals.destinations[ticket % Signals::kChoices]);
    CUdeviceptr to = chosen_.get();
    std::array<void*, 2> parameters{&from, &to};
    check(driver().cuLaunchKernel(fetch_, 1, 1, 1, 1, 1, 1, 0, stream, parameters.data(), nullptr),
          doing_.c_str());
  }

  std::string doing_;
  SharedMemory memory_;
  gpu::Owned<void*, &gpu::Driver::cuMemFreeHost> signals_;
  CUdeviceptr signals_on_gpu_ = 0;
  gpu::Memory chosen_;
  CUfunction fetch_;
  CUfunction store_;
  std::optional<Outlet> outlet_;
};

}  // namespace

std::unique_ptr<Writer> start_gpu_writer(const Settings& settings, const FrameFormat& format,
                                         const std::shared_ptr<gpu::Context>& context) {
  return std::make_unique<GpuWriter>(settings, format, context);
}

}  // namespace cupost::tap
