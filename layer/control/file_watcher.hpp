// Notices when files are saved. One thread at a time may use it.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace cupost::control {

/// Asks stat() by path rather than using inotify. That follows renames, links, folders that are replaced and
/// network mounts alike, and takes none of the few inotify instances that the user's programs share.
class FileWatcher {
 public:
  using Clock = std::chrono::system_clock;  // the clock of files' times

  /// A save is reported at the second look after it, so within twice this.
  static constexpr std::chrono::milliseconds kInterval{40};
  /// The kernel stamps files from a clock that lags by up to this.
  static constexpr std::chrono::milliseconds kTick{10};

  /// `read_at` is when the files began to be read. One that was saved since then counts as changed.
  void watch(const std::vector<std::string>& paths, Clock::time_point read_at);

  /// True once a change has stood for one interval, by when an editor is through with its steps.
  bool look();

 private:
  /// Device, inode, size, and the times of change and modification; all zero for a missing file.
  using Stamp = std::array<int64_t, 5>;

  static Stamp stamp_of(const std::string& path);

  struct File {
    std::string path;
    Stamp stamp;
  };

  std::vector<File> files_;
  bool changed_ = false;
};

}  // namespace cupost::control
