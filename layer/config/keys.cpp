#include "layer/config/keys.hpp"

#include <cstdint>

namespace cupost {

bool is_known_version(const Field& root) {
  const std::optional<Field> version = root.member("version");
  if (!version) return true;
  if (version->json().kind == Json::Kind::number && version->json().number() > kConfigVersion) {
    version->error("{} is newer than this cupost, which reads version {}; update cupost",
                   version->json().number(), kConfigVersion);
    return false;
  }
  version->value(Parameter::integer("version", 1, 1, kConfigVersion, ""));
  return true;
}

namespace keys {
namespace {

Parameter optional_text(const char* name, const char* help) { return Parameter::text(name, help).optional(); }

}  // namespace

Parameter description() {
  return optional_text("description", "A note for people; `cupost list` shows a preset's.");
}

Parameter filter_enabled() { return Parameter::boolean("enabled", true, "Whether this filter runs."); }

Parameter filter_id() {
  return optional_text("id", "Names this filter for `cupost set ID.PARAMETER=VALUE`. Left out: its type.");
}

Parameter route() {
  return Parameter::choice(
      "route", {"auto", "interop", "inline", "cpu", "fastest"},
      "How the chain runs. auto is interop on an NVIDIA GPU and cpu on a software device; fastest "
      "is inline for chains of built-in filters, and otherwise as auto.");
}

Parameter enabled() { return Parameter::boolean("enabled", true, "Whether filtering starts switched on."); }

Parameter fuse() {
  return Parameter::boolean("fuse", true,
                            "Whether filters share passes. Off, each has its own, and its own time.");
}

Parameter compare() {
  return Parameter::number("compare", 0, 0, 1,
                           "The share of the picture, from the left, that stays unfiltered. true means 0.5.");
}

Parameter render_scale() {
  return Parameter::number(
      "render_scale", 1, 0.25, 1,
      "The application is offered a surface that much smaller, and upscale fills the window.");
}

Parameter toggle_key() {
  return optional_text("toggle_key", "A key that switches filtering on and off under X11, such as Ctrl+F10.");
}

Parameter deadline_ms() {
  return Parameter::integer("deadline_ms", static_cast<double>(Config().deadline.count()), 1, 600000,
                            "How long CUDA may take over one frame before it is shown unfiltered.");
}

Parameter swapchain_color_space() {
  Parameter parameter = color_space();
  parameter.help = "For swapchains in the pass-through colour space. " + parameter.help;
  return parameter;
}

Parameter memory_limit_mib() {
  return Parameter::integer(MemoryBudget::kKey, MemoryBudget::kDefaultMebibytes, 1, 1 << 20,
                            "The most memory that the config may take, on the host and the GPU together.");
}

std::vector<Parameter> settings() {
  return {route(),           enabled(),    fuse(),        compare(),
          render_scale(),    toggle_key(), deadline_ms(), swapchain_color_space(),
          memory_limit_mib()};
}

Parameter rule_name() {
  return optional_text("name", "Names this rule for `cupost set NAME/ID.PARAMETER=VALUE`.");
}

Parameter when() {
  return Parameter::choice("when", {"readback", "submit", "present"}, "When the chain runs.");
}

Parameter color_space() {
  return Parameter::choice("color_space", {"srgb", "hdr10", "scrgb"},
                           "What the values mean. Left out: scrgb for float formats, srgb for the rest.");
}

Parameter width() { return Parameter::integer("width", 0, 1, kLargestSide, "The image's width in pixels."); }

Parameter height() {
  return Parameter::integer("height", 0, 1, kLargestSide, "The image's height in pixels.");
}

Parameter index() {
  return Parameter::integer("index", 0, 0, UINT32_MAX,
                            "Only the nth match, from 0, and those that replace it.");
}

Parameter image_name() { return optional_text("name", "A glob for the image's debug name."); }

Parameter every() {
  return Parameter::integer("every", 0, 1, 4096,
                            "Each camera has so many matches, and index counts within them.");
}

Parameter alternate() {
  return Parameter::integer("alternate", 1, 1, 16, "One camera draws into so many images in turn.");
}

Parameter readback() {
  return Parameter::integer("readback", 0, 0, 255, "Only the nth of the readbacks, from 0.");
}

Parameter readbacks() {
  return Parameter::integer("readbacks", 1, 1, 256, "The image is read back so many times in each step.");
}

Parameter flip() { return Parameter::boolean("flip", false, "The images are upside down, as OpenGL's are."); }

std::vector<Parameter> image_match() {
  return {width(), height(), index(), image_name(), every(), alternate(), readback(), readbacks()};
}

Parameter channel() {
  return Parameter::integer("channel", -1, 0, 3, "The one channel that counts, from 0.");
}

Parameter fill() {
  return Parameter::number("fill", 0, INT32_MIN, UINT32_MAX,
                           "The value where the camera sees nothing of the frame.");
}

Parameter near() {
  return Parameter::number("near", 0, 1e-9, 1e9, "The distance of a z-buffer's near plane.");
}

Parameter far() {
  return Parameter::number("far", 0, 1e-9, 1e30, "That of its far plane. Left out: infinite.");
}

Parameter reversed() { return Parameter::boolean("reversed", false, "The z-buffer has 1 near and 0 far."); }

Parameter scale() {
  return Parameter::number("scale", 1, -1e9, 1e9, "Metres for a stored 1, in an image that holds distances.");
}

std::vector<Parameter> plane(size_t kind) {
  if (kind == kLabels) return {channel(), fill()};
  return {channel(), fill(), near(), far(), reversed(), scale()};
}

Parameter auto_or_off() { return Parameter::choice("value", {"auto", "off"}, ""); }

std::vector<Parameter> window_depth() {
  return {width(), height(), index(), image_name(), near(), far(), reversed(), flip()};
}

Parameter mask() {
  return Parameter::file("mask", "A PNG of any size, which is white where the HUD is.").optional();
}

std::vector<Parameter> application_match() {
  return {optional_text("executable", "The program's file name; under Wine, the .exe."),
          optional_text("application", "The application name that the program gives Vulkan."),
          optional_text("engine", "The engine name that the program gives Vulkan.")};
}

}  // namespace keys
}  // namespace cupost
