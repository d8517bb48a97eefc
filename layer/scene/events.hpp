// What a command buffer does to the images that may hold a window's scene or its depth.
#pragma once

#include <variant>

#include "layer/tracking/tracked_image.hpp"

namespace cupost::scene {

struct Snapshot;
/// While one exists, no other recording writes the snapshot.
using SnapshotPointer = std::shared_ptr<const Snapshot>;

/// When a snapshot is taken. Recording cannot know which of them a frame will need.
enum class Moment {
  after_depth,   ///< of depth, once something has been drawn into it
  after_scene,   ///< of colour, between draws that test depth and others
  at_start,      ///< ahead of a pass's first draw
  after_cover,   ///< behind a first draw that may have brought the scene from another image
  before_model,  ///< ahead of draws into fresh depth, which may be a model in the HUD
  after_hud,     ///< at the end of a pass
};
constexpr size_t kMoments = 6;

/// An image that passes draw into. Thread safe.
struct Canvas {
  Canvas(tracking::ImagePointer image, bool is_stand_in)
      : image(std::move(image)), is_stand_in(is_stand_in) {}

  Extent size() const { return {image->facts.width, image->facts.height}; }

  /// Snapshots that no frame has use for are soon left out, until one has.
  bool is_worth_taking(Moment moment) {
    std::atomic<int>& count = unused_[size_t(moment)];
    return count < kMostUnused && ++count != 0;
  }
  void note_use(Moment moment) { unused_[size_t(moment)] = 0; }

  const tracking::ImagePointer image;
  const bool is_stand_in;
  /// Of depth: whether it is the image that the config's `index` picks, if there is one.
  std::atomic<bool> has_index = true;

  /// These are the Snapshots'.
  std::mutex mutex;
  struct Pooled {
    std::shared_ptr<Snapshot> snapshot;
    std::weak_ptr<const Snapshot> claim;
  };
  std::vector<Pooled> snapshots;
  Pooled in_place;  ///< of a stand-in: the one that its chain reads

 private:
  static constexpr int kMostUnused = 32;

  std::array<std::atomic<int>, kMoments> unused_{};
};

using CanvasPointer = std::shared_ptr<Canvas>;

/// A snapshot; or why there can be none; or neither, if it was not thought worth taking.
struct Taken {
  Moment moment = Moment::after_depth;
  SnapshotPointer snapshot;
  const char* obstacle = nullptr;

  bool operator==(const Taken&) const = default;
};

/// A draw weighs this much, and each of its vertices 1.
constexpr uint64_t kDrawWeight = 512;

/// Its earlier contents are gone.
struct Cleared {
  CanvasPointer canvas;
};

/// Draws that test depth.
struct SceneDrawn {
  CanvasPointer depth;
  CanvasPointer color;  ///< null if the pass has none that is followed
  bool has_color;
  bool is_reversed;
  bool is_upside_down;
  std::optional<Extent> viewport;  ///< if it is known, and starts at the corner
  uint64_t weight = 0;
  bool is_inset = false;        ///< its viewport is a small part of the image
  std::optional<Taken> before;  ///< of the colour, if this may be where the HUD begins
};

/// Draws that do not.
struct FlatDrawn {
  CanvasPointer color;
  bool may_cover;  ///< it is one draw, which may fill the image
  bool is_upside_down;
  Taken before;
};

/// Depth or colour as it is after the draws so far.
struct Kept {
  CanvasPointer canvas;
  Taken taken;
};

/// A copy, blit or resolve that fills `to`.
struct Transferred {
  CanvasPointer from;  ///< null if it is not followed
  CanvasPointer to;
};

using Event = std::variant<Cleared, SceneDrawn, FlatDrawn, Kept, Transferred>;

}  // namespace cupost::scene
