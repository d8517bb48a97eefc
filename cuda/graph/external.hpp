// A step of a chain that is not a built-in stage: a user's kernel, a plugin, a tap.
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

struct ExternalCall {
  ImageView input;
  ImageView output;    ///< unset for a step that only reads
  Address frame;       ///< of the FrameValues, where the pixels are
  FrameValues values;  ///< the same, for host code; unset while a graph is being recorded
  void* stream;        ///< a CUstream; null on the cpu route
};

/// An external step at work on one swapchain or image. Its methods are called by one thread at a time. On
/// the GPU they, and the destructor, are called with the context current; the destructor after the stream
/// has drained.
class ExternalRunner {
 public:
  virtual ~ExternalRunner() = default;

  /// On the GPU, queues the work and does not wait for it: the caller is the application's thread, in a
  /// present or a submit. Throwing an Error switches the chain off until the next reload.
  virtual void run(const ExternalCall& call) = 0;

  /// Whether run() queues the same work in every frame, so that it can be recorded into a graph once.
  virtual bool is_recordable() const { return false; }

  /// How long the step may hold up a frame on purpose. It is added to the frame's deadline.
  virtual std::chrono::milliseconds longest_hold() const { return {}; }
};

/// Immutable.
class ExternalStage {
 public:
  virtual ~ExternalStage() = default;

  /// For messages, such as "kernel /home/me/halftone.cu".
  virtual std::string description() const = 0;

  /// If set, input and output are rows of this format, at the same addresses in every frame. If not,
  /// they are whatever is at hand, surfaces included.
  virtual std::optional<PixelFormat> fixed_format() const { return std::nullopt; }

  /// False for a step that only looks at the picture.
  virtual bool writes() const { return true; }

  /// What start() will allocate, as far as cupost can know.
  virtual size_t bytes_needed(const FrameFormat& /*format*/) const { return 0; }

  /// `context` is current, or null on the cpu route. Throws Error where the step cannot run.
  virtual std::unique_ptr<ExternalRunner> start(const FrameFormat& format,
                                                const std::shared_ptr<gpu::Context>& context) const = 0;
};

}  // namespace cupost
