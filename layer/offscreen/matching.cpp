#include "layer/offscreen/matching.hpp"

#include "common/spelling.hpp"
#include "common/text.hpp"
#include "layer/config/vulkan_names.hpp"
#include "layer/vulkan/formats.hpp"

namespace cupost::offscreen {
namespace {

/// The name of a rare format is its number, which the config takes without quotes.
Json format_as_json(VkFormat format) {
  const std::string name = format_name(format);
  return find_format(name) ? Json(name) : Json(static_cast<double>(format));
}

}  // namespace

bool means(const ImageMatch& match, const ImageFacts& facts) {
  return match.format || match.name || has_codec(pixel_format_of(facts.format).value_or(PixelFormat::rgba8));
}

std::vector<std::string> differences(const ImageMatch& match, const ImageFacts& facts,
                                     const std::string& name) {
  std::vector<std::string> keys;
  if (!fits({.width = match.width}, facts)) keys.emplace_back("width");
  if (!fits({.height = match.height}, facts)) keys.emplace_back("height");
  if (!fits({.format = match.format}, facts)) keys.emplace_back("format");
  if (!fits({.usage = match.usage}, facts)) keys.emplace_back("usage");
  if (!fits_name(match, name)) keys.emplace_back("name");
  return keys;
}

Json to_json(const ImageMatch& match) {
  Json json = Json::object();
  if (match.width) json.add("width", static_cast<double>(*match.width));
  if (match.height) json.add("height", static_cast<double>(*match.height));
  if (match.format) json.add("format", format_as_json(*match.format));
  if (const std::vector<std::string> usages = usage_names(match.usage); !usages.empty())
    json.add("usage", usages);
  if (match.name) json.add("name", *match.name);
  if (match.index) json.add("index", static_cast<double>(*match.index));
  if (match.every) json.add("every", static_cast<double>(*match.every));
  if (match.alternate != 1) json.add("alternate", static_cast<double>(match.alternate));
  if (match.readback) json.add("readback", static_cast<double>(*match.readback));
  if (match.readbacks != 1) json.add("readbacks", static_cast<double>(match.readbacks));
  return json;
}

const char* to_string(When when) {
  if (when == When::readback) return "readback";
  return when == When::submit ? "submit" : "present";
}

std::string literal_glob(const std::string& name) {
  std::string glob;
  for (std::string_view rest = name; !rest.empty();) {
    const size_t length = utf8_length(rest);
    if (std::string_view("*?[\\").find(rest[0]) != std::string_view::npos) glob += '\\';
    glob += length == 0 ? "?" : rest.substr(0, length);  // a config cannot hold a byte that is not UTF-8
    rest.remove_prefix(std::max<size_t>(length, 1));
  }
  return glob;
}

}  // namespace cupost::offscreen
