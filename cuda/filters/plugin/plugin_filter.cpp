#include "cuda/filters/plugin/plugin_filter.hpp"

#include <array>

#include "common/log.hpp"
#include "cuda/filters/plugin/library.hpp"
#include "cuda/filters/plugin/options.hpp"
#include "cuda/graph/graph_builder.hpp"

namespace cupost::plugins {
namespace {

static_assert(static_cast<int>(ColorSpace::srgb) == CUPOST_COLOR_SPACE_SRGB &&
              static_cast<int>(ColorSpace::hdr10) == CUPOST_COLOR_SPACE_HDR10 &&
              static_cast<int>(ColorSpace::scrgb) == CUPOST_COLOR_SPACE_SCRGB);

class PluginInstance final : public StepInstance {
 public:
  PluginInstance(const CupostPlugin& plugin, const Setup& setup)
      : plugin_(plugin),
        path_(setup.file),
        frame_{.width = setup.width, .height = setup.height, .format = setup.format} {
    if (plugin_.create == nullptr) return;
    checked("create", [&](char* error) { return plugin_.create(&setup, &instance_, error); });
  }

  ~PluginInstance() override {
    if (plugin_.destroy != nullptr) plugin_.destroy(instance_);
  }
  PluginInstance(const PluginInstance&) = delete;
  PluginInstance& operator=(const PluginInstance&) = delete;

  void run(const StepArguments& call, const FrameNotes& notes, StepStream* stream) override {
    frame_.stream = stream != nullptr ? static_cast<CUstream_st*>(stream->handle()) : nullptr;
    frame_.input = reinterpret_cast<const void*>(call.input.handle);
    frame_.output = reinterpret_cast<void*>(call.output.handle);
    frame_.pitch = call.input.pitch;
    frame_.number = call.values.number;
    frame_.time = call.values.time;
    const ImageView& depth = call.planes[kDepth];
    const bool has_depth = depth.format == PixelFormat::r32f && !notes.lacks_depth;
    frame_.depth = has_depth ? reinterpret_cast<const float*>(depth.handle) : nullptr;
    frame_.depth_pitch = depth.pitch;
    checked("process", [&](char* error) { return plugin_.process(instance_, &frame_, error); });
  }

 private:
  template <class Call>
  void checked(const char* function, Call call) const {
    // One more than the plugin knows of, so that the text always ends.
    std::array<char, CUPOST_ERROR_SIZE + 1> error{};
    const int status = call(error.data());
    if (status == 0) return;
    fail("plugin {}: {} returned {}{}{}", path_, function, status, error[0] != '\0' ? ": " : "",
         error.data());
  }

  const CupostPlugin& plugin_;
  std::string path_;
  CupostFrame frame_;
  void* instance_ = nullptr;
};

class Plugin final : public Asset, public StreamStep {
 public:
  explicit Plugin(const Filter& filter)
      : path_(filter.text("file")), options_(filter.text("options")), plugin_(open_plugin(path_)) {
    reads_depth = (plugin_.flags & CUPOST_PLUGIN_READS_DEPTH) != 0;
  }

  std::string description() const override { return "plugin " + path_; }
  bool is_user_code() const override { return true; }
  bool reads_planes() const override { return reads_depth; }

  bool is_like(const StreamStep& other) const override {
    const auto* const same = dynamic_cast<const Plugin*>(&other);
    return same != nullptr && &same->plugin_ == &plugin_ && same->path_ == path_ &&
           same->options_ == options_;
  }

  std::optional<PixelFormat> fixed_format() const override {
    return plugin_.format == CUPOST_FORMAT_RGBA8 ? PixelFormat::rgba8 : PixelFormat::rgba32f;
  }

  std::unique_ptr<StepInstance> start(const FrameFormat& format,
                                      const std::shared_ptr<gpu::Context>& context) const override {
    if (!context && (plugin_.flags & CUPOST_PLUGIN_RUNS_ON_HOST) == 0) {
      fail("{} needs an NVIDIA GPU and the interop route", description());
    }
    const Setup setup({.width = format.width,
                       .height = format.height,
                       .format = plugin_.format,
                       .color_space = static_cast<uint32_t>(format.color_space),
                       .on_host = context ? 0U : 1U,
                       .file = path_.c_str(),
                       .options = options_.c_str()});
    auto instance = std::make_unique<PluginInstance>(plugin_, setup);
    if (!setup.mistake().empty()) fail("{}: {}", description(), setup.mistake());
    for (const std::string& name : setup.unread()) log::warn("{} has no option \"{}\"", description(), name);
    return instance;
  }

 private:
  std::string path_;
  std::string options_;
  const CupostPlugin& plugin_;
};

}  // namespace

std::shared_ptr<const Asset> load(const Filter& filter) { return std::make_shared<Plugin>(filter); }

void plan(const Filter& filter, GraphBuilder& builder) {
  builder.add_stream_step(std::static_pointer_cast<const Plugin>(filter.asset));
}

}  // namespace cupost::plugins
