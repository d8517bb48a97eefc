// The layer's copies of the application's images, as they are at some point of a frame. Thread safe.
#pragma once

#include <map>

#include "layer/frames/filter_context.hpp"
#include "layer/scene/events.hpp"

namespace cupost::scene {

/// An image in the general layout that a shader can read.
struct Picture {
  std::shared_ptr<const TexelReader::Source> source;
  bool is_srgb = false;
};

struct Snapshot : std::enable_shared_from_this<Snapshot> {
  MemoryBudget::Reservation reservation;
  BoundImage image;
  Picture picture;
  /// In place of those: a stand-in's scene, where its chain reads it.
  std::shared_ptr<const PlaneBuffer> rows;
  /// Of one that a shader writes. The others are twins of their image, and a copy command writes them.
  std::shared_ptr<const TexelReader::Source> original;
  OwnedView storage;
  DescriptorSet described;
  const Pipeline* pipeline = nullptr;
};

class Snapshots {
 public:
  explicit Snapshots(FilterContext& context) : context_(context) {}

  /// One that nothing is using. A shader is far quicker on some GPUs, but `may_dispatch` only where the
  /// command buffer has no compute state to lose. Throws Error.
  SnapshotPointer find_free(Canvas& canvas, bool may_dispatch);
  /// Into a command buffer of the application's, outside a pass, between two barriers. The image keeps its
  /// layout.
  void record(VkCommandBuffer commands, const Canvas& canvas, VkImageLayout layout,
              const Snapshot& snapshot) const;

  /// Throws Error.
  Picture picture_of(tracking::TrackedImage& image);
  /// For Canvas::in_place. Throws Error.
  std::shared_ptr<Snapshot> make_in_place(tracking::TrackedImage& stand_in);
  /// Into the rows of such a one. With `covered`, only where that differs from the picture.
  void write_scene(Commands& commands, const PlaneBuffer& rows, const FrameFormat& format,
                   const Picture& picture, const Picture* covered = nullptr, bool flips = false) const;

 private:
  std::shared_ptr<Snapshot> make(const Canvas& canvas, bool is_dispatched);

  FilterContext& context_;
  std::mutex mutex_;
  std::optional<ShaderLayout> capturing_, capturing_rows_, writing_;
  std::array<Pipeline, 4> captures_;
  std::map<VkFormat, Pipeline> row_captures_;
  std::array<Pipeline, size_t(PixelFormat::rgba32f) + 1> writers_;
};

}  // namespace cupost::scene
