// The sizes of the colour images that an application can draw to. Thread safe.
#pragma once

#include <vulkan/vulkan_core.h>

#include <map>
#include <mutex>
#include <unordered_map>

#include "cuda/graph/frame_format.hpp"

namespace cupost {

class RenderTargets {
 public:
  /// Ignores other images.
  void add(VkImage image, const VkImageCreateInfo& info) {
    if (!(info.usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT)) return;
    const std::lock_guard lock(mutex_);
    const Size size{info.extent.width, info.extent.height};
    size_t& count = counts_[size];
    if (sizes_.try_emplace(image, size).second) ++count;
  }

  void remove(VkImage image) {
    const std::lock_guard lock(mutex_);
    const auto node = sizes_.extract(image);
    if (node && --counts_.at(node.mapped()) == 0) counts_.erase(node.mapped());
  }

  bool has(Extent size) const {
    const std::lock_guard lock(mutex_);
    return counts_.contains({size.width, size.height});
  }

 private:
  using Size = std::pair<uint32_t, uint32_t>;

  mutable std::mutex mutex_;
  std::unordered_map<VkImage, Size> sizes_;
  std::map<Size, size_t> counts_;
};

}  // namespace cupost
