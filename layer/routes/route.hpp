// A route is how a chain gets to run on an image. Each implements the classes here.
//
//   Route     one for a device
//   Canvas    one for a swapchain or an offscreen image: its images as the route has mapped them, and a
//             buffer for the result. It outlasts reloads.
//   Program   one chain, made ready to run on a canvas
//   Handover  one for a queue: takes a round's jobs from Vulkan, and says when they are done
#pragma once

#include <optional>
#include <span>

#include "cuda/graph/pass_times.hpp"
#include "layer/config/config.hpp"
#include "layer/routes/composer.hpp"

namespace cupost {

class Program;
class Round;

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

/// A point on a queue's timeline.
struct Milestone {
  const Timeline* timeline = nullptr;
  uint64_t value = 0;

  bool is_reached() const { return timeline == nullptr || timeline->value() >= value; }
};

/// The start of a canvas's buffer on the GPU routes; compose.comp reads it too.
struct CanvasHeader {
  static constexpr VkDeviceSize kSize = 512;
  FrameValues values;
  uint32_t ticket;     ///< the run that Vulkan is waiting for
  uint32_t completed;  ///< the run whose result is whole
};

/// One frame of one swapchain or image.
struct Job {
  std::shared_ptr<Program> program;
  uint32_t source = 0;  ///< which of the canvas's images
  FrameValues values{};
  std::shared_ptr<const Parameters> parameters;  ///< for the program's graph
};

class Program {
 public:
  virtual ~Program() = default;

  virtual const Graph& graph() const = 0;
  /// Thread safe.
  virtual std::vector<PassTime> pass_times() = 0;

  /// For a canvas of images: records all that takes the job's frame from the pair's source to its
  /// destination, where the columns left of `split` stay unfiltered. The caller orders the images' other uses
  /// around it.
  virtual void record(Round& round, const Job& job, const ImagePair& pair, uint32_t split) = 0;

  /// For a mirror, which the caller fills in `round.before()` first and reads in `round.after()` next. It
  /// then holds the result, or still the frame if the chain failed. Any queue that can copy will do.
  virtual void record_in_place(Round& round, const Job& job) = 0;

  /// What it recorded last is on the queue, and ends at `last_use`.
  virtual void submitted() {}

  enum class Precedence { yields, replaces };
  /// Stops the use of this program for good, and tells the user the first reason, and any that `replaces` it.
  /// Thread safe.
  void switch_off(std::string_view reason, Precedence precedence = Precedence::yields);
  bool is_off() const { return off_; }
  std::string problem() const;

  /// For its next run, which is not complete.
  CanvasHeader header(const FrameValues& values) const { return {values, ticket, ~ticket}; }

  /// Unlike its address, this is never another program's later. Not 0.
  const uint64_t serial = ++made_;
  Milestone last_use;
  /// Names its next run in the completion word, and counts up from far off any recent program's.
  uint32_t ticket = static_cast<uint32_t>(serial) * 0x9E3779B9U;

 private:
  static inline std::atomic<uint64_t> made_ = 0;

  std::atomic<bool> off_ = false;
  mutable std::mutex mutex_;
  std::string problem_;
};

/// A program keeps its canvas alive.
class Canvas : public std::enable_shared_from_this<Canvas> {
 public:
  virtual ~Canvas() = default;

  /// Does all that is slow. The graph has passes, and its output the size of its input. The predecessor, if
  /// any, is of this canvas, and hands on its history. Throws Error.
  virtual std::unique_ptr<Program> prepare(Graph graph, const Program* predecessor) = 0;

  /// Of a canvas without images.
  virtual Rows mirror() const = 0;
};

/// Used by the thread that holds the queue.
class Handover {
 public:
  virtual ~Handover() = default;

  /// Vulkan signals `ready` when the frames are there, and waits for `done`.
  virtual const Timeline& ready() const = 0;
  virtual const Timeline& done() const = 0;

  /// Before the submit, so that start() need not allocate.
  virtual void make_room(size_t /*jobs*/) {}

  /// Runs the jobs once `ready` has this value, and then gives it to `done`, even if they fail. Does not
  /// wait.
  virtual void start(std::span<const Job> jobs, uint64_t value) noexcept = 0;
};

/// Thread safe.
class Route {
 public:
  explicit Route(const VulkanDevice& device) : composer_(device) {}
  virtual ~Route() = default;

  virtual RouteName name() const = 0;
  /// What the images that a canvas reads must be made of.
  virtual MemoryKind image_memory() const { return MemoryKind::device; }
  /// Whether those images need storage views, and the queue must run compute shaders.
  virtual bool uses_shaders() const { return true; }
  Composer& composer() { return composer_; }

  /// With a view if `storage`, which the image must allow.
  virtual Picture make_picture(VkImage image, PixelFormat pixels, bool concurrent, bool storage) {
    return {image, concurrent, storage ? composer_.make_view(image, pixels) : OwnedView()};
  }

  /// Starts what takes long to start, such as CUDA. Throws Error, the same one at every call.
  virtual void start() {}

  /// Loading a kernel waits for every stream, and a stream may be waiting for the very thread that meets a
  /// new image. So all of a config's kernels are loaded with its first chain.
  virtual void preload(const Config& /*config*/) {}

  /// With no images, the canvas has a mirror. Throws Error.
  virtual std::shared_ptr<Canvas> make_canvas(const FrameFormat& format,
                                              std::vector<std::shared_ptr<const BoundImage>> images) = 0;

  /// Null where the chain runs on the queue itself. Throws Error.
  virtual std::unique_ptr<Handover> make_handover() { return nullptr; }

  /// Whether the host signals `done`. Until it has, Vulkan forbids waiting on a binary semaphore that depends
  /// on it (VUID-vkQueueSubmit-pWaitSemaphores-03238, VUID-vkQueuePresentKHR-pWaitSemaphores-03268).
  virtual bool signals_from_host() const { return false; }
  /// Returns when the host has given every such signal, or when the milestone is reached.
  virtual void await_host_signals(std::optional<Milestone> /*milestone*/) {}

  /// False while an overdue frame may still write to the canvases, and after CUDA has ended.
  virtual bool is_available() const { return true; }
  /// Waits a while for overdue work. False if it still runs, so that destroying a canvas would hang.
  virtual bool settle() { return true; }
  /// As the process exits: leaves no queue waiting for CUDA, which is about to end.
  virtual void drain() {}
  virtual void set_deadline(std::chrono::milliseconds /*deadline*/) {}

 private:
  Composer composer_;
};

std::unique_ptr<Route> make_cpu_route(const VulkanDevice& device, Counters& counters);
std::unique_ptr<Route> make_inline_route(const VulkanDevice& device);
std::unique_ptr<Route> make_interop_route(const VulkanDevice& device, Counters& counters);

}  // namespace cupost
