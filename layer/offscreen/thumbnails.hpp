// A small picture of each image that the application draws into, for `cupost run --list-images`. Thread safe.
#pragma once

#include <map>

#include "layer/tracking/pending_frames.hpp"

namespace cupost::offscreen {

class Thumbnails {
 public:
  /// With an empty folder, none is ever due.
  Thumbnails(TexelReader& reader, std::string folder) : reader_(reader), folder_(std::move(folder)) {}

  bool are_wanted() const { return !folder_.empty(); }
  const std::string& folder() const { return folder_; }

  /// For an image that has just been drawn into.
  bool is_due(const tracking::TrackedImage& image);
  /// From the general layout, into commands that are over at `end`. Throws Error.
  void record(Commands& commands, const tracking::Glance& glance, TimelinePoint end);

  /// Writes those that are new and complete, each as NUMBER.png. Logs what fails.
  void save();

 private:
  struct Thumbnail {
    FrameFormat format;
    bool is_color;
    Buffer rows;
    DescriptorSet described;
    TimelinePoint end;
    bool is_saved = false;
  };

  TexelReader& reader_;
  const std::string folder_;
  std::mutex mutex_;
  std::map<uint64_t, Thumbnail> thumbnails_;  // by the image's number
};

}  // namespace cupost::offscreen
