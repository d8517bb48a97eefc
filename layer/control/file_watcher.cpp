#include "layer/control/file_watcher.hpp"

#include <algorithm>
#include <utility>

namespace cupost::control {

void FileWatcher::watch(const std::vector<std::string>& paths, Clock::time_point read_at) {
  files_.clear();
  changed_ = false;
  add(paths, read_at);
}

void FileWatcher::add(const std::vector<std::string>& paths, Clock::time_point read_at) {
  for (const std::string& path : paths) {
    if (std::ranges::count(files_, path, &File::path) != 0) continue;
    files_.push_back({path, FileStamp::of(path)});
    const Clock::time_point saved_at = files_.back().stamp.saved_at();
    // A time in the future comes from a server's clock, and would reload for ever.
    changed_ = changed_ || (saved_at > read_at - kTick && saved_at <= Clock::now());
  }
}

bool FileWatcher::look() {
  bool moving = false;
  for (File& file : files_) {
    const FileStamp now = FileStamp::of(file.path);
    moving = moving || now != file.stamp;
    file.stamp = now;
  }
  return std::exchange(changed_, moving) && !moving;
}

}  // namespace cupost::control
