// Notices when files are saved. One thread at a time may use it.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "common/files.hpp"

namespace cupost::control {

/// Asks stat() by path rather than using inotify. That follows renames, links, folders that are replaced and
/// network mounts alike, and takes none of the few inotify instances that the user's programs share.
class FileWatcher {
 public:
  using Clock = std::chrono::system_clock;  // the clock of files' times

  /// A save is reported at the second look after it, so within twice this.
  static constexpr std::chrono::milliseconds kInterval{40};
  static constexpr std::chrono::milliseconds kTick = FileStamp::kTick;

  /// `read_at` is when the files began to be read. One that was saved since then counts as changed.
  void watch(const std::vector<std::string>& paths, Clock::time_point read_at);
  /// The same for those that are not watched yet. What has been seen of the others stays.
  void add(const std::vector<std::string>& paths, Clock::time_point read_at);

  /// True once a change has stood for one interval, by when an editor is through with its steps.
  bool look();

 private:
  struct File {
    std::string path;
    FileStamp stamp;
  };

  std::vector<File> files_;
  bool changed_ = false;
};

}  // namespace cupost::control
