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
    case VK_FORMAT_R8_UNORM:
    case VK_FORMAT_R8_SRGB: return PixelFormat::r8;
    case VK_FORMAT_R8G8_UNORM:
    case VK_FORMAT_R8G8_SRGB: return PixelFormat::rg8;
    case VK_FORMAT_R16_UNORM: return PixelFormat::r16;
    case VK_FORMAT_R16G16_UNORM: return PixelFormat::rg16;
    case VK_FORMAT_R16_SFLOAT: return PixelFormat::r16f;
    case VK_FORMAT_R16G16_SFLOAT: return PixelFormat::rg16f;
    case VK_FORMAT_R32_SFLOAT: return PixelFormat::r32f;
    case VK_FORMAT_R32G32_SFLOAT: return PixelFormat::rg32f;
    case VK_FORMAT_B10G11R11_UFLOAT_PACK32: return PixelFormat::rg11b10f;
    case VK_FORMAT_D16_UNORM:
    case VK_FORMAT_D16_UNORM_S8_UINT: return PixelFormat::d16;
    case VK_FORMAT_X8_D24_UNORM_PACK32:
    case VK_FORMAT_D24_UNORM_S8_UINT: return PixelFormat::d24;
    case VK_FORMAT_D32_SFLOAT:
    case VK_FORMAT_D32_SFLOAT_S8_UINT: return PixelFormat::d32f;
    case VK_FORMAT_R8_UINT: return PixelFormat::r8ui;
    case VK_FORMAT_R8G8_UINT: return PixelFormat::rg8ui;
    case VK_FORMAT_R8G8B8A8_UINT: return PixelFormat::rgba8ui;
    case VK_FORMAT_R16_UINT: return PixelFormat::r16ui;
    case VK_FORMAT_R16G16_UINT: return PixelFormat::rg16ui;
    case VK_FORMAT_R16G16B16A16_UINT: return PixelFormat::rgba16ui;
    case VK_FORMAT_R32_UINT: return PixelFormat::r32ui;
    case VK_FORMAT_R32G32_UINT: return PixelFormat::rg32ui;
    case VK_FORMAT_R32G32B32A32_UINT: return PixelFormat::rgba32ui;
    case VK_FORMAT_R8_SINT: return PixelFormat::r8i;
    case VK_FORMAT_R8G8_SINT: return PixelFormat::rg8i;
    case VK_FORMAT_R8G8B8A8_SINT: return PixelFormat::rgba8i;
    case VK_FORMAT_R16_SINT: return PixelFormat::r16i;
    case VK_FORMAT_R16G16_SINT: return PixelFormat::rg16i;
    case VK_FORMAT_R16G16B16A16_SINT: return PixelFormat::rgba16i;
    case VK_FORMAT_R32_SINT: return PixelFormat::r32i;
    case VK_FORMAT_R32G32_SINT: return PixelFormat::rg32i;
    case VK_FORMAT_R32G32B32A32_SINT: return PixelFormat::rgba32i;
    default: return std::nullopt;
  }
}

/// For an image whose values Vulkan says nothing about.
constexpr ColorSpace usual_color_space(PixelFormat pixels) {
  return layout_of(pixels).channel.kind == ChannelType::floating ? ColorSpace::scrgb : ColorSpace::srgb;
}

constexpr bool has_depth(VkFormat format) {
  return is_z_buffer(pixel_format_of(format).value_or(PixelFormat::rgba8));
}

constexpr bool has_stencil(VkFormat format) {
  return format >= VK_FORMAT_S8_UINT && format <= VK_FORMAT_D32_SFLOAT_S8_UINT;
}

/// The one that holds the pixels.
constexpr VkImageAspectFlags aspect_of(PixelFormat pixels) {
  return is_z_buffer(pixels) ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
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
