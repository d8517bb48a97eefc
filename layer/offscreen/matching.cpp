#include "layer/offscreen/matching.hpp"

#include <fnmatch.h>

#include "common/spelling.hpp"
#include "common/text.hpp"
#include "layer/config/vulkan_names.hpp"
#include "layer/vulkan/formats.hpp"
#include "layer/vulkan/layer_kit.hpp"

namespace cupost::offscreen {
namespace {

/// The name of a rare format is its number, which the config takes without quotes.
Json format_as_json(VkFormat format) {
  const std::string name = format_name(format);
  return find_format(name) ? Json(name) : Json(static_cast<double>(format));
}

const newer::ExtendedFlags* extended(const VkImageCreateInfo& info, VkStructureType type) {
  return layer_kit::find_next<newer::ExtendedFlags>(info.pNext, type);
}

VkFlags flags_of(const VkImageCreateInfo& info, VkStructureType type, VkFlags plain) {
  return extended(info, type) ? static_cast<VkFlags>(extended(info, type)->bits) : plain;
}

}  // namespace

ImageFacts::ImageFacts(const VkImageCreateInfo& info)
    : width(info.extent.width),
      height(info.extent.height),
      format(info.format),
      usage(flags_of(info, newer::kImageUsageFlags2, info.usage)),
      flags(flags_of(info, newer::kImageCreateFlags2, info.flags)),
      type(info.imageType),
      tiling(info.tiling),
      samples(info.samples),
      levels(info.mipLevels),
      layers(info.arrayLayers),
      concurrent(info.sharingMode == VK_SHARING_MODE_CONCURRENT),
      has_extended_flags(extended(info, newer::kImageUsageFlags2) ||
                         extended(info, newer::kImageCreateFlags2)) {}

std::string ImageFacts::shape() const { return formatted("{}x{} {}", width, height, format_name(format)); }

std::string ImageFacts::obstacle() const {
  if (samples != VK_SAMPLE_COUNT_1_BIT) return "it is multisampled; match the image that it is resolved into";
  if (flags & VK_IMAGE_CREATE_SPARSE_BINDING_BIT) return "it is sparse";
  if (flags & VK_IMAGE_CREATE_PROTECTED_BIT) return "it is protected";
  if (usage & VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT) return "it is transient";
  if (!pixel_format_of(format)) return "its format is unknown to the filters";
  if (type != VK_IMAGE_TYPE_2D) return "it is not two-dimensional";
  if (flags & VK_IMAGE_CREATE_SUBSAMPLED_BIT_EXT) return "it is subsampled";
  if (std::max(width, height) > kLargestSide) {
    return formatted("it is past the limit of {} a side", kLargestSide);
  }
  return {};
}

bool fits(const ImageMatch& match, const ImageFacts& facts) {
  return match.width.value_or(facts.width) == facts.width &&
         match.height.value_or(facts.height) == facts.height &&
         match.format.value_or(facts.format) == facts.format && (match.usage & ~facts.usage) == 0;
}

bool fits_name(const ImageMatch& match, const std::string& name) {
  return !match.name || (!name.empty() && fnmatch(match.name->c_str(), name.c_str(), 0) == 0);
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

std::string in_quotes(const std::string& name) {
  // Not JSON, which could not show a byte that is not UTF-8.
  return '"' + printable(joined(split(joined(split(name, '\\'), R"(\\)"), '"'), R"(\")")) + '"';
}

}  // namespace cupost::offscreen
