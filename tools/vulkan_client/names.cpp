#include "tools/vulkan_client/names.hpp"

#include <array>
#include <charconv>

#include "common/text.hpp"
#include "cuda/graph/frame_format.hpp"
#include "layer/config/vulkan_names.hpp"

namespace cupost::client {
namespace {

constexpr std::array<DisplayFormat, 10> kFormats{{
    {VK_FORMAT_B8G8R8A8_UNORM, 4},
    {VK_FORMAT_B8G8R8A8_SRGB, 4},
    {VK_FORMAT_R8G8B8A8_UNORM, 4},
    {VK_FORMAT_R8G8B8A8_SRGB, 4},
    {VK_FORMAT_A2B10G10R10_UNORM_PACK32, 4},
    {VK_FORMAT_A2R10G10B10_UNORM_PACK32, 4},
    {VK_FORMAT_R16G16B16A16_UNORM, 8},
    {VK_FORMAT_R16G16B16A16_SFLOAT, 8},
    {VK_FORMAT_R32G32B32A32_SFLOAT, 16},
    {VK_FORMAT_R5G6B5_UNORM_PACK16, 2},
}};

constexpr std::array<NamedColorSpace, 5> kColorSpaces{{
    {"srgb", VK_COLOR_SPACE_SRGB_NONLINEAR_KHR},
    {"hdr10", VK_COLOR_SPACE_HDR10_ST2084_EXT},
    {"scrgb", VK_COLOR_SPACE_EXTENDED_SRGB_LINEAR_EXT},
    {"display_p3", VK_COLOR_SPACE_DISPLAY_P3_NONLINEAR_EXT},
    {"pass_through", VK_COLOR_SPACE_PASS_THROUGH_EXT},
}};

std::string name_of(const DisplayFormat& entry) { return format_name(entry.format); }
std::string name_of(const NamedColorSpace& entry) { return std::string(entry.name); }

template <class Table>
auto find_named(const Table& table, std::string_view name) {
  std::vector<std::string> known;
  for (const auto& entry : table) {
    if (lowered(name_of(entry)) == lowered(name)) return entry;
    known.push_back(name_of(entry));
  }
  fail("\"{}\" is not one of {}", name, joined(known, ", "));
}

/// Zero for anything but a number in range.
uint32_t parse_side(std::string_view text) {
  uint32_t side = 0;
  const char* const end = text.data() + text.size();
  return std::from_chars(text.data(), end, side).ptr == end && side <= kLargestSide ? side : 0;
}

}  // namespace

std::span<const DisplayFormat> display_formats() { return kFormats; }

std::span<const NamedColorSpace> display_color_spaces() { return kColorSpaces; }

VkFormat parse_format(std::string_view name) {
  constexpr std::string_view kPrefix = "vk_format_";
  if (lowered(name).starts_with(kPrefix)) name.remove_prefix(kPrefix.size());
  return find_named(kFormats, name).format;
}

VkColorSpaceKHR parse_color_space(std::string_view name) {
  return find_named(kColorSpaces, name).color_space;
}

VkExtent2D parse_size(std::string_view text) {
  if (const size_t cross = text.find_first_of("xX"); cross != std::string_view::npos) {
    const VkExtent2D size{parse_side(text.substr(0, cross)), parse_side(text.substr(cross + 1))};
    if (size.width != 0 && size.height != 0) return size;
  }
  fail("\"{}\" is not a size such as 1920x1080, with sides from 1 to {}", text, kLargestSide);
}

size_t frame_bytes(VkFormat format, VkExtent2D size) {
  for (const DisplayFormat& entry : kFormats) {
    if (entry.format == format) return size_t{entry.bytes_per_pixel} * size.width * size.height;
  }
  fail("Vulkan format {} is not a display format", static_cast<int>(format));
}

bool is_deep(VkFormat format) {
  return frame_bytes(format, {1, 1}) > 4 || format == VK_FORMAT_A2B10G10R10_UNORM_PACK32 ||
         format == VK_FORMAT_A2R10G10B10_UNORM_PACK32;
}

}  // namespace cupost::client
