// What is known of an image when it is created, and how rules are held against that. Thread safe.
#pragma once

#include "common/json.hpp"
#include "layer/config/config.hpp"
#include "layer/vulkan/newer_vulkan.hpp"

namespace cupost::offscreen {

/// An image as the application asked for it.
struct ImageFacts {
  explicit ImageFacts(const VkImageCreateInfo& info);

  bool operator==(const ImageFacts&) const = default;

  /// Such as "1920x1080 R8G8B8A8_UNORM".
  std::string shape() const;
  /// Why such an image cannot be filtered safely; empty if it can.
  std::string obstacle() const;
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

/// Every key but `name` and `index`.
bool fits(const ImageMatch& match, const ImageFacts& facts);
bool fits_name(const ImageMatch& match, const std::string& name);

/// The keys, `index` aside, in which an image is not what the rule asks for.
std::vector<std::string> differences(const ImageMatch& match, const ImageFacts& facts,
                                     const std::string& name);

/// As the config spells them.
Json to_json(const ImageMatch& match);
const char* to_string(When when);

/// The glob that matches this name alone.
std::string literal_glob(const std::string& name);

/// For a message: no name can garble a terminal.
std::string in_quotes(const std::string& name);

}  // namespace cupost::offscreen
