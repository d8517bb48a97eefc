#include "layer/offscreen/tracked_image.hpp"

#include "common/log.hpp"
#include "layer/device.hpp"

namespace cupost::offscreen {

TrackedImage::TrackedImage(Device& device, const std::vector<OffscreenRule>& rules, VkImage handle,
                           const ImageFacts& facts, uint64_t number)
    : rules(rules), handle(handle), facts(facts), number(number), device_(device) {}

std::string TrackedImage::label() const {
  const std::string text = name();
  return formatted("image {}{} ({})", number, text.empty() ? "" : formatted(" {}", in_quotes(text)),
                   facts.shape());
}

std::string TrackedImage::name() const {
  const std::lock_guard lock(name_mutex_);
  return name_;
}

void TrackedImage::set_name(std::string name) {
  const std::lock_guard lock(name_mutex_);
  name_ = std::move(name);
}

void TrackedImage::doubt(const char* reason) {
  if (doubt_.exchange(reason) != reason && is_filtered_at(When::readback)) {
    log::warn("a read-back of {}: {}", facts.shape(), reason);
  }
}

std::shared_ptr<ImageTarget> TrackedImage::target(uint32_t layer, bool direct,
                                                  const std::function<bool(const ImageTarget&)>& suits) {
  const std::lock_guard lock(mutex_);
  if (closed_) return nullptr;
  for (const std::shared_ptr<ImageTarget>& target : targets_) {
    if (target->layer() == layer && (direct || !target->is_direct()) && suits(*target)) return target;
  }
  const bool is_first = std::ranges::none_of(targets_, &ImageTarget::is_direct);
  device_.add(targets_.emplace_back(
      std::make_shared<ImageTarget>(device_, *this, layer, direct && is_first ? exported_ : nullptr)));
  return targets_.back();
}

void TrackedImage::prepare(uint32_t layer, bool direct) {
  target(layer, direct, [](const ImageTarget&) { return true; });
}

std::shared_ptr<const Buffer> TrackedImage::snapshot() {
  const std::lock_guard lock(mutex_);
  for (const std::shared_ptr<const Buffer>& buffer : snapshots_) {
    if (buffer.use_count() == 1) return buffer;
  }
  return snapshots_.emplace_back(
      std::make_shared<Buffer>(device_.vulkan, format().byte_size(), MemoryKind::device));
}

void TrackedImage::adopt(std::shared_ptr<const BoundImage> exported) {
  const std::lock_guard lock(mutex_);
  exported_ = std::move(exported);
}

void TrackedImage::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  for (std::shared_ptr<ImageTarget>& target : targets_) {
    device_.remove(*target);
    const Milestone last_use = target->last_use;
    device_.reaper->retire(std::move(target), last_use);
  }
  targets_.clear();
  snapshots_.clear();
  exported_.reset();
}

}  // namespace cupost::offscreen
