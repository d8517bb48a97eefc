#include "tools/cli/output.hpp"

#include <csignal>
#include <filesystem>
#include <optional>

#include "common/files.hpp"

namespace cupost::cli {
namespace {

/// Holds back Ctrl+C and its like while a file is written, or they would leave its draft behind.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t ending;
    sigemptyset(&ending);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&ending, signal);
    pthread_sigmask(SIG_BLOCK, &ending, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

void write_output(const std::string& path, std::string_view bytes) {
  std::signal(SIGXFSZ, SIG_IGN);  // a size limit then fails the write, which cleans up
  std::optional<HeldSignals> held;
  // A pipe or a device has no draft, and the wait for its reader must be possible to end.
  if (std::error_code missing; !std::filesystem::is_other(path, missing)) held.emplace();
  write_file_atomically(path, bytes, Wait::for_reader);
}

}  // namespace cupost::cli
