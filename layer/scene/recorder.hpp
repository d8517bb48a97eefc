// Follows one command buffer: turns its passes and draws into Events, and adds the commands that take
// snapshots. For the thread that holds the command buffer. Its methods throw only for a lack of memory.
#pragma once

#include "layer/scene/open_pass.hpp"
#include "layer/scene/snapshots.hpp"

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
  /// For a secondary command buffer that continues a pass, the primary one does the work.
  Recorder(const Recording& shared, VkCommandBuffer commands, bool may_dispatch,
           VkCommandBufferUsageFlags usage);
  ~Recorder() { end(); }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// Without a lock, and null now and then: the caller has to look it up then.
  static Recorder* guess(VkCommandBuffer commands) {
    const Shortcut& shortcut = shortcut_for(commands);
    return shortcut.commands.load(std::memory_order_relaxed) == commands ? shortcut.recorder : nullptr;
  }
  void end();

  // A draw is `if (must_look) look(vertices)`, then `weight += kDrawWeight + vertices`.
  const DeviceFunctions& below;
  uint64_t weight = 0;
  bool must_look = false;
  void look(uint64_t vertices);

  void bind(VkPipeline pipeline) {
    pipeline_ = pipeline;
    must_look = is_watching_;
  }
  /// For a command that sets some of it.
  DrawState& dynamic_state() {
    must_look = is_watching_;
    return dynamic_;
  }
  void set_viewport(const VkViewport& viewport) {
    viewport_ = viewport;
    must_look = is_watching_;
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

  struct alignas(16) Shortcut {
    std::atomic<VkCommandBuffer> commands;
    Recorder* recorder;
  };
  static Shortcut& shortcut_for(VkCommandBuffer commands) {
    static constinit std::array<Shortcut, 4096> shortcuts{};
    return shortcuts[reinterpret_cast<uintptr_t>(commands) * 0x9E3779B97F4A7C15U >> 52];
  }

  void enter(Attachments attachments, const VkRect2D& area);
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
  std::vector<Event> events_;
  std::vector<std::shared_ptr<const Snapshot>> written_;  // which must outlive the commands
};

}  // namespace cupost::scene
