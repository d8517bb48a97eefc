// Where one region of an application's read-back went, and so where the filtered pixels must go.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <variant>

#include "layer/tracking/image_facts.hpp"

namespace cupost::tracking {

class TrackedImage;

struct ToBuffer {
  VkBuffer buffer;
  VkDeviceSize offset;
  VkDeviceSize pitch;
  VkDeviceSize row_size;
  uint32_t rows;
  VkOffset3D origin;  ///< in the image

  VkDeviceSize end() const { return offset + (rows - 1) * pitch + row_size; }

  /// Whether these bytes touch a row, and not just the gaps between rows.
  bool overlaps(VkDeviceSize start, VkDeviceSize size) const {
    if (start >= end()) return false;
    const VkDeviceSize row = start < offset + row_size ? 0 : (start - offset - row_size) / pitch + 1;
    const VkDeviceSize row_start = offset + row * pitch;
    return row_start <= start || row_start - start < size;
  }
};

struct ToImage {
  std::shared_ptr<TrackedImage> image;
  VkImageBlit region;                                ///< of one layer
  std::optional<VkFilter> filter;                    ///< none for a plain copy
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;  ///< the image's when the delivery is made
};

struct Delivery {
  std::variant<ToBuffer, ToImage> destination;
  /// Which shaders read what is not followed, so any of them may read such a destination.
  bool open_to_shaders = false;
};

}  // namespace cupost::tracking
