#include "layer/tracking/image_tracker.hpp"

#include "layer/vulkan/layer_kit.hpp"

namespace cupost::tracking {
namespace {

using layer_kit::find_next;

/// Any structure but these may export or import the memory.
bool stays_inside(const VkMemoryAllocateInfo& info) {
  for (const auto* link = static_cast<const VkBaseInStructure*>(info.pNext); link; link = link->pNext) {
    if (link->sType != VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO &&
        link->sType != VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO &&
        link->sType != VK_STRUCTURE_TYPE_MEMORY_PRIORITY_ALLOCATE_INFO_EXT) {
      return false;
    }
  }
  return true;
}

bool is_host_visible(const VkMemoryType& type) {
  return (type.propertyFlags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0;
}

}  // namespace

void ImageTracker::add(ImagePointer image) {
  const std::lock_guard lock(mutex_);
  VkImage handle = image->handle;
  images_[handle] = {std::move(image)};
}

ImagePointer ImageTracker::find(VkImage image) const {
  const std::lock_guard lock(mutex_);
  const auto found = images_.find(image);
  return found != images_.end() ? found->second.image : nullptr;
}

ImagePointer ImageTracker::remove(VkImage image) {
  const std::lock_guard lock(mutex_);
  const auto node = images_.extract(image);
  if (!node) return nullptr;
  unbind(node.mapped());
  if (node.mapped().followed) followed_.remove(image);
  return node.mapped().image;
}

VkResult ImageTracker::create_view(const VkImageViewCreateInfo& info, const VkAllocationCallbacks* allocator,
                                   VkImageView* view) {
  const ImagePointer image = find(info.image);
  // A view inherits the usage that the layer added, which an imageless framebuffer does not name and an sRGB
  // view may not have.
  VkImageViewCreateInfo changed = info;
  VkImageViewUsageCreateInfo original{VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO, info.pNext};
  if (image && image->widening.usage != image->facts.usage && !find_next<void>(info.pNext, original.sType) &&
      !find_next<void>(info.pNext, newer::kImageViewUsage2)) {
    original.usage = image->facts.usage & image->widening.usage;
    changed.pNext = &original;
  }
  const VkResult result = vulkan_.CreateImageView(vulkan_.handle, &changed, allocator, view);
  if (result != VK_SUCCESS || !image) return result;
  const std::lock_guard lock(mutex_);
  Entry& entry = images_.at(info.image);
  entry.has_views = true;
  attachments_.add_view(*view, info, image, entry.followed);
  return result;
}

bool ImageTracker::bind(const VkBindImageMemoryInfo& binding) {
  const std::lock_guard lock(mutex_);
  Entry& entry = images_.at(binding.image);
  TrackedImage& image = *entry.image;
  Allocation& allocation = allocations_[binding.memory];
  image.host_visible = allocation.host_visible && image.facts.tiling == VK_IMAGE_TILING_LINEAR;
  image.has_unseen_readers = image.host_visible || !allocation.stays_inside ||
                             image.facts.has_host_copies() || (image.facts.flags & VK_IMAGE_CREATE_ALIAS_BIT);
  // It may be where a read-back goes.
  if (image.host_visible && (image.facts.usage & VK_IMAGE_USAGE_TRANSFER_DST_BIT)) follow(entry);
  if (image.facts.flags & VK_IMAGE_CREATE_DISJOINT_BIT) return false;

  VkMemoryRequirements requirements{};
  vulkan_.GetImageMemoryRequirements(vulkan_.handle, image.handle, &requirements);
  entry.memory = binding.memory;
  entry.offset = binding.memoryOffset;
  entry.size = requirements.size;
  allocation.images.push_back(&entry);
  return allocation.is_private && overlapping(entry).empty();
}

void ImageTracker::unbind(VkImage image) {
  const std::lock_guard lock(mutex_);
  unbind(images_.at(image));
}

void ImageTracker::unbind(Entry& entry) {
  const auto allocation = allocations_.find(std::exchange(entry.memory, VK_NULL_HANDLE));
  if (allocation != allocations_.end()) std::erase(allocation->second.images, &entry);
}

void ImageTracker::follow(VkImage image) {
  const std::lock_guard lock(mutex_);
  follow(images_.at(image));
}

void ImageTracker::follow(Entry& entry) {
  if (std::exchange(entry.followed, true)) return;
  followed_.add(entry.image->handle);
  if (entry.image->facts.usage & VK_IMAGE_USAGE_STORAGE_BIT) follows_storage_ = true;
  if (entry.image->facts.is_multisampled()) follows_multisampled_ = true;
  if (entry.has_views) attachments_.follow(*entry.image);
}

std::vector<ImageTracker::Entry*> ImageTracker::overlapping(const Entry& entry) const {
  std::vector<Entry*> others;
  const auto allocation = allocations_.find(entry.memory);
  if (allocation == allocations_.end()) return others;
  for (Entry* other : allocation->second.images) {
    const VkDeviceSize start = std::max(entry.offset, other->offset);
    if (other != &entry && start < std::min(entry.offset + entry.size, other->offset + other->size)) {
      others.push_back(other);
    }
  }
  return others;
}

void ImageTracker::follow_overlaps(VkImage image) {
  const std::lock_guard lock(mutex_);
  Entry& entry = images_.at(image);
  for (Entry* other : overlapping(entry)) {
    for (const auto& [filtered, intruder] : {std::pair(&entry, other), std::pair(other, &entry)}) {
      if (!filtered->image->is_touched()) continue;
      intruder->has_neighbours = true;
      follow(*intruder);
    }
  }
}

std::vector<ImageTracker::Neighbour> ImageTracker::neighbours(VkImage image) const {
  const std::lock_guard lock(mutex_);
  const Entry& entry = images_.at(image);
  std::vector<Neighbour> neighbours;
  if (!entry.has_neighbours) return neighbours;
  const ImageFacts& facts = entry.image->facts;
  for (const Entry* other : overlapping(entry)) {
    if (!other->image->is_touched()) continue;
    neighbours.push_back({other->image, (facts.flags & VK_IMAGE_CREATE_ALIAS_BIT) &&
                                            other->image->facts == facts && other->offset == entry.offset});
  }
  return neighbours;
}

ImagePointer ImageTracker::followed(VkImage image) const {
  if (!may_follow(image)) return nullptr;
  const std::lock_guard lock(mutex_);
  const auto found = images_.find(image);
  return found != images_.end() && found->second.followed ? found->second.image : nullptr;
}

void ImageTracker::add_memory(VkDeviceMemory memory, const VkMemoryAllocateInfo& info) {
  const std::span types(vulkan_.memory.memoryTypes, vulkan_.memory.memoryTypeCount);
  const bool host_visible = is_host_visible(types[info.memoryTypeIndex]);
  // Where all memory is host-visible, an application's choosing it says nothing.
  const bool meant_for_host = host_visible && !std::ranges::all_of(types, is_host_visible);
  const std::lock_guard lock(mutex_);
  allocations_[memory] = {host_visible, stays_inside(info), !meant_for_host && stays_inside(info)};
}

std::vector<ImagePointer> ImageTracker::remove_memory(VkDeviceMemory memory) {
  std::vector<ImagePointer> images;
  const std::lock_guard lock(mutex_);
  if (const auto node = allocations_.extract(memory)) {
    for (Entry* entry : node.mapped().images) {
      entry->memory = VK_NULL_HANDLE;
      images.push_back(entry->image);
    }
  }
  return images;
}

}  // namespace cupost::tracking
