#include "common/streams.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>

#include "common/files.hpp"
#include "common/signals.hpp"
#include "common/text.hpp"

namespace cupost {

bool write_within(int fd, std::string_view bytes, std::chrono::milliseconds patience) {
  // Another writer may take the room that poll() saw, and a terminal may have less than a line's worth.
  // Opened again, the stream has flags of its own. A socket cannot be, but reports only ample room.
  struct stat status {};
  const bool is_stream = fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || isatty(fd) != 0);
  const UniqueFd own(
      is_stream && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY
          ? open(formatted("/proc/self/fd/{}", fd).c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY)
          : -1);
  pollfd stream{own ? own.get() : fd, POLLOUT};
  while (!bytes.empty()) {
    const int ready = poll(&stream, 1, static_cast<int>(patience.count()));
    if (ready == 0) {
      errno = EAGAIN;
      break;
    }
    const size_t size = S_ISREG(status.st_mode) ? bytes.size() : std::min<size_t>(bytes.size(), PIPE_BUF);
    const ssize_t count =
        ready < 0 ? -1 : without_signals([&] { return write(stream.fd, bytes.data(), size); });
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
    if (count < 0 && errno != EINTR && (errno != EAGAIN || patience.count() == 0)) break;
  }
  return bytes.empty();
}

bool is_filling_up(int fd) {
  const int capacity = fcntl(fd, F_GETPIPE_SZ);
  int unread = 0;
  return capacity > 0 && ioctl(fd, FIONREAD, &unread) == 0 && unread > capacity / 2;
}

}  // namespace cupost
