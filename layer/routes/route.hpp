// A route is a way of running a chain on an image. Each implements the four classes here.
#pragma once

#include <span>

#include "cuda/graph/pass_times.hpp"
#include "layer/config/config.hpp"
#include "layer/routes/composer.hpp"
#include "layer/vulkan/queue.hpp"
#include "layer/vulkan/texel_reader.hpp"

namespace cupost {

class PreparedChain;
class Route;

/// Of one device. Thread safe.
struct Counters {
  std::atomic<uint64_t> frames_filtered = 0;
  std::atomic<uint64_t> frames_passed = 0;
  std::atomic<uint64_t> images = 0;    ///< stand-ins, and offscreen images that a rule selected
  std::atomic<uint64_t> imports = 0;   ///< of those images, or their mirrors, into CUDA
  std::atomic<uint64_t> switches = 0;  ///< from Vulkan to CUDA and back

  /// For frames that were counted as filtered when they were queued.
  void lose(uint64_t frames) {
    frames_filtered -= frames;
    frames_passed += frames;
  }
};

/// What a device's routes share. It outlives them.
struct RouteContext {
  const VulkanDevice& vulkan;
  Counters counters;
  Composer composer{vulkan};
  TexelReader texel_reader{vulkan};
  /// How long CUDA may take over one frame.
  std::atomic<std::chrono::milliseconds> deadline{};
};

/// One run of a chain, on one frame.
struct Job {
  std::shared_ptr<PreparedChain> chain;
  uint32_t source = 0;  ///< which of the target's images
  FrameValues values{};
  std::shared_ptr<const Parameters> parameters;  ///< for the chain's graph
  FrameNotes notes;
};

/// The buffers that stand for an image which a chain cannot reach. Input and output may be the same.
struct Mirror {
  Rows input;
  Rows output;
};

/// Where a chain finds a scene; or depth and labels, as plane_offset() places them.
struct PlaneBuffer {
  /// Throws Error.
  PlaneBuffer(RouteContext& context, size_t bytes, MemoryKind kind)
      : buffer(context.vulkan, bytes, kind), described(context.texel_reader.describe(buffer)) {}
  /// Null unless the graph reads planes. Throws Error.
  static std::unique_ptr<PlaneBuffer> make(RouteContext& context, const Graph& graph, MemoryKind kind);

  Buffer buffer;
  DescriptorSet described;
};

/// For each of a window's images, the frame before its HUD was drawn.
using Scenes = std::vector<std::shared_ptr<const PlaneBuffer>>;

/// Rows in a graph's input and output formats.
struct FramePair {
  Bytes before, after;
};

/// A chain that is ready to run on one target. It keeps the target's resources alive. The thread that holds
/// the queue records and submits it, one frame at a time; the rest is thread safe.
class PreparedChain {
 public:
  PreparedChain(Route& route, Mirror mirror) : route(route), mirror(mirror) {}
  virtual ~PreparedChain() = default;

  virtual const Graph& graph() const = 0;
  virtual std::vector<PassTime> pass_times() = 0;

  /// First in every frame, even if the submission is recorded already.
  virtual void begin_frame(Submission& /*submission*/, const Job& /*job*/) {}

  /// Next, once the frame and the planes are in place. `source` is null for a mirror. It records barriers
  /// alone, so that many frames can share them.
  virtual void hand_over(Submission& /*submission*/, const ImageAccess* /*source*/) {}
  /// Null if the graph reads none.
  virtual const PlaneBuffer* planes() const { return nullptr; }

  /// Records all that takes the frame from the pair's source to its destination, where the columns left of
  /// `split` stay unfiltered. The caller orders the images' other uses around it.
  virtual void record(Submission& submission, const Job& job, const ImagePair& pair, uint32_t split) = 0;

  /// The caller first fills the mirror's input in before(), and after a barrier reads its output in after().
  /// That then holds the result, or the frame if the chain failed.
  virtual void record_on_mirror(Submission& submission, const Job& job) = 0;

