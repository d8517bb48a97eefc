#include "layer/tracking/image_facts.hpp"

#include <fnmatch.h>

#include "common/text.hpp"
#include "layer/config/vulkan_names.hpp"
#include "layer/vulkan/formats.hpp"
#include "layer/vulkan/layer_kit.hpp"

namespace cupost::tracking {
namespace {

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
  return is_multisampled() ? "it is multisampled; the image that it is resolved into can be"
                           : obstacle_to_reading();
}

bool ImageFacts::has_color() const {
  const std::optional<PixelFormat> pixels = pixel_format_of(format);
  return pixels && (has_codec(*pixels) || pixels == PixelFormat::rg11b10f);
}

std::string ImageFacts::obstacle_to_reading() const {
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

std::string in_quotes(const std::string& name) {
  std::string text = "\"";
  for (const char letter : name) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;
  }
  return printable(text) + '"';
}

}  // namespace cupost::tracking
