// Memory for rings. Make and destroy it with the context current, if there is one. The functions throw an
// Error that starts with `doing`.
#pragma once

#include <array>

#include "common/files.hpp"
#include "cuda/graph/stream_step.hpp"

namespace cupost::sharing {

struct SharedMemory {
  virtual ~SharedMemory() = default;

  /// By which another process maps it. It lives on there after this process has let go of it or died.
  std::shared_ptr<const UniqueFd> descriptor;
  size_t size = 0;
  Address address = 0;   ///< for the stream, or without a context for the host
  void* host = nullptr;  ///< null if it is the GPU's
  std::array<uint8_t, 16> device{};
};

using Context = std::shared_ptr<gpu::Context>;

/// Zeros in the host's memory, which the context's streams can reach too.
std::unique_ptr<SharedMemory> host_memory(size_t size, const Context& context, const std::string& doing);
/// The GPU's; without a context, the host's.
std::unique_ptr<SharedMemory> device_memory(size_t size, const Context& context, const std::string& doing);
/// The same for a few bytes that no other process needs. It has no descriptor.
std::unique_ptr<SharedMemory> private_memory(size_t size, const Context& context);

}  // namespace cupost::sharing
