#include "layer/control/file_watcher.hpp"

#include <sys/stat.h>

#include <utility>

namespace cupost::control {
namespace {

constexpr size_t kChangeTime = 3;

int64_t nanoseconds(const timespec& time) {
  // Wraps for a time set centuries away, which still tells one stamp from another.
  return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 +
                              static_cast<uint64_t>(time.tv_nsec));
}

}  // namespace

FileWatcher::Stamp FileWatcher::stamp_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  // A device's times move whenever anyone uses it.
  if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) return {-1};
  return {static_cast<int64_t>(status.st_dev), static_cast<int64_t>(status.st_ino), status.st_size,
          nanoseconds(status.st_ctim), nanoseconds(status.st_mtim)};
}

void FileWatcher::watch(const std::vector<std::string>& paths, Clock::time_point read_at) {
  files_.clear();
  changed_ = false;
  for (const std::string& path : paths) {
    files_.push_back({path, stamp_of(path)});
    const Clock::time_point saved_at{std::chrono::nanoseconds(files_.back().stamp[kChangeTime])};
    // A time in the future comes from a server's clock, and would reload for ever.
    changed_ = changed_ || (saved_at > read_at - kTick && saved_at <= Clock::now());
  }
}

bool FileWatcher::look() {
  bool moving = false;
  for (File& file : files_) {
    const Stamp now = stamp_of(file.path);
    moving = moving || now != file.stamp;
    file.stamp = now;
  }
  return std::exchange(changed_, moving) && !moving;
}

}  // namespace cupost::control
