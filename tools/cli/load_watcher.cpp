#include "tools/cli/load_watcher.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "common/spelling.hpp"
#include "layer/config/locations.hpp"
#include "layer/control/load_notice.hpp"
#include "tools/cli/obstacles.hpp"
#include "tools/cli/terminal.hpp"

namespace cupost::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kLookInterval = 100ms;
/// How long a pipe is kept open for processes that do not hold it themselves.
constexpr auto kGrace = 2s;

/// The entries of a folder in /proc that are numbers.
std::vector<int> numbers_in(const char* folder) {
  std::vector<int> numbers;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    const std::string name = entry.path().filename();
    if (is_digit(name[0])) numbers.push_back(std::stoi(name));
  }
  return numbers;
}

/// Unlike kill(), this knows a zombie from a process that runs.
bool is_running(int pid) {
  char letter = 0;
  return readlink(formatted("/proc/{}/exe", pid).c_str(), &letter, 1) == 1 || errno == EACCES;
}

/// The processes that have inherited the token, and any that is in the middle of exec() and may have.
std::vector<int> heirs_of(const std::string& token) {
  std::vector<int> heirs = numbers_in("/proc");
  std::erase_if(heirs, [&](int pid) {
    const std::optional<std::string> variables = read_proc_file(formatted("/proc/{}/environ", pid));
    if (!variables || !variables->empty()) return !variables || variables->find(token) == std::string::npos;
    // Zombies and the kernel's threads have no command line either, but they also have no program.
    return read_proc_file(formatted("/proc/{}/cmdline", pid)) != "" ||
           access(formatted("/proc/{}/exe", pid).c_str(), F_OK) != 0;
  });
  return heirs;
}

/// Whether someone may be waiting for standard error to close, and none of these processes holds it open.
bool would_keep_a_reader_waiting(const std::vector<int>& processes) {
  struct stat own {};
  if (fstat(STDERR_FILENO, &own) != 0 || S_ISREG(own.st_mode)) return false;
  return std::ranges::none_of(processes, [&](int pid) {
    struct stat other {};
    return stat(formatted("/proc/{}/fd/2", pid).c_str(), &other) == 0 && other.st_dev == own.st_dev &&
           other.st_ino == own.st_ino;
  });
}

class Watch {
 public:
  explicit Watch(const std::string& token) : token_(token), sockets_(control::open_notice_sockets(token)) {}

  bool can_hear() const { return !sockets_.empty(); }

  /// Lets go of all that the application's caller may wait for, and of signals to the application's group.
  void detach() const {
    setsid();
    prctl(PR_SET_NAME, "cupost-watch");
    std::error_code ignored;
    std::filesystem::current_path("/", ignored);
    for (const int fd : numbers_in("/proc/self/fd")) {
      const bool is_needed =
          fd == STDERR_FILENO || fd == end_.get() || std::ranges::count(sockets_, fd, &UniqueFd::get) > 0;
      if (!is_needed) close(fd);
    }
  }

  enum class Result { loaded, never, not_so_far };

  Result wait() const {
    // Before Linux 5.3 there is no descriptor for a process.
    do {
      if (is_told_within(end_ ? -1ms : kLookInterval, end_.get())) return Result::loaded;
    } while (!end_ && is_running(application_));

    // A launcher may have left the real program behind.
    for (auto alone = 0ms; alone < kGrace;) {
      std::vector<int> heirs = heirs_of(token_);
      if (heirs.empty()) heirs = heirs_of(token_);  // one may have forked and ended during the first look
      if (is_told_within(heirs.empty() ? 0ms : kLookInterval)) return Result::loaded;
      if (heirs.empty()) return Result::never;
      alone = would_keep_a_reader_waiting(heirs) ? alone + kLookInterval : 0ms;
    }
    return Result::not_so_far;
  }

 private:
  /// Also returns once `other` is readable.
  bool is_told_within(std::chrono::milliseconds time, int other = -1) const {
    std::vector<pollfd> watched = {{other, POLLIN}};
    for (const UniqueFd& socket : sockets_) watched.push_back({socket.get(), POLLIN});
    while (poll(watched.data(), watched.size(), static_cast<int>(time.count())) < 0 && errno == EINTR) {
    }
    return std::any_of(watched.begin() + 1, watched.end(),
                       [](const pollfd& one) { return one.revents != 0; });
  }

  const std::string& token_;
  const std::vector<UniqueFd> sockets_;
  const pid_t application_ = getpid();
  const UniqueFd end_{static_cast<int>(syscall(SYS_pidfd_open, application_, 0))};
};

/// True in a new process that is not this one's child and has been through `prepare`; false in this one.
template <class Prepare>
bool fork_orphan(Prepare prepare) {
  int adopts = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &adopts);
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  const pid_t parent = fork();
  if (parent == 0) {
    prepare();
    if (fork() == 0) return true;
    _exit(0);
  }
  if (parent > 0) waitpid(parent, nullptr, 0);
  prctl(PR_SET_CHILD_SUBREAPER, adopts);
  return false;
}

}  // namespace

LoadWatcher::LoadWatcher(const std::string& program, Variables& variables) {
  // Process 1 adopts every orphan, and takes them all with it when it ends.
  if (getpid() == 1 || fcntl(STDERR_FILENO, F_GETFD) < 0 || !exists("/proc/self/fd")) return;
  std::random_device random;
  token_ = formatted("{:08x}{:08x}", random(), random());
  const Watch watch(token_);
  if (!watch.can_hear()) return;
  const std::string causes = why_not_loaded(program);
  if (fork_orphan([&] { watch.detach(); })) {
    const Watch::Result result = watch.wait();
    unlink(control::notice_path(token_).c_str());
    if (result == Watch::Result::never) {
      remark("the layer was never loaded by {}, so nothing was filtered. {}", program, causes);
    } else if (result == Watch::Result::not_so_far) {
      remark("{} has ended, and what it left running has not loaded the layer so far. {}", program, causes);
    }
    _exit(0);
  }
  const std::string outer = environment(control::kRunVariable);
  variables[control::kRunVariable] = outer.empty() ? token_ : outer + ':' + token_;
}

LoadWatcher::~LoadWatcher() {
  if (!token_.empty()) control::send_notice(token_);
}

}  // namespace cupost::cli
