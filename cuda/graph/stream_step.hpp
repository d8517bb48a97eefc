// A step of a chain that runs host code in every frame, and so needs a CUDA stream or the cpu route: a plugin
// or a tap.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "cuda/graph/frame_format.hpp"

namespace cupost {

namespace gpu {
class Context;
}

/// The arguments of a stream step's pass.
struct StepArguments {
  ImageView input;
  ImageView output;  ///< unset for a step that only reads
  FrameValues values;
};

/// A stream step at work on one swapchain or image. Its executor owns it, and calls it from one thread at a
/// time. On the GPU all calls, the destructor's too, have the context current; the destructor comes after the
/// stream has drained.
class StepInstance {
 public:
  virtual ~StepInstance() = default;

  /// `stream` is a CUstream, or null on the cpu route. On the GPU this queues the work and does not wait for
  /// it: the caller is the application's thread. Throwing an Error switches the chain off until the next
  /// reload.
  virtual void run(const StepArguments& arguments, void* stream) = 0;

  /// How long the step may hold up a frame on purpose. It is added to the frame's deadline.
  virtual std::chrono::milliseconds longest_hold() const { return {}; }
};

/// Immutable and thread safe.
class StreamStep {
 public:
  virtual ~StreamStep() = default;

  /// For messages, such as "tap front".
  virtual std::string description() const = 0;
  virtual bool is_user_code() const = 0;

  /// Whether an instance of the other would do just the same, so that it can stay when the config changes.
  virtual bool is_like(const StreamStep& other) const = 0;

  /// If set, input and output are rows of this format, at the same addresses in every frame. If not,
  /// they are whatever is at hand, surfaces included.
  virtual std::optional<PixelFormat> fixed_format() const { return std::nullopt; }

  /// False for a step that only looks at the picture.
  virtual bool writes() const { return true; }

  /// What start() will allocate, as far as cupost can know.
  virtual size_t bytes_needed(const FrameFormat& /*format*/) const { return 0; }

  /// `context` is current, or null on the cpu route. Throws Error where the step cannot run.
  virtual std::unique_ptr<StepInstance> start(const FrameFormat& format,
                                              const std::shared_ptr<gpu::Context>& context) const = 0;
};

}  // namespace cupost
