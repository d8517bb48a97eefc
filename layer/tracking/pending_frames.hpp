// What has to be done at one point on a queue, as the SubmitAnalyzer finds it.
#pragma once

#include "layer/tracking/camera_rig.hpp"
#include "layer/tracking/recorded_commands.hpp"

namespace cupost::tracking {

/// One layer of an image that the layer only reads.
struct Glance {
  ImagePointer image;
  uint32_t layer = 0;
  /// Undefined if it holds nothing that this queue may read.
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;

  bool is_readable() const { return layout != VK_IMAGE_LAYOUT_UNDEFINED && !image->is_gone; }
};

/// One layer of an image to filter: in place, or from a snapshot.
struct PendingFrame {
  ImagePointer image;
  uint32_t layer = 0;
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;
  /// Whether something will read the result, or may do so without a command that names the image.
  bool has_reader = true;
  std::shared_ptr<const Buffer> snapshot;
  std::vector<Delivery> deliveries;
  uint64_t turn = 0;  ///< which of the layer's read-backs it is
  CameraView camera;
  PerPlane<Glance> companions;  ///< without an image where there is none
};

struct PendingFrames {
  std::vector<PendingFrame> frames;
  std::vector<Glance> thumbnails;
  /// Work on other queues that must be over first.
  std::vector<TimelinePoint> waits;
  /// Recorded last.
  std::vector<VkImageMemoryBarrier> releases;
  /// Images whose `used_at` is to be the end of this work.
  std::vector<ImagePointer> marks;

  bool is_empty() const {
    return frames.empty() && thumbnails.empty() && waits.empty() && releases.empty() && marks.empty();
  }

  /// Splits off what fits into one submission, where each camera can be only once.
  PendingFrames take_submission() {
    PendingFrames first{.thumbnails = std::exchange(thumbnails, {}), .waits = std::exchange(waits, {})};
    auto frame = frames.begin();
    for (; frame != frames.end(); ++frame) {
      const auto is_same = [&](const PendingFrame& other) { return other.camera == frame->camera; };
      if (std::ranges::any_of(first.frames, is_same)) break;
      first.frames.push_back(std::move(*frame));
    }
    frames.erase(frames.begin(), frame);
    if (frames.empty()) {
      first.releases.swap(releases);
      first.marks.swap(marks);
    }
    return first;
  }
};

}  // namespace cupost::tracking
