// Finds a window's depth, and its scene beneath the HUD. A device has this only if its config asks for one of
// them, so that otherwise no draw is hooked. Thread safe.
#pragma once

#include "layer/scene/analyzer.hpp"
#include "layer/scene/recorder.hpp"

namespace cupost::scene {

struct Scene {
  Scene(FilterContext& context, Wanted asked)
      : wanted(std::move(asked)), objects(context.vulkan, wanted), snapshots(context), analyzer(objects) {}

  /// Ahead of the image's destruction.
  void remove(VkImage image);

  const Wanted wanted;
  /// What the application would have got without the hooks for this.
  DeviceFunctions below;
  Objects objects;
  Pipelines pipelines;
  Snapshots snapshots;
  Analyzer analyzer;
  const Recording recording{below, wanted, objects, pipelines, snapshots};
};

/// One window's part: it hands its chain what each frame has. Frames come from one thread at a time, and
/// the rest is thread safe.
class Window {
 public:
  /// The stand-ins can be sampled if the HUD is wanted. Throws Error.
  Window(Scene& scene, FilterContext& context, const std::vector<tracking::ImagePointer>& stand_ins);
  ~Window() { close(); }
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  /// Adds the depth and the scene that this config asks for, and follows it from now on.
  void configure(const Config& config, GraphOptions& options);

  /// Empty unless the HUD is wanted.
  const Scenes& scenes() const { return scenes_; }
  /// Whether the chain's frames need record().
  static bool feeds(const PreparedChain& chain) {
    return chain.planes() != nullptr || chain.graph().reads_scene();
  }

  /// Begins a frame, which has a job unless it passes unfiltered.
  void take(uint32_t index, std::optional<Job>& job);
  /// Fills the chain's planes and the stand-in's scene. The stand-in is in the general layout.
  void record(Submission& submission, uint32_t index, const PreparedChain& chain);

  void describe(TargetStatus& status) const;
  /// Ahead of the stand-ins' destruction.
  void close();

 private:
  void record_depth(Commands& commands, const PreparedChain& chain) const;
  void record_scene(Commands& commands, uint32_t index, const PreparedChain& chain) const;
  /// Null if it is there.
  const char* why_no_depth() const;
  const char* why_no_split() const;

  Scene& scene_;
  FilterContext& context_;
  std::vector<CanvasPointer> stand_ins_;
  std::vector<Picture> pictures_;
  Scenes scenes_;
  DepthChoice choice_;

  mutable std::mutex mutex_;
  PlaneRule rule_;
  std::string readers_;  // the filters that need depth
  std::shared_ptr<const Findings> latest_;
  std::vector<ImageMatch> shapes_;
  bool has_told_of_depth_ = false, has_told_of_split_ = false;
};

}  // namespace cupost::scene
