#include "tools/cli/frame_sinks.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <deque>
#include <filesystem>
#include <future>

#include "layer/config/locations.hpp"
#include "tools/cli/terminal.hpp"

namespace cupost::cli {
namespace {

class Video final : public FrameSink {
 public:
  Video(const std::string& path, double frames_per_second)
      : path_(absolute_path(path, starting_folder())), rate_(frames_per_second) {}

  void add(TappedFrame frame) override {
    const Image& picture = frame.picture;
    if (const Extent size{picture.width, picture.height}; std::exchange(size_, size) != size) {
      finish();
      start();
    }
    if (write_all(pipe_.get(), {reinterpret_cast<const char*>(picture.bytes.data()), picture.bytes.size()}))
      return;
    finish();
    fail("ffmpeg takes no more frames");
  }

  void finish() override {
    if (!std::exchange(pipe_, {})) return;
    int status = 0;
    if (TEMP_FAILURE_RETRY(waitpid(encoder_, &status, 0)) < 0 || status != 0)
      fail("ffmpeg could not write {}", path_.string());
  }

 private:
  void start() {
    std::filesystem::path file = path_;
    if (++parts_ > 1) {
      file.replace_filename(formatted("{}-{}{}", path_.stem().string(), parts_, path_.extension().string()));
      remark("the frames are {}x{} now, and go on in {}", size_.width, size_.height, file.string());
    }
    std::vector<std::string> command{"ffmpeg",
                                     "-loglevel",
                                     "error",
                                     "-y",
                                     "-f",
                                     "rawvideo",
                                     "-pixel_format",
                                     "rgb0",
                                     "-video_size",
                                     formatted("{}x{}", size_.width, size_.height),
                                     "-framerate",
                                     formatted("{}", rate_),
                                     "-i",
                                     "pipe:"};
    // What every player can show.
    if (const std::string kind = lowered(file.extension().string());
        kind == ".mp4" || kind == ".mov" || kind == ".mkv") {
      command.insert(command.end(),
                     {"-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709", "-colorspace",
                      "bt709", "-pix_fmt", "yuv420p", "-preset", "veryfast", "-crf", "18"});
    }
    command.push_back("file:" + file.string());
    std::vector<char*> arguments(command.size() + 1);
    std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });

    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot make a pipe: {}", system_message(errno));
    const UniqueFd reading(ends[0]);
    UniqueFd writing(ends[1]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, reading.get(), STDIN_FILENO);
    // In a group of its own, so that Ctrl+C reaches it only as the end of its input.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int error = posix_spawnp(&encoder_, "ffmpeg", &actions, &attributes, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (error != 0) fail("cannot run ffmpeg: {}; install it, or record into a folder", system_message(error));
    pipe_ = std::move(writing);
  }

  const std::filesystem::path path_;
  const double rate_;
  Extent size_;
  int parts_ = 0;
  pid_t encoder_ = 0;
  UniqueFd pipe_;
};

/// Version 1.0 of NumPy's format.
std::string as_npy(const TappedPlane& plane, const Image& picture) {
  constexpr size_t kHeader = 128, kPreamble = 10;
  const ChannelType type = plane.layout.type;
  const char kind = type.kind == ChannelType::floating         ? 'f'
                    : type.kind == ChannelType::signed_integer ? 'i'
                                                               : 'u';
  const std::string fields =
      formatted("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}, {}, {})}}", kind, type.bytes,
                picture.height, picture.width, plane.layout.channels);
  return std::string("\x93NUMPY\1\0", 8) + char{kHeader - kPreamble} + '\0' +
         formatted("{:{}}\n", fields, kHeader - kPreamble - 1) + plane.bytes;
}

class Folder final : public FrameSink {
 public:
  explicit Folder(std::string path) : path_(std::move(path) + '/') {
    std::error_code told_by_opening;
    std::filesystem::create_directories(path_, told_by_opening);
    index_ = UniqueFd(open((path_ + kFrameIndex).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!index_) fail("{}{}: {}", path_, kFrameIndex, system_message(errno));
  }

  void add(TappedFrame frame) override {
    if (writing_.size() >= std::max(1U, std::thread::hardware_concurrency())) finish_first();
    const std::string stem = formatted("{:06}{}", counts_[frame.camera]++,
                                       frame.camera != 0 ? formatted("-camera{}", frame.camera) : "");
    writing_.push_back(std::async(std::launch::async, &Folder::write, this, std::move(frame), stem));
  }

  void finish() override {
    while (!writing_.empty()) finish_first();
  }

 private:
  /// Returns its line of the index.
  std::string write(const TappedFrame& frame, const std::string& stem) const {
    const auto whole = [](auto number) { return Json(Json::Kind::number, std::to_string(number)); };
    Json line = Json::object({{"camera", whole(frame.camera)},
                              {"number", whole(frame.ready.number)},
                              {"tag", frame.ready.has_tag != 0 ? whole(frame.ready.tag) : Json()},
                              {"time", frame.ready.time},
                              {"picture", stem + ".png"}});
    write_png(path_ + stem + ".png", frame.picture);
    for (const auto& [name, plane] : {std::pair("depth", &frame.depth), {"labels", &frame.labels}}) {
      if (plane->bytes.empty()) continue;
      line.add(name, formatted("{}-{}.npy", stem, name));
      write_file_atomically(path_ + line[name].text, as_npy(*plane, frame.picture));
    }
    Json values = frame.values.empty() ? Json::object() : parse_json(frame.values, "the parameters");
    std::erase_if(values.children, [](const Json& value) { return value.key.starts_with(kRecorderId); });
    line.add("parameters", std::move(values));
    return line.compact() + '\n';
  }

  void finish_first() {
    const std::string line = writing_.front().get();
    writing_.pop_front();
    if (!write_all(index_.get(), line)) fail("{}{}: {}", path_, kFrameIndex, system_message(errno));
  }

  const std::string path_;
  UniqueFd index_;
  std::map<uint32_t, uint64_t> counts_;  // by camera
  std::deque<std::future<std::string>> writing_;
};

}  // namespace

std::unique_ptr<FrameSink> make_video(const std::string& path, double frames_per_second) {
  return std::make_unique<Video>(path, frames_per_second);
}

std::unique_ptr<FrameSink> make_folder(const std::string& path) { return std::make_unique<Folder>(path); }

}  // namespace cupost::cli
