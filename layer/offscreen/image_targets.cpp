#include "layer/offscreen/image_targets.hpp"

namespace cupost::offscreen {

std::shared_ptr<ImageTargets::Entry> ImageTargets::entry_of(const TrackedImage& image) {
  const std::lock_guard lock(mutex_);
  if (image.is_gone) return nullptr;
  std::shared_ptr<Entry>& entry = entries_[&image];
  if (!entry) entry = std::make_shared<Entry>();
  return entry;
}

void ImageTargets::allow_direct(const TrackedImage& image, std::shared_ptr<const BoundImage> exported) {
  const std::shared_ptr<Entry> entry = entry_of(image);
  const std::lock_guard lock(entry->mutex);
  entry->is_direct = true;
  entry->exported = std::move(exported);
}

std::shared_ptr<ImageTarget> ImageTargets::find(const TrackedImage& image, uint32_t layer,
                                                bool queue_computes,
                                                const std::function<bool(const ImageTarget&)>& suits) {
  const std::shared_ptr<Entry> entry = entry_of(image);
  if (!entry) return nullptr;
  const std::lock_guard lock(entry->mutex);
  if (image.is_gone) return nullptr;
  for (const std::shared_ptr<ImageTarget>& target : entry->targets) {
    if (target->layer() == layer && (queue_computes || !target->needs_compute()) &&
        (!suits || suits(*target))) {
      return target;
    }
  }
  const bool is_direct = entry->is_direct && queue_computes && image.is_filtered_in_place() &&
                         std::ranges::none_of(entry->targets, &ImageTarget::is_direct);
  TargetSource source{image.format(), is_direct ? TargetSource::Kind::images : TargetSource::Kind::mirror};
  if (is_direct && entry->exported) source.images = {entry->exported};
  context_.add(entry->targets.emplace_back(
      std::make_shared<ImageTarget>(context_, rules_, image, layer, std::move(source), queue_computes)));
  return entry->targets.back();
}

void ImageTargets::close(Entry& entry) {
  const std::lock_guard lock(entry.mutex);
  for (std::shared_ptr<ImageTarget>& target : std::exchange(entry.targets, {})) {
    context_.remove(*target);
    const TimelinePoint last_use = target->last_use;
    context_.deletion.retire(std::move(target), last_use);
  }
  entry.exported.reset();
}

void ImageTargets::remove(TrackedImage& image) {
  std::unique_lock lock(mutex_);
  image.is_gone = true;
  const auto node = entries_.extract(&image);
  lock.unlock();
  if (node) close(*node.mapped());
  image.drop_snapshots();
}

void ImageTargets::remove_all() {
  for (const auto& [image, entry] : std::exchange(entries_, {})) close(*entry);
}

}  // namespace cupost::offscreen
