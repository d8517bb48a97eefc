// Plays the Events of submitted command buffers, and so knows at a present which snapshots hold the frame's
// depth and its scene. Thread safe.
#pragma once

#include "layer/scene/depth_choice.hpp"
#include "layer/scene/objects.hpp"

namespace cupost::scene {

/// Where the scene ends and the HUD begins.
struct Split {
  CanvasPointer canvas;
  Taken scene;
  /// Where the canvas is not the window's own image: it with the HUD.
  Taken covered;
  bool is_upside_down = false;
};

struct Findings {
  std::optional<Episode> depth;
  std::optional<Split> split;
};

class Analyzer {
 public:
  explicit Analyzer(const Objects& objects) : objects_(objects) {}

  void play(std::span<const Event> events);
  void end_submit();
  /// For a present of that stand-in, with which its frame ends.
  Findings take(const Canvas& stand_in, DepthChoice& choice);
  void forget(const Canvas& canvas);

 private:
  /// What has been done to a colour image in this frame.
  struct Painting {
    bool has_scene = false;
    bool is_covered = false;  ///< its scene came from another image
    uint64_t painted_at = 0;
    std::optional<Split> split;
    /// That of the image which the scene came from.
    std::optional<Split> inherited;
    Episodes episodes;  ///< of a stand-in
  };

  void play(const Cleared& cleared);
  void play(const SceneDrawn& drawn);
  void play(const FlatDrawn& drawn);
  void play(const Kept& kept);
  void play(const Transferred& transferred);
  Painting& paint(const CanvasPointer& canvas);
  void cover(const CanvasPointer& canvas, const Canvas* source, bool is_shaded);
  const Canvas* last_painted_but(const Canvas& canvas) const;

  const Objects& objects_;
  std::mutex mutex_;
  std::unordered_map<const Canvas*, std::shared_ptr<Episode>> open_;
  Episodes episodes_;  // that no stand-in has yet
  std::unordered_map<const Canvas*, Painting> paintings_;
  const Canvas* stand_in_ = nullptr;  // that this submit has drawn into
  uint64_t clock_ = 0;
};

}  // namespace cupost::scene
