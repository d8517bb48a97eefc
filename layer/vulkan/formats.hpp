// Which of Vulkan's formats and colour spaces the filters know. Thread safe.
#pragma once

#include <vulkan/vulkan_core.h>

#include <optional>

#include "cuda/graph/frame_format.hpp"

namespace cupost {

constexpr std::optional<PixelFormat> pixel_format_of(VkFormat format) {
  switch (format) {
    case VK_FORMAT_R8G8B8A8_UNORM:
    case VK_FORMAT_R8G8B8A8_SRGB:
    case VK_FORMAT_A8B8G8R8_UNORM_PACK32:
    case VK_FORMAT_A8B8G8R8_SRGB_PACK32: return PixelFormat::rgba8;
    case VK_FORMAT_B8G8R8A8_UNORM:
    case VK_FORMAT_B8G8R8A8_SRGB: return PixelFormat::bgra8;
    case VK_FORMAT_A2B10G10R10_UNORM_PACK32: return PixelFormat::rgb10a2;
    case VK_FORMAT_A2R10G10B10_UNORM_PACK32: return PixelFormat::bgr10a2;
    case VK_FORMAT_R16G16B16A16_UNORM: return PixelFormat::rgba16;
    case VK_FORMAT_R16G16B16A16_SFLOAT: return PixelFormat::rgba16f;
    case VK_FORMAT_R32G32B32A32_SFLOAT: return PixelFormat::rgba32f;
    default: return std::nullopt;
  }
}

/// For an image whose values Vulkan says nothing about.
constexpr ColorSpace usual_color_space(PixelFormat pixels) {
  return pixels == PixelFormat::rgba16f || pixels == PixelFormat::rgba32f ? ColorSpace::scrgb
                                                                          : ColorSpace::srgb;
}

constexpr std::optional<ColorSpace> color_space_of(VkColorSpaceKHR color_space, PixelFormat pixels) {
  switch (color_space) {
    case VK_COLOR_SPACE_PASS_THROUGH_EXT: return usual_color_space(pixels);
    case VK_COLOR_SPACE_SRGB_NONLINEAR_KHR: return ColorSpace::srgb;
    case VK_COLOR_SPACE_HDR10_ST2084_EXT: return ColorSpace::hdr10;
    case VK_COLOR_SPACE_EXTENDED_SRGB_LINEAR_EXT: return ColorSpace::scrgb;
    default: return std::nullopt;
  }
}

/// The format of the same bytes without the sRGB curve.
constexpr VkFormat without_srgb(VkFormat format) {
  switch (format) {
    case VK_FORMAT_R8G8B8A8_SRGB: return VK_FORMAT_R8G8B8A8_UNORM;
    case VK_FORMAT_B8G8R8A8_SRGB: return VK_FORMAT_B8G8R8A8_UNORM;
    case VK_FORMAT_A8B8G8R8_SRGB_PACK32: return VK_FORMAT_A8B8G8R8_UNORM_PACK32;
    default: return format;
  }
}

/// What an image needs for storage views in its raw_format().
constexpr VkImageCreateFlags kAnyViewFormat =
    VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;

/// An integer format of the same size. Every device can store to it, and no bit changes on the way.
constexpr VkFormat raw_format(PixelFormat pixels) {
  if (bytes_per_pixel(pixels) == 4) return VK_FORMAT_R32_UINT;
  return bytes_per_pixel(pixels) == 8 ? VK_FORMAT_R16G16B16A16_UINT : VK_FORMAT_R32G32B32A32_UINT;
}

}  // namespace cupost
