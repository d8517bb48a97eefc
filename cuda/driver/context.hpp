// A CUDA context of our own, and owners for what lives in it. Thread safe.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "cuda/driver/api.hpp"
#include "cuda/graph/device_copies.hpp"
#include "cuda/graph/module.hpp"
#include "cuda/graph/shared_table.hpp"
#include "cuda/graph/stream_step.hpp"

namespace cupost::gpu {

using Uuid = std::array<uint8_t, 16>;

// These two need no context. They throw Error.

/// The device with this UUID, or the first.
CUdevice find_device(const std::optional<Uuid>& uuid);
/// Such as 90.
int architecture_of(CUdevice device);

/// Not the device's primary context: an application that uses CUDA may reset or reconfigure that one.
class Context {
 public:
  /// On the device with this UUID, or on the first. Loads the built-in kernels. Throws Error.
  static std::shared_ptr<Context> open(std::shared_ptr<const Module> built_in,
                                       const std::optional<Uuid>& uuid = std::nullopt);

  /// The primary context of the device with this number, which is where PyTorch, CuPy and JAX work. For a
  /// library that they call, and never for the layer.
  static std::shared_ptr<Context> share_primary(std::shared_ptr<const Module> built_in, int ordinal);

  Context(CUdevice device, std::shared_ptr<const Module> built_in, bool is_primary = false);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  CUdevice device() const { return device_; }
  std::string device_name() const;
  int architecture() const { return architecture_of(device_); }

  // What these put on the GPU stays while anyone holds the original. They throw Error.

  /// The first call for a module may wait for all streams.
  void load(const std::shared_ptr<const Module>& module) { loaded(module); }
  CUfunction kernel(const std::shared_ptr<const Module>& module, const std::string& entry);
  /// Of a kernel that is no template, and has a twin for batches.
  LoadedKernel twins(const std::shared_ptr<const Module>& module, const std::string& entry) {
    return {kernel(module, entry), kernel(module, entry + BatchArguments::kSuffix)};
  }
  LoadedKernel twins(const std::string& built_in_entry) { return twins(built_in_, built_in_entry); }
  /// The first call for a table waits for `stream`.
  CUdeviceptr upload(const std::shared_ptr<const SharedTable>& table, CUstream stream);

  /// Frees the modules and tables whose originals have gone, which waits for all streams.
  void free_unused();

  /// Makes the context current for a scope, and then leaves the thread's as it was. In the default
  /// capture mode, calls such as cuEventQuery would spoil a graph that the application is recording.
  class Current {
   public:
    explicit Current(const Context& context) noexcept
        : pushed_(driver().cuCtxPushCurrent(context.context_) == CUDA_SUCCESS) {
      driver().cuThreadExchangeStreamCaptureMode(&mode_);
    }
    ~Current() {
      driver().cuThreadExchangeStreamCaptureMode(&mode_);
      CUcontext popped = nullptr;
      if (pushed_) driver().cuCtxPopCurrent(&popped);
    }
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

   private:
    bool pushed_;
    CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  };

 private:
  // These two are made and destroyed with the context current.

  struct LoadedModule {
    LoadedModule(const Module& module, CUdevice device);

    std::unique_ptr<CUmod_st, decltype(Driver::cuModuleUnload)> handle;
    std::map<std::string, CUfunction> kernels;
  };

  struct UploadedTable {
    UploadedTable(const SharedTable& table, CUstream stream);
    ~UploadedTable() { driver().cuMemFree(address); }
    UploadedTable(const UploadedTable&) = delete;
    UploadedTable& operator=(const UploadedTable&) = delete;

    CUdeviceptr address = 0;
  };

  const LoadedModule& loaded(const std::shared_ptr<const Module>& module);

  CUdevice device_;
  bool is_primary_;
  CUcontext context_ = nullptr;
  std::shared_ptr<const Module> built_in_;
  DeviceCopies<Module, LoadedModule> modules_;
  DeviceCopies<SharedTable, UploadedTable> tables_;
};

/// Owns a handle, and keeps its context alive. `Destroy` is a member of Driver.
template <class Handle, auto Destroy>
class Owned {
 public:
  Owned() = default;
  /// Calls create(&handle) with the context current.
  template <class Create>
  Owned(std::shared_ptr<Context> context, const char* doing, Create create) : context_(std::move(context)) {
    const Context::Current current(*context_);
    check(create(&handle_), doing);
  }
  Owned(Owned&& other) noexcept : context_(std::move(other.context_)), handle_(other.handle_) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(context_, other.context_);
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() {
    if (!context_) return;
    const Context::Current current(*context_);
    (driver().*Destroy)(handle_);
  }

  Handle get() const { return handle_; }
  explicit operator bool() const { return context_ != nullptr; }

 private:
  std::shared_ptr<Context> context_;
  Handle handle_{};
};

/// Freeing memory waits for all work in the context.
using Memory = Owned<CUdeviceptr, &Driver::cuMemFree>;
using Stream = Owned<CUstream, &Driver::cuStreamDestroy>;
using Event = Owned<CUevent, &Driver::cuEventDestroy>;

Memory allocate(const std::shared_ptr<Context>& context, size_t size);
/// It does not synchronise with the default stream.
Stream make_stream(const std::shared_ptr<Context>& context);
Event make_event(const std::shared_ptr<Context>& context);

}  // namespace cupost::gpu
