// The host, or a GPU's primary context, as a place where work on the caller's arrays runs. For one thread at
// a time. Methods throw Error.
#pragma once

#include <functional>

#include "cuda/filters/sharing/shared_memory.hpp"
#include "cuda/filters/texel/launches.hpp"
#include "cuda/graph/graph_memory.hpp"

namespace cupost::native {

/// A graph that is ready to run there.
class ArrayExecutor {
 public:
  virtual ~ArrayExecutor() = default;
  virtual const Graph& graph() const = 0;
  virtual void run(const Binding& binding, StepStream* stream, const FrameValues& values,
                   const Parameters& parameters) = 0;
};

class ArrayDevice {
 public:
  /// Of the GPU with this number, or with -1 of the host.
  static std::unique_ptr<ArrayDevice> open(int ordinal);
  virtual ~ArrayDevice() = default;

  /// Null for the host.
  virtual sharing::Context context() const { return nullptr; }
  virtual std::unique_ptr<ArrayExecutor> prepare(Graph graph, const ArrayExecutor* predecessor) = 0;

  /// Puts them where the next run() on this stream finds them. 0 if they are to travel with the launches.
  virtual Address upload(uintptr_t /*stream*/, std::span<const FrameValues> /*values*/) { return 0; }

  using Work = std::function<void(size_t item, StepStream* stream)>;
  /// Calls `work` for items that do not depend on each other. A GPU's work goes on the CUstream, after this
  /// object's earlier work, and is not waited for.
  virtual void run(uintptr_t stream, size_t items, const Work& work) = 0;

  struct Copy {
    Address from, to, size;
  };
  void copy(uintptr_t stream, std::span<const Copy> copies);
  /// Within run().
  void copy(const Copy& copy, StepStream* stream);

 private:
  std::optional<texel::Runner<texel::CopyBytes>> copy_;
};

}  // namespace cupost::native