  /// What it recorded last is on the queue, and ends at `last_use`.
  virtual void submitted() {}

  /// Of the last frame, some time after it, which was of this image. It uses no queue. Throws Error.
  virtual FramePair last_frame(uint32_t /*source*/) {
    fail("the inline route keeps no copy of its last frame");
  }

  enum class Diagnosis { certain, provisional };
  /// Stops its use for good, and tells the user the first reason, and a certain one after a provisional one.
  void switch_off(std::string_view reason, Diagnosis diagnosis = Diagnosis::certain);
  bool is_off() const { return off_; }
  std::string problem() const;

  Route& route;
  const Mirror mirror;  ///< of a target that has one
  /// Unlike its address, this is never another's later. Not 0.
  const uint64_t serial = ++made_;
  TimelinePoint last_use;

 private:
  static inline std::atomic<uint64_t> made_ = 0;

  std::atomic<bool> off_ = false;
  mutable std::mutex mutex_;
  std::string problem_;
  Diagnosis diagnosis_ = Diagnosis::provisional;
};

/// Where a chain finds a target's frames.
struct TargetSource {
  enum class Kind {
    images,  ///< it reads them where they lie
    mirror,  ///< they are copied into a buffer and out of it, which any image and any queue allows
  };

  FrameFormat format;
  Kind kind;
  /// Of the first kind, where they are the layer's to export.
  std::vector<std::shared_ptr<const BoundImage>> images;
  /// Of the first kind, where the results are larger than the frames, or are HDR.
  std::optional<FrameFormat> result;
  /// Where the HUD is to be found.
  Scenes scenes;

  FrameFormat result_format() const { return result.value_or(format); }
};

/// What a route has allocated and imported for one target. It outlasts reloads. Thread safe.
class TargetResources : public std::enable_shared_from_this<TargetResources> {
 public:
  virtual ~TargetResources() = default;

  /// Does all that is slow. The graph has passes, and its output is in TargetSource::result_format(). The
  /// predecessor, if any, is of the same route and target, and hands on its history. Throws Error.
  virtual std::unique_ptr<PreparedChain> prepare(Graph graph, const PreparedChain* predecessor) = 0;
};

/// Runs one queue's jobs away from that queue. Only the thread that holds the queue may use it.
class QueueBridge {
 public:
  virtual ~QueueBridge() = default;

  /// For the submission that has the next jobs, of this number. Afterwards start() cannot fail for lack of
  /// memory. Throws Error.
  virtual Handoff next_handoff(size_t jobs) = 0;

  /// Once that is submitted: runs the jobs when the queue has signalled, and then lets the queue go on,
  /// even if they fail. Does not wait.
  virtual void start(std::span<const Job> jobs) noexcept = 0;
};

/// One for each route of a device. Thread safe.
class Route {
 public:
  explicit Route(RouteName name) : name(name) {}
  virtual ~Route() = default;

  /// Starts what takes long, such as CUDA, and loads all of the config's kernels: loading later would wait
  /// for every stream, and a stream may be waiting for the very thread that meets a new image. Throws Error,
  /// the same one at every call.
  virtual void start(const Config& /*config*/) {}

  /// After start(). Throws Error.
  virtual std::shared_ptr<TargetResources> make_resources(const TargetSource& source) = 0;

  /// Whether its chains run away from the queue. A device has at most one such route.
  bool needs_bridge() const { return name != RouteName::in_line; }
  /// Of such a route, after start(). Throws Error.
  virtual std::unique_ptr<QueueBridge> make_bridge() { return nullptr; }

  /// False while an overdue frame may still write to the resources, and after CUDA has ended.
  virtual bool is_available() const { return true; }

  enum class Ending { device, process };
  /// Waits a while for outstanding work. As the process ends, it then leaves no queue waiting. False if a
  /// kernel still runs, so that destroying the resources would hang.
  virtual bool finish(Ending /*ending*/) { return true; }

  const RouteName name;
};

}  // namespace cupost
