#include "layer/tracking/tracked_image.hpp"

#include "common/log.hpp"
#include "layer/vulkan/formats.hpp"

namespace cupost::tracking {

std::string TrackedImage::label() const {
  const std::string text = name();
  return formatted("image {}{} ({})", number, text.empty() ? "" : formatted(" {}", in_quotes(text)),
                   facts.shape());
}

std::string TrackedImage::name() const {
  const std::lock_guard lock(mutex_);
  return name_;
}

void TrackedImage::set_name(std::string name) {
  const std::lock_guard lock(mutex_);
  name_ = std::move(name);
}

void TrackedImage::note_unfiltered_read_back(const char* reason) {
  if (why_unfiltered_.exchange(reason) != reason && is_filtered_at(When::readback)) {
    log::warn("a read-back of {}: {}", facts.shape(), reason);
  }
}

FrameFormat TrackedImage::format() const {
  const PixelFormat pixels = pixel_format_of(facts.format).value();
  return {facts.width, facts.height, pixels, rule.load()->color_space.value_or(usual_color_space(pixels))};
}

std::shared_ptr<const Buffer> TrackedImage::snapshot(const VulkanDevice& vulkan) {
  const std::lock_guard lock(mutex_);
  for (const std::shared_ptr<const Buffer>& buffer : snapshots_) {
    if (buffer.use_count() == 1) return buffer;
  }
  return snapshots_.emplace_back(std::make_shared<Buffer>(vulkan, format().byte_size(), MemoryKind::device));
}

void TrackedImage::drop_snapshots() {
  const std::lock_guard lock(mutex_);
  snapshots_.clear();
}

}  // namespace cupost::tracking
