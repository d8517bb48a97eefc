#include "layer/config/vulkan_names.hpp"

#include <vulkan/vk_enum_string_helper.h>

#include "common/text.hpp"

namespace cupost {
namespace {

/// The formats of Vulkan 1.0, and the multi-planar ones of 1.1. A config names any other by its number.
std::vector<VkFormat> named_formats() {
  std::vector<VkFormat> formats;
  for (const auto& [first, last] : {std::pair(VK_FORMAT_R4G4_UNORM_PACK8, VK_FORMAT_ASTC_12x12_SRGB_BLOCK),
                                    {VK_FORMAT_G8B8G8R8_422_UNORM, VK_FORMAT_G16_B16_R16_3PLANE_444_UNORM}}) {
    for (int format = first; format <= last; ++format) formats.push_back(static_cast<VkFormat>(format));
  }
  return formats;
}

/// A name of the Vulkan helpers' without its prefix; nothing where they have none.
std::optional<std::string> after(std::string_view prefix, std::string_view name) {
  return name.starts_with(prefix) ? std::optional(std::string(name.substr(prefix.size()))) : std::nullopt;
}

std::optional<std::string> usage_name(VkImageUsageFlags bit) {
  const auto name = after("VK_IMAGE_USAGE_", string_VkImageUsageFlagBits(VkImageUsageFlagBits(bit)));
  return name ? std::optional(lowered(name->substr(0, name->find("_BIT")))) : std::nullopt;
}

constexpr int kFlagBits = 31;

std::string bare_name(std::string_view name, std::string_view prefix, std::string_view suffix) {
  std::string bare = lowered(name);
  if (bare.starts_with(prefix)) bare.erase(0, prefix.size());
  if (bare.ends_with(suffix)) bare.resize(bare.size() - suffix.size());
  return bare;
}

}  // namespace

std::string format_name(VkFormat format) {
  return after("VK_FORMAT_", string_VkFormat(format)).value_or(formatted("{}", static_cast<int>(format)));
}

std::optional<VkFormat> find_format(std::string_view name) {
  const std::string wanted = bare_name(name, "vk_format_", "_pack32");
  for (const VkFormat format : named_formats()) {
    if (bare_name(format_name(format), "", "_pack32") == wanted) return format;
  }
  return std::nullopt;
}

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  for (const VkFormat format : named_formats()) names.push_back(format_name(format));
  return names;
}

std::string color_space_name(VkColorSpaceKHR color_space) {
  return after("VK_COLOR_SPACE_", string_VkColorSpaceKHR(color_space))
      .value_or(formatted("number {}", static_cast<int>(color_space)));
}

std::vector<std::string> usage_names(VkImageUsageFlags usage) {
  std::vector<std::string> names;
  for (int bit = 0; bit < kFlagBits; ++bit) {
    if (const auto name = usage_name(usage & 1U << bit)) names.push_back(*name);
  }
  return names;
}

std::optional<VkImageUsageFlags> find_usage(std::string_view name) {
  const std::string wanted = bare_name(name, "vk_image_usage_", "_bit");
  for (int bit = 0; bit < kFlagBits; ++bit) {
    if (usage_name(1U << bit) == wanted) return 1U << bit;
  }
  return std::nullopt;
}

}  // namespace cupost
