// Where `cupost record` puts frames. For one thread. All of it throws Error.
#pragma once

#include "tools/cli/recording.hpp"

namespace cupost::cli {

class FrameSink {
 public:
  virtual ~FrameSink() = default;

  virtual void add(TappedFrame frame) = 0;
  /// Returns once all is on the disk.
  virtual void finish() = 0;
};

/// Through ffmpeg, which chooses the codec by the path's extension. Frames of a new size start a further
/// file.
std::unique_ptr<FrameSink> make_video(const std::string& path, double frames_per_second);

constexpr const char* kFrameIndex = "frames.jsonl";
/// A PNG for each frame, NumPy files for its depth and labels, and a line in the index.
std::unique_ptr<FrameSink> make_folder(const std::string& path);

}  // namespace cupost::cli
