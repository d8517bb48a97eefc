// cupost record
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <filesystem>

#include "layer/config/locations.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/frame_sinks.hpp"
#include "tools/cli/terminal.hpp"

namespace cupost::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

volatile std::sig_atomic_t is_stopped = 0;

control::Endpoint only_endpoint(const std::string& target) {
  const std::vector<control::Endpoint> endpoints = endpoints_of(target);
  if (endpoints.empty()) throw Error(nobody(target));
  std::vector<std::string> titles(endpoints.size());
  std::ranges::transform(endpoints, titles.begin(), title_of);
  if (endpoints.size() > 1) throw UsageError(formatted("name one of {}", joined(titles, ", ")));
  return endpoints[0];
}

/// The application's own, as far as a video should have it.
double usual_rate(const control::Endpoint& endpoint) {
  control::Channel channel = control::Channel::connect(endpoint, kPatience);
  const Json status = ask(channel, request_line(control::Request::status));
  double rate = 0;
  for (const Json& device : status["devices"].children) {
    for (const Json& target : device["targets"].children)
      rate = std::max(rate, target["frames_per_second"].number());
  }
  return rate == 0 ? 30 : std::clamp(std::round(rate), 1.0, 120.0);
}

bool is_folder(const std::string& path) {
  std::error_code missing;
  return !std::filesystem::path(path).has_extension() || std::filesystem::is_directory(path, missing);
}

class Progress {
 public:
  void show(uint64_t frames, uint64_t dropped) {
    if (Clock::now() < next_) return;
    if (frames == 0 && Clock::now() - start_ > 3s && !std::exchange(has_explained_, true))
      remark("no frame has come yet; `cupost status` shows whether the application draws and is filtered");
    // A log gets lines, and few of them.
    next_ = Clock::now() + (is_terminal_ ? 100ms : 5s);
    remark_text(formatted("{}{} frames, {} dropped; Ctrl+C ends it{}",
                          is_terminal_ ? "\r" : "cupost: ", frames, dropped, is_terminal_ ? "" : "\n"));
  }
  void wipe() const {
    if (is_terminal_) remark_text("\r\033[K");
  }

 private:
  const bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  const Clock::time_point start_ = Clock::now();
  Clock::time_point next_;
  bool has_explained_ = false;
};

}  // namespace

int record(const RecordOptions& options) {
  const control::Endpoint endpoint = only_endpoint(options.target);
  const bool to_folder = is_folder(options.output);
  if (!options.force && exists(to_folder ? options.output + '/' + kFrameIndex : options.output)) {
    fail("{} {}; --force replaces it", options.output, to_folder ? "holds a recording" : "exists");
  }
  const double rate = options.frames_per_second != 0 ? options.frames_per_second : usual_rate(endpoint);
  std::signal(SIGPIPE, SIG_IGN);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    std::signal(signal, [](int /*signal*/) { is_stopped = 1; });

  std::optional<Recording> recording(std::in_place, endpoint, options.camera, false);
  const std::unique_ptr<FrameSink> sink =
      to_folder ? make_folder(options.output) : make_video(options.output, rate);
  const std::optional<uint32_t> only = to_folder ? options.index : options.index.value_or(0);
  uint64_t frames = 0, dropped = 0;
  Progress progress;
  while (is_stopped == 0 && !recording->has_ended() && frames != options.frames) {
    progress.show(frames, dropped);
    std::optional<TappedFrame> frame = recording->after.next(100ms);
    if (!frame) continue;
    recording->has_frames = true;
    dropped = frame->ready.dropped;
    if (only.value_or(frame->camera) != frame->camera) continue;
    sink->add(std::move(*frame));
    ++frames;
  }
  recording.reset();
  progress.wipe();
  sink->finish();
  if (frames == 0) fail("{} sent no frame", title_of(endpoint));
  remark("wrote {} frames to {}; {} dropped", frames, options.output, dropped);
  return kDone;
}

}  // namespace cupost::cli
