// How a texel kernel gets into a graph, or is run by a stream step. Thread safe.
#pragma once

#include "cuda/filters/texel/kernels.hpp"
#include "cuda/graph/fusion.hpp"

namespace cupost::texel {

const std::shared_ptr<const Module>& kernels();

/// Compiled for each kernel in host_kernels.cpp. An item is a row.
template <class Kernel>
void run_row(const void* arguments, int y, float* scratch);

template <class Kernel>
HostKernel host_kernel(const Kernel& kernel) {
  return {run_row<Kernel>, kernel.height};
}

template <class Kernel>
Extent grid_for(const Kernel& kernel) {
  return grid_over({Word(kernel.width), Word(kernel.height)}, {kBlockWidth, kBlockHeight});
}

/// With slots for the members `input`, `output`, `depth` and `frame`, where it has them.
template <class Kernel>
KernelStep step_for(const Kernel& kernel, const std::string& part = "") {
  KernelStep step{.part = part,
                  .launch = {kernels(),
                             Kernel::kKernel,
                             grid_for(kernel),
                             {kBlockWidth, kBlockHeight},
                             host_kernel(kernel),
                             std::string(Kernel::kKernel) + BatchArguments::kSuffix},
                  .arguments = bytes_of_arguments(kernel)};
  if constexpr (requires { kernel.input; }) step.input_at = offsetof(Kernel, input);
  if constexpr (requires { kernel.output; }) step.output_at = offsetof(Kernel, output);
  if constexpr (requires { kernel.depth.rows; }) step.depth_at = offsetof(Kernel, depth);
  if constexpr (requires { kernel.frame; }) {
    step.slots = {{Slot::Kind::frame_address, offsetof(Kernel, frame) + offsetof(FrameSlot, address)},
                  {Slot::Kind::frame_values, offsetof(Kernel, frame) + offsetof(FrameSlot, values)}};
  }
  return step;
}

/// The array that has the bytes of an image of this format.
ArrayFormat array_like(PixelFormat pixels);

/// Nothing without a context. Throws Error.
LoadedKernel load_kernel(gpu::Context* context, const char* name);
void run_on_host(const HostKernel& kernel, const void* arguments);

/// Runs a kernel outside a graph's passes: on a stream, or without a context at once on the host.
template <class Kernel>
class Runner {
 public:
  explicit Runner(gpu::Context* context) : loaded_(load_kernel(context, Kernel::kKernel)) {}

  void operator()(const Kernel& kernel, StepStream* stream) const {
    if (stream == nullptr) return run_on_host(host_kernel(kernel), &kernel);
    stream->launch(loaded_, grid_for(kernel), {kBlockWidth, kBlockHeight},
                   std::as_bytes(std::span(&kernel, 1)));
  }

 private:
  LoadedKernel loaded_;
};

}  // namespace cupost::texel
