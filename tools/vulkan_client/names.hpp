// Vulkan's formats, colour spaces and sizes as people type them. Unknown names throw an Error.
#pragma once

#include <vulkan/vulkan_core.h>

#include <span>
#include <string_view>

namespace cupost::client {

struct DisplayFormat {
  VkFormat format;
  uint32_t bytes_per_pixel;
};

struct NamedColorSpace {
  std::string_view name;
  VkColorSpaceKHR color_space;
};

/// The formats that displays offer, the most common first.
std::span<const DisplayFormat> display_formats();
std::span<const NamedColorSpace> display_color_spaces();

/// Such as B8G8R8A8_SRGB, in any letter case, with or without VK_FORMAT_.
VkFormat parse_format(std::string_view name);
/// srgb, hdr10, scrgb or display_p3.
VkColorSpaceKHR parse_color_space(std::string_view name);
/// Such as 1920x1080.
VkExtent2D parse_size(std::string_view text);

/// The bytes of an image in one of the display formats, without padding.
size_t frame_bytes(VkFormat format, VkExtent2D size);

/// Whether a display format has more than 8 bits in a channel.
bool is_deep(VkFormat format);

}  // namespace cupost::client
