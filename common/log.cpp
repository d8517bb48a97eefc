#include "common/log.hpp"

#include <fcntl.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <unistd.h>

#include <set>
#include <thread>
#include <utility>

#include "common/files.hpp"
#include "common/fork.hpp"
#include "common/logged_errors.hpp"
#include "common/streams.hpp"

namespace cupost::log {
namespace {

/// spdlog's own file sink would block on a FIFO, leak into child processes and throw on a full disk.
class DescriptorSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  /// Returns errno, or 0.
  int open(const std::string& path) {
    file_ = UniqueFd(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0644));
    return file_ ? 0 : errno;
  }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t buffer;
    formatter_->format(message, buffer);
    const std::string_view line(buffer.data(), buffer.size());
    if (file_) {
      if (put(file_.get(), line)) return;
      const std::string cause = system_message(errno);
      file_ = UniqueFd();
      put(STDERR_FILENO,
          formatted("[cupost] warning: cannot write CUPOST_LOG_FILE: {}; logging here\n", cause));
    }
    put(STDERR_FILENO, line);
  }

  /// A line that its reader has no room for is dropped, and counted in the next. Half of a pipe stays free
  /// for the application's own output. False if the stream is broken.
  bool put(int fd, std::string_view line) {
    using namespace std::chrono_literals;
    // A reader that is merely not scheduled gets a moment, once.
    const std::chrono::milliseconds patience = dropped_ == 0 ? 50ms : 0ms;
    for (auto waited = 0ms; is_filling_up(fd); ++waited) {
      if (waited == patience) return drop();
      std::this_thread::sleep_for(1ms);
    }
    const std::string gap =
        dropped_ == 0 ? ""
                      : formatted("[cupost] warning: {} lines are lost: the log was not read\n", dropped_);
    if (!write_within(fd, gap + std::string(line), patience)) return errno == EAGAIN && drop();
    dropped_ = 0;
    return true;
  }

  bool drop() { return ++dropped_ != 0; }
  void flush_() override {}

  UniqueFd file_;
  size_t dropped_ = 0;
};

struct Log {
  Log() {
    logger.set_pattern("[%n] %l: %v");
    const std::string file = environment("CUPOST_LOG_FILE");
    const int refusal = file.empty() ? 0 : sink->open(file);
    if (!file.empty() && refusal == 0) logger.set_pattern("%Y-%m-%d %T.%e [%n %P] %l: %v");

    const std::string name = lowered(environment("CUPOST_LOG"));
    const spdlog::level::level_enum level = spdlog::level::from_str(name);
    if (level != spdlog::level::off || name == "off") {
      logger.set_level(level);
    } else if (!name.empty()) {
      logger.warn("CUPOST_LOG is \"{}\", not off, error, warn, info or debug; using info", name);
    }
    if (refusal != 0) {
      logger.warn("CUPOST_LOG_FILE: cannot open {}: {}; logging here", file, system_message(refusal));
    }
  }

  std::shared_ptr<DescriptorSink> sink = std::make_shared<DescriptorSink>();
  spdlog::logger logger{"cupost", sink};
  std::set<std::string> told;
  std::string last_error;
};

/// Never destroyed: applications call Vulkan from their atexit handlers. It changes under a ForkLock.
Log& the_log() {
  static Log* const log = new Log;
  return *log;
}

spdlog::level::level_enum to_spdlog(Level level) {
  switch (level) {
    case Level::debug: return spdlog::level::debug;
    case Level::info: return spdlog::level::info;
    case Level::warn: return spdlog::level::warn;
    case Level::error: break;
  }
  return spdlog::level::err;
}

constexpr size_t kMostRemembered = 1024;

thread_local std::vector<std::string>* collected_errors = nullptr;

}  // namespace

LoggedErrors::LoggedErrors() : outer_(std::exchange(collected_errors, &errors_)) {}

LoggedErrors::~LoggedErrors() { collected_errors = outer_; }

void write(Level level, fmt::string_view pattern, fmt::format_args arguments) noexcept {
  try {
    Log& log = the_log();
    if (level != Level::error && !log.logger.should_log(to_spdlog(level))) return;
    const std::string line =
        printable(formatted_from(pattern, arguments),
                  std::string_view(pattern.data(), pattern.size()).find('\n') != std::string_view::npos);
    if (level == Level::error && collected_errors != nullptr) collected_errors->push_back(line);
    const ForkLock lock;
    if (level == Level::error) log.last_error = line;
    if (log.told.size() >= kMostRemembered) log.told.clear();
    if (level >= Level::warn && !log.told.insert(line).second) return;
    log.logger.log(to_spdlog(level), spdlog::string_view_t(line));
  } catch (...) {
    // Out of memory: there is nowhere left to say so.
  }
}

void forget_repeats() noexcept {
  const ForkLock lock;
  the_log().told.clear();
  the_log().last_error.clear();
}

std::string last_error() {
  const ForkLock lock;
  return the_log().last_error;
}

}  // namespace cupost::log
