// What has to be done at one point on a queue, as the SubmitAnalyzer finds it.
#pragma once

#include "layer/tracking/recorded_commands.hpp"

namespace cupost::tracking {

/// One layer of an image to filter: in place, or from a snapshot.
struct PendingFrame {
  ImagePointer image;
  uint32_t layer = 0;
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;
  /// Whether something will read the result, or may do so without a command that names the image.
  bool has_reader = true;
  std::shared_ptr<const Buffer> snapshot;
  std::vector<Delivery> deliveries;
};

struct PendingFrames {
  std::vector<PendingFrame> frames;
  /// Work on other queues that must be over first.
  std::vector<TimelinePoint> waits;
  /// Recorded last.
  std::vector<VkImageMemoryBarrier> releases;
  /// Images whose `used_at` is to be the end of this work.
  std::vector<ImagePointer> marks;

  bool is_empty() const { return frames.empty() && waits.empty() && releases.empty() && marks.empty(); }

  /// Splits off what fits into one submission, where each layer can be only once.
  PendingFrames take_submission() {
    PendingFrames first{.waits = std::exchange(waits, {})};
    auto frame = frames.begin();
    for (; frame != frames.end(); ++frame) {
      const auto is_same = [&](const PendingFrame& other) {
        return other.image == frame->image && other.layer == frame->layer;
      };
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
