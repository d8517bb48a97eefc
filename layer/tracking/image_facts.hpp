// What is known of an image when it is created. Thread safe.
#pragma once

#include <string>

#include "layer/config/config.hpp"
#include "layer/vulkan/newer_vulkan.hpp"

namespace cupost::tracking {

constexpr VkImageUsageFlags kCopyUsage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;

/// An image as the application asked for it.
struct ImageFacts {
  explicit ImageFacts(const VkImageCreateInfo& info);

  bool operator==(const ImageFacts&) const = default;

  /// Such as "1920x1080 R8G8B8A8_UNORM".
  std::string shape() const;
  /// Why such an image cannot be filtered safely; empty if it can.
  std::string obstacle() const;
  /// The same for reading it with a shader.
  std::string obstacle_to_reading() const;
  bool is_multisampled() const { return samples != VK_SAMPLE_COUNT_1_BIT; }
  /// Whether its format is one that engines keep pictures in, and not other data.
  bool has_color() const;
  bool is_drawable() const {
    return (usage & (VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT |
                     VK_IMAGE_USAGE_STORAGE_BIT)) != 0;
  }
  /// Whether it has Vulkan 1.4's usage for copies by the host, which take no command.
  bool has_host_copies() const { return (usage & newer::kHostTransferUsage) != 0; }

  uint32_t width;
  uint32_t height;
  VkFormat format;
  VkImageUsageFlags usage;
  VkImageCreateFlags flags;
  VkImageType type;
  VkImageTiling tiling;
  VkSampleCountFlagBits samples;
  uint32_t levels;
  uint32_t layers;
  bool concurrent;
  /// Its usage or flags come in a chained structure, which the layer reads but does not add to.
  bool has_extended_flags;
};

/// The keys on size, format and usage.
bool fits(const ImageMatch& match, const ImageFacts& facts);
bool fits_name(const ImageMatch& match, const std::string& name);

/// With JSON's escapes, so that no name can garble a terminal.
std::string in_quotes(const std::string& name);

}  // namespace cupost::tracking
