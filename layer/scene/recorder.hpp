// Follows one command buffer: turns its passes and draws into Events, and adds the commands that take
// snapshots. For the thread that holds the command buffer. Its methods throw only for a lack of memory.
#pragma once

#include "layer/scene/open_pass.hpp"
#include "layer/scene/snapshots.hpp"
#include "layer/tracking/recorded_commands.hpp"
#include "layer/vulkan/handle_hash.hpp"

namespace cupost::scene {

/// What a device's recorders share.
struct Recording {
  const DeviceFunctions& below;
  const Wanted& wanted;
  const Objects& objects;
  const Pipelines& pipelines;
  Snapshots& snapshots;
};

class Recorder {
 public:
  /// For a secondary command buffer that continues a pass, the primary one does the work. `events` is empty.
  Recorder(const Recording& shared, VkCommandBuffer commands, bool may_dispatch,
           VkCommandBufferUsageFlags usage, std::vector<Event>& events);
  ~Recorder() { end(); }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// The way to a recorder without a lock, for as long as `commands` is the caller's. Another command buffer
  /// may have got there first.
  struct alignas(64) Shortcut {
    std::atomic<VkCommandBuffer> commands;
    /// The same while a draw need only add its weight, and otherwise null.
    std::atomic<VkCommandBuffer> drawing;
    Recorder* recorder;
    const DeviceFunctions* below;
    uint64_t weight;
  };
  static Shortcut& shortcut_for(VkCommandBuffer commands) {
    static constinit std::array<Shortcut, 1 << 12> shortcuts{};
    return shortcuts[hash_of(commands, 12)];
  }
  void end();

  void draw(uint64_t vertices) {
    if (!own_->drawing.load(std::memory_order_relaxed)) look(vertices);
    own_->weight += kDrawWeight + vertices;
  }

  void bind(VkPipeline pipeline) {
    pipeline_ = pipeline;
    look_again(is_watching_);
  }
  /// For a command that sets some of it.
  DrawState& dynamic_state() {
    look_again(is_watching_);
    return dynamic_;
  }
  void set_viewport(const VkViewport& viewport) {
    viewport_ = viewport;
    look_again(is_watching_);
  }
  void note_compute_state() { may_dispatch_ = false; }
  /// Of queries, conditional rendering and transform feedback, none of which outlasts the pass that it began
  /// in.
  void count_scopes(int change) { scopes_ += change; }
  void forbid_interruption() { pass_.forbid_interruption(); }

  /// Ahead of the command.
  void open(const VkRenderPassBeginInfo& begin, VkSubpassContents contents);
  void clear(std::span<const VkClearAttachment> attachments, std::span<const VkClearRect> rectangles);
  void execute(const Recorder& secondary);
  /// In place of it, if it sets `has_begun`.
  void begin(const VkRenderingInfo& rendering, bool& has_begun);
  /// Behind it.
  void close() {
    if (is_watching_) finish_pass();
  }
  void clear(VkImage image);
  void transfer(VkImage from, VkImage to, Extent size);

  const std::vector<Event>& events() const { return events_; }
  /// Some applications reset a command buffer long after its only use, so its snapshots go back now.
  void note_submit();

 private:
  /// Draws of one kind in a row, or a clear.
  struct Run {
    enum class Kind { none, scene, flat, depth_clear, color_clear };

    Kind kind = Kind::none;
    bool writes = false, is_reversed = false;
    bool is_small = false, blends = false;  ///< of its first draw
    std::optional<VkViewport> viewport;
    uint64_t weight = 0;
  };

  /// What has been drawn into a depth image since it was cleared, as far as this command buffer knows.
  struct Episode {
    CanvasPointer canvas;
    uint64_t weight = 0;
    bool has_color = false;
    SnapshotPointer snapshot;
  };

  static constexpr int kPipelineBits = 4;

  /// Whether the next draw's state has to be looked at.
  void look_again(bool must) {
    own_->drawing.store(must ? VK_NULL_HANDLE : commands_, std::memory_order_relaxed);
  }
  void watch(bool is_watching) { look_again(is_watching_ = is_watching); }
  void look(uint64_t vertices);
  DrawState draw_state();
  void attach(Attachments attachments);
  void enter(const VkRect2D& area);
  void finish_pass();
  void start(const Run& run, const char* obstacle = nullptr);
  void finish_run();
  void start_scene(const Run& run, const char* obstacle);
  bool is_inset(const Run& run) const;
  void start_flat(const Run& run, const char* obstacle);
  void start_episode();
  void keep_depth(const char* obstacle, bool is_in_pass);
  Taken take(const Attachment& attachment, Moment moment, const char* obstacle, bool is_in_pass,
             SnapshotPointer own = nullptr);
  bool is_upside_down(const Run& run) const;

  Shortcut unlisted_{};
  Shortcut* own_ = &unlisted_;  // or the one in the table
  const Recording& shared_;
  VkCommandBuffer commands_;
  const bool continues_;
  const bool is_used_once_;
  bool is_watching_;  // a pass that draws into a canvas
  bool may_dispatch_;
  int scopes_ = 0, scopes_outside_ = 0;
  VkPipeline pipeline_ = VK_NULL_HANDLE;
  DrawState dynamic_;
  std::optional<VkViewport> viewport_;

  // A lock waits for all that the driver has just stored. No object of a recording can be destroyed, so what
  // has been looked up holds until its end.
  std::array<std::pair<VkPipeline, Pipelines::Fixed>, 1 << kPipelineBits> known_pipelines_{};
  struct {
    VkRenderPass pass, resumption;
    VkFramebuffer framebuffer;
  } attached_by_{};

  OpenPass pass_;
  Attachments attachments_;
  Run run_;
  Run::Kind last_draws_ = Run::Kind::none;  // into this colour image, since a pass had another
  bool is_blank_ = false;                   // the colour has nothing that the pass began with
  bool follows_cover_ = false;
  bool may_have_hud_ = false;
  bool is_unkept_ = false;  // the depth has been written since its last snapshot

  Episode episode_;
  Episode heaviest_;  // of the earlier ones
  /// The last snapshot between scene and HUD, with the episode's weight then.
  Episode split_;
  bool is_split_in_episode_ = false;
  Episode covered_;  // the last snapshot with the HUD
  std::optional<Taken> before_run_;

  std::vector<Run> runs_;  // of one that continues a pass
  std::vector<Event>& events_;
  std::vector<std::shared_ptr<const Snapshot>> written_;  // which must outlive the commands
};

/// A command buffer's, from one recording to the next. The events keep their memory, since a large allocation
/// makes glibc merge the small free blocks that a driver would have taken for its commands.
struct Recorded final : tracking::Recording::Scene {
  void forget_commands() override {
    recorder.reset();
    events.clear();
  }

  std::vector<Event> events;
  std::optional<Recorder> recorder;
};

}  // namespace cupost::scene
