// A step of a chain that runs host code in every frame, and so needs a CUDA stream or the cpu route: a
// plugin, a tap or a remote.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "cuda/graph/plane.hpp"

namespace cupost {

namespace gpu {
class Context;
}

/// The arguments of a stream step's pass.
struct StepArguments {
  ImageView input;
  ImageView output;  ///< unset for a step that only reads
  PerPlane<ImageView> planes;
  FrameValues values;
};

/// Which camera a target is. It outlasts reloads, and the images that the engine draws it into.
struct CameraName {
  std::string rule;     ///< the rule's name, if it has one
  uint32_t number = 0;  ///< among the rule's cameras
  /// Orders a device's cameras by rule, number and layer. None for a window.
  std::optional<uint64_t> key;

  bool operator==(const CameraName&) const = default;
};

/// What only the host knows of a frame.
struct FrameNotes {
  std::optional<int64_t> tag;  ///< of the last step that the application announced
  uint64_t steps = 0;          ///< how many it has announced
  int thread = 0;              ///< that handed the frame over
  bool lacks_depth = false;    ///< its depth is all kNoDepth
  /// Parameters::serial and Parameters::values, which the executor fills in.
  uint64_t values_serial = 0;
  std::string_view values;
};

/// A kernel as a CUDA context has loaded it.
struct LoadedKernel {
  void* single = nullptr;
  void* batch = nullptr;  ///< null if it has no such twin
};

/// The CUDA stream of a frame. What is queued on it may be put off, to be launched together with other
/// frames' work, but keeps its order. The methods throw Error.
class StepStream {
 public:
  virtual ~StepStream() = default;

  virtual void launch(const LoadedKernel& kernel, Extent grid, Extent block,
                      std::span<const std::byte> arguments) = 0;
  virtual void write_word(Address word, Word value) = 0;
  /// Until the word has reached the value, modulo 2^32. That takes no running kernel.
  virtual void wait_for_word(Address word, Word value) = 0;
  /// The CUstream, with all that was put off queued on it.
  virtual void* handle() = 0;
};

/// A stream step at work on one swapchain or image. Its executor owns it, and calls it from one thread at a
/// time. On the GPU all calls, the destructor's too, have the context current; the destructor comes after the
/// stream has drained.
class StepInstance {
 public:
  virtual ~StepInstance() = default;

  /// `stream` is null on the cpu route. On the GPU this queues the work and does not wait for
  /// it: the caller is the application's thread. Throwing an Error switches the chain off until the next
  /// reload.
  virtual void run(const StepArguments& arguments, const FrameNotes& notes, StepStream* stream) = 0;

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

  /// Whether it is given depth and labels.
  virtual bool reads_planes() const { return false; }

  /// What start() will allocate, as far as cupost can know.
  virtual size_t bytes_needed(const FrameFormat& /*format*/) const { return 0; }

  /// `context` is current, or null on the cpu route. Throws Error where the step cannot run.
  virtual std::unique_ptr<StepInstance> start(const FrameFormat& format,
                                              const std::shared_ptr<gpu::Context>& context) const = 0;
};

}  // namespace cupost
