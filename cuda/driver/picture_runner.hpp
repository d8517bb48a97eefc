// Runs a graph on the GPU for pictures that lie in the host's memory.
#pragma once

#include "cuda/driver/gpu_executor.hpp"

namespace cupost {

/// For one thread. Its constructor and run() throw Error.
class PictureRunner {
 public:
  PictureRunner(const std::shared_ptr<gpu::Context>& context, const Graph& graph);

  /// As HostExecutor::run: both views are of the host's rows, and it returns with the target written.
  void run(const ImageView& source, const ImageView& target, const FrameValues& frame,
           const Parameters& parameters);

 private:
  std::shared_ptr<gpu::Context> context_;
  gpu::Memory source_, target_, values_;
  gpu::Stream stream_;
  GpuExecutor executor_;
};

}  // namespace cupost
