// Vulkan's formats and image usages as the config spells them. Thread safe.
#pragma once

#include <vulkan/vulkan_core.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cupost {

/// Such as "R8G8B8A8_UNORM"; for a format that is newer than the headers, its number.
std::string format_name(VkFormat format);
/// Takes any letter case, and the prefix VK_FORMAT_ too.
std::optional<VkFormat> find_format(std::string_view name);
std::vector<std::string> format_names();

/// Such as "DISPLAY_P3_NONLINEAR_EXT".
std::string color_space_name(VkColorSpaceKHR color_space);

/// Such as {"transfer_src", "color_attachment"}. Bits without a name are left out.
std::vector<std::string> usage_names(VkImageUsageFlags usage = ~0U);
/// Takes any letter case, and the whole of a name like VK_IMAGE_USAGE_SAMPLED_BIT too.
std::optional<VkImageUsageFlags> find_usage(std::string_view name);

}  // namespace cupost
