// The part of files.hpp that replaces files and writes to pipes.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>

#include "common/files.hpp"
#include "common/streams.hpp"
#include "common/text.hpp"

namespace cupost {
namespace {

// Each function here that returns false leaves the cause in errno.

constexpr int kOpenToWrite = O_WRONLY | O_CLOEXEC | O_NOCTTY;
constexpr int kMostLinks = 40;

bool is_same_file(const struct stat& one, const struct stat& other) {
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

/// The descriptor of standard output or standard error where that is this file, and otherwise -1.
int standard_stream_of(const struct stat& file) {
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat stream {};
    if (fstat(fd, &stream) == 0 && is_same_file(stream, file)) return fd;
  }
  return -1;
}

bool write_to_stream(int fd, std::string_view bytes, Wait wait) {
  return write_within(fd, bytes,
                      std::chrono::milliseconds(wait == Wait::never      ? 0
                                                : wait == Wait::for_room ? 2000
                                                                         : -1));
}

/// Unlike realpath(), it follows a link to a file that does not exist yet.
std::string behind_links(std::string path) {
  std::array<char, PATH_MAX> buffer{};
  for (int count = 0; count < kMostLinks; ++count) {
    const ssize_t size = readlink(path.c_str(), buffer.data(), buffer.size());
    if (size <= 0) break;
    path.resize(buffer[0] == '/' ? 0 : path.rfind('/') + 1);
    path.append(buffer.data(), static_cast<size_t>(size));
  }
  return path;
}

/// As far as the caller's rights and the file system allow.
void copy_permissions(const std::string& path, const struct stat& old, const UniqueFd& file) {
  const bool keeps_group = fchown(file.get(), old.st_uid, old.st_gid) == 0 ||
                           fchown(file.get(), static_cast<uid_t>(-1), old.st_gid) == 0;
  constexpr const char* kAccessList = "system.posix_acl_access";
  std::array<char, 4096> list{};
  if (const ssize_t size = getxattr(path.c_str(), kAccessList, list.data(), list.size()); size > 0) {
    fsetxattr(file.get(), kAccessList, list.data(), static_cast<size_t>(size), 0);
  }
  // Another group gets no more than everyone had.
  const mode_t group = keeps_group ? S_IRWXG : (old.st_mode & S_IRWXO) << 3;
  fchmod(file.get(), old.st_mode & (S_IRWXU | group | S_IRWXO));
}

bool overwrite(const std::string& path, std::string_view bytes) {
  const UniqueFd file(open(path.c_str(), kOpenToWrite | O_NONBLOCK));
  return file && write_all(file.get(), bytes) && ftruncate(file.get(), static_cast<off_t>(bytes.size())) == 0;
}

/// `old` is null for a new file.
bool replace(const std::string& path, std::string_view bytes, const struct stat* old) {
  if (old != nullptr && old->st_nlink == 0) return overwrite(path, bytes);  // reached through /proc
  const std::string target = behind_links(path);
  const std::string draft = formatted("{}.{}.part", target, gettid());
  unlink(draft.c_str());
  UniqueFd file(open(draft.c_str(), kOpenToWrite | O_CREAT | O_EXCL, old != nullptr ? 0600 : 0666));
  if (file && old != nullptr) copy_permissions(target, *old, file);
  const bool is_drafted = file && write_all(file.get(), bytes);
  const bool has_other_names = old != nullptr && old->st_nlink > 1;
  if (is_drafted && !has_other_names && rename(draft.c_str(), target.c_str()) == 0) return true;
  const int cause = errno;
  unlink(draft.c_str());
  file = UniqueFd();
  errno = cause;
  // Renaming would part a file from its other names, and cannot replace one that is mounted into a
  // container. The draft has shown that there is room.
  return is_drafted && (has_other_names || cause == EBUSY) && overwrite(target, bytes);
}

bool write_file(const std::string& path, std::string_view bytes, Wait wait) {
  struct stat status {};
  // This also fails for a link that the kernel forbids to follow, such as another user's in /tmp.
  if (stat(path.c_str(), &status) != 0) return errno == ENOENT && replace(path, bytes, nullptr);
  // Redirected to a file, /dev/stdout looks like one, but has a position that others write at too.
  if (const int stream = standard_stream_of(status); stream >= 0) return write_to_stream(stream, bytes, wait);
  if (S_ISREG(status.st_mode)) return replace(path, bytes, &status);
  const UniqueFd stream(open(path.c_str(), kOpenToWrite | (wait == Wait::for_reader ? 0 : O_NONBLOCK)));
  return stream && write_to_stream(stream.get(), bytes, wait);
}

}  // namespace

void write_file_atomically(const std::string& path, std::string_view bytes, Wait wait) {
  if (write_file(path, bytes, wait)) return;
  fail("{}: cannot write: {}", path,
       errno == EAGAIN || errno == ENXIO ? "nothing is reading from it" : system_message(errno));
}

}  // namespace cupost
