// The application's VkImageCreateInfo, with what filtering in place needs added.
#pragma once

#include "layer/offscreen/matching.hpp"
#include "layer/vulkan/pnext_copy.hpp"
#include "layer/vulkan/resources.hpp"

namespace cupost::offscreen {

/// The additions depend on the create info alone, never on `index`: Vulkan promises that equal create infos
/// give equal memory requirements.
class ImageRequest {
 public:
  /// How a chain could reach the image without a mirror.
  enum class Reach { none, storage_view, exported };

  /// `usage` takes the place of the original's. With `reads_all`, whatever is drawn into may be sampled.
  /// Throws nothing but for a lack of memory.
  ImageRequest(const VulkanDevice& device, const VkImageCreateInfo& original, VkImageUsageFlags usage,
               const std::vector<OffscreenRule>& rules, Reach wanted, bool reads_all);
  ImageRequest(const ImageRequest&) = delete;
  ImageRequest& operator=(const ImageRequest&) = delete;

  const VkImageCreateInfo& info() const { return info_; }
  Reach reach() const { return reach_; }

 private:
  void make_reachable(const VulkanDevice& device, Reach wanted);

  VkImageCreateInfo info_;
  Reach reach_ = Reach::none;
  VkExternalMemoryImageCreateInfo external_{};
  std::vector<VkFormat> view_formats_;
  PNextCopy chain_;
};

}  // namespace cupost::offscreen
