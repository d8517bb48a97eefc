#include "cuda/filters/sharing/settings.hpp"

#include <unistd.h>

#include <algorithm>

namespace cupost::sharing {
namespace {

constexpr size_t kLongestName = 64;
/// The newest result, one that may be about to be, and three frames on their way.
constexpr uint32_t kBuffersWithLatency = 5;

}  // namespace

Settings::Settings(const Filter& filter, PixelFormat pixels)
    : name(name_of(filter)),
      timeout(filter.integer("timeout_ms")),
      channels(filter.text("channels")),
      is_planar(filter.text("layout") == "nchw"),
      mean(filter.triple("mean")),
      deviation(filter.triple("deviation")),
      is_on_host(filter.text("memory") == "host") {
  const std::string& type = filter.text("dtype");
  const bool is_normalized = mean != Settings().mean || deviation != Settings().deviation;
  if (type == "float16") dtype = Dtype::float16;
  if (type == "float32" || (type == "auto" && (is_normalized || !is_8_bit(pixels)))) dtype = Dtype::float32;
  if (is_normalized && dtype == Dtype::uint8) fail("mean and deviation need a dtype of float16 or float32");

  if (filter.type->name == "remote") {
    has_latency = filter.integer("latency") != 0;
    has_fixed_scale = filter.precise("scale") != 0;
    buffers = has_latency ? kBuffersWithLatency : 1;
    return;
  }
  buffers = filter.integer("buffers");
  if (filter.text("mode") != "latest") mode = filter.text("mode") == "every" ? Mode::every : Mode::queue;
}

std::string name_of(const Filter& filter) {
  constexpr std::string_view kMark = "{pid}";
  std::string name = filter.text("name");
  for (size_t at = name.find(kMark); at != std::string::npos; at = name.find(kMark, at)) {
    name.replace(at, kMark.size(), std::to_string(getpid()));
  }
  return name;
}

std::vector<Parameter> with_array_parameters(std::vector<Parameter> own) {
  own.insert(
      own.end(),
      {Parameter::choice("channels", {"rgba", "rgb", "bgra", "bgr", "gray"}, "Which, and in what order."),
       Parameter::choice("layout", {"nhwc", "nchw"}, "Channels last or first, of depth and labels too."),
       Parameter::triple("mean", 0, -1e6, 1e6, "Is subtracted from red, green and blue; white is 1."),
       Parameter::triple("deviation", 1, 1e-6, 1e6, "Then divides them."),
       Parameter::choice("memory", {"device", "host"}, "With host, NumPy can take a GPU's frames.")});
  return own;
}

std::shared_ptr<const Asset> check_settings(const Filter& filter) {
  const std::string name = Settings(filter, PixelFormat::rgba8).name;
  if (name.empty() || name.size() > kLongestName || name.find('\0') != std::string::npos) {
    fail("a {}'s name has 1 to {} bytes, none of them zero", filter.type->name, kLongestName);
  }
  return nullptr;
}

}  // namespace cupost::sharing
