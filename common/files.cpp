#include "common/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "common/signals.hpp"
#include "common/text.hpp"

namespace cupost {
namespace {

void require_regular(const std::string& path, const struct stat& status, size_t limit) {
  if (S_ISDIR(status.st_mode)) fail("{}: is a folder, not a file", path);
  if (!S_ISREG(status.st_mode)) fail("{}: is a pipe, socket or device, not a regular file", path);
  if (static_cast<size_t>(status.st_size) > limit) {
    constexpr size_t kMebibyte = size_t{1} << 20;
    fail("{}: has {} bytes, more than the limit of {}", path, status.st_size,
         limit % kMebibyte == 0 ? formatted("{} MiB", limit / kMebibyte) : formatted("{} bytes", limit));
  }
}

int64_t nanoseconds(const timespec& time) {
  // Wraps for a time set centuries away, which still tells one stamp from another.
  return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 +
                              static_cast<uint64_t>(time.tv_nsec));
}

}  // namespace

FileStamp FileStamp::of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  // A device's times move whenever anyone uses it.
  if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) return {-1};
  return {static_cast<int64_t>(status.st_dev), static_cast<int64_t>(status.st_ino), status.st_size,
          nanoseconds(status.st_ctim), nanoseconds(status.st_mtim)};
}

UniqueFd::~UniqueFd() {
  if (fd_ >= 0) close(fd_);
}

UniqueFd open_regular_file(const std::string& path, size_t limit) {
  // Looked at before it is opened, since opening a device can have effects, and again after, in case
  // it was swapped in between.
  struct stat status {};
  if (stat(path.c_str(), &status) == 0) require_regular(path, status, limit);
  UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file || fstat(file.get(), &status) != 0) fail("{}: cannot open: {}", path, system_message(errno));
  require_regular(path, status, limit);
  return file;
}

std::string_view read_into(std::string& buffer, const UniqueFd& file, const std::string& path) {
  size_t filled = 0;
  while (filled < buffer.size()) {
    const ssize_t count = read(file.get(), &buffer[filled], buffer.size() - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail("{}: cannot read: {}", path, system_message(errno));
    if (count > 0) filled += static_cast<size_t>(count);
  }
  return {buffer.data(), filled};
}

std::string read_file(const std::string& path, size_t limit) {
  const UniqueFd file = open_regular_file(path, limit);
  struct stat status {};
  fstat(file.get(), &status);
  std::string bytes(std::min(static_cast<size_t>(status.st_size), limit), '\0');
  bytes.resize(read_into(bytes, file, path).size());
  return bytes;
}

std::optional<std::string> read_proc_file(const std::string& path) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(file.get(), buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), static_cast<size_t>(count));
  }
  return text;
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = without_signals([&] { return write(fd, bytes.data(), bytes.size()); });
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

}  // namespace cupost
