// The application's VkImageCreateInfo, with what filtering in place needs added.
#pragma once

#include "layer/routes/route.hpp"
#include "layer/vulkan/chain_copy.hpp"

namespace cupost::offscreen {

constexpr VkImageUsageFlags kCopyUsage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;

/// The additions depend on the create info alone, never on `index`: Vulkan promises that equal create infos
/// give equal memory requirements.
class ImageRequest {
 public:
  /// Throws nothing but for a lack of memory.
  ImageRequest(const VulkanDevice& device, const VkImageCreateInfo& original,
               const std::vector<OffscreenRule>& rules, bool may_export);
  ImageRequest(const ImageRequest&) = delete;
  ImageRequest& operator=(const ImageRequest&) = delete;

  const VkImageCreateInfo& info() const { return info_; }
  bool is_exportable() const { return info_.pNext == &external_; }

 private:
  void make_exportable(const VulkanDevice& device);

  VkImageCreateInfo info_;
  VkExternalMemoryImageCreateInfo external_{};
  std::vector<VkFormat> view_formats_;
  ChainCopy chain_;
};

}  // namespace cupost::offscreen
