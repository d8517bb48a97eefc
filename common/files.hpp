// Files and descriptors. Paths are plain strings of bytes. Thread safe.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace cupost {

/// Owns a file descriptor.
class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(other.release()) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueFd();

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

/// Tells one file, and one state of it, from another.
struct FileStamp {
  /// The kernel stamps files from a clock that lags by up to this.
  static constexpr std::chrono::milliseconds kTick{10};

  /// All zero for a missing file.
  static FileStamp of(const std::string& path);

  std::chrono::system_clock::time_point saved_at() const {
    return std::chrono::system_clock::time_point(std::chrono::nanoseconds(changed));
  }
  auto operator<=>(const FileStamp&) const = default;

  int64_t device = 0, inode = 0, size = 0;
  int64_t changed = 0, modified = 0;  ///< in nanoseconds
};

/// Opens a regular file for reading. Throws an Error that names the path for anything else, without
/// blocking on a FIFO or a device, and for a file of more than `limit` bytes.
UniqueFd open_regular_file(const std::string& path, size_t limit);

/// Fills the buffer, unless the file ends first, and returns the part that was filled. Throws an Error that
/// names `path`.
std::string_view read_into(std::string& buffer, const UniqueFd& file, const std::string& path);

/// All of a file that open_regular_file accepts.
std::string read_file(const std::string& path, size_t limit);

/// All of a file in /proc, which states no size. Nothing, with errno set, if it cannot be opened.
std::optional<std::string> read_proc_file(const std::string& path);

/// What writing to a pipe or a device waits for. It fails where it would have to wait for more.
enum class Wait {
  never,
  for_room,    ///< for a reader that is there, until it has taken nothing for 2 s
  for_reader,  ///< also for a FIFO's reader to come
};

/// Leaves the old file or the whole new one, never a part. It follows symbolic links, and a file that is
/// replaced keeps its permissions and, where the caller may give it away, its owner. Written in place are a
/// device, a pipe, whatever standard output or standard error goes to, and a file with several hard links.
/// Throws Error.
void write_file_atomically(const std::string& path, std::string_view bytes, Wait wait = Wait::never);

/// False, with errno set, unless every byte was written.
bool write_all(int fd, std::string_view bytes);

}  // namespace cupost
