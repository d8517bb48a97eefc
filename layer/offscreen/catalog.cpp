#include "layer/offscreen/catalog.hpp"

#include "common/log.hpp"
#include "layer/device.hpp"
#include "layer/vulkan/layer_kit.hpp"

namespace cupost::offscreen {
namespace {

using layer_kit::find_next;
using Progress = Report::Progress;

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

Catalog::Catalog(Device& device, const std::vector<OffscreenRule>& rules, bool imageless,
                 Attachments& attachments, Report& report)
    : device_(device),
      rules_(rules),
      imageless_(imageless),
      attachments_(attachments),
      report_(report),
      next_indices_(rules.size()) {}

std::unique_ptr<const ImageRequest> Catalog::request_for(const VkImageCreateInfo& info) const {
  // An imageless framebuffer names its images' flags, with nothing to tell which images those will be.
  const bool may_export =
      !imageless_ && device_.route && device_.route->image_memory() == MemoryKind::exportable;
  return std::make_unique<ImageRequest>(device_.vulkan, info, rules_, may_export);
}

VkResult Catalog::create_image(const VkImageCreateInfo& info, const VkAllocationCallbacks* allocator,
                               VkImage* image) {
  const VulkanDevice& vulkan = device_.vulkan;
  if (find_next<void>(info.pNext, VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR)) {
    return vulkan.CreateImage(vulkan.handle, &info, allocator, image);
  }
  const std::unique_ptr<const ImageRequest> request = request_for(info);
  const ImageFacts facts(info);
  Entry entry{.usage = ImageFacts(request->info()).usage, .exportable = request->is_exportable()};
  VkResult result =
      vulkan.CreateImage(vulkan.handle, &request->info(), entry.exportable ? nullptr : allocator, image);
  if (result != VK_SUCCESS && (entry.exportable || entry.usage != facts.usage)) {
    entry = {.usage = facts.usage};
    result = vulkan.CreateImage(vulkan.handle, &info, allocator, image);
  }
  if (result != VK_SUCCESS) return result;

  const std::lock_guard lock(mutex_);
  entry.image = std::make_shared<TrackedImage>(device_, rules_, *image, facts, created_++);
  Entry& added = images_[*image] = std::move(entry);
  // Such an image is never bound.
  if (facts.flags & VK_IMAGE_CREATE_SPARSE_BINDING_BIT) {
    added.bound = true;
    report_.add(added.image);
    select(added);
  }
  return result;
}

void Catalog::destroy_image(VkImage image, const VkAllocationCallbacks* allocator) {
  Entry entry;
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = images_.find(image); found != images_.end()) {
      const auto allocation = allocations_.find(found->second.memory);
      if (allocation != allocations_.end()) std::erase(allocation->second.images, &found->second);
      if (found->second.followed) sieve_.remove(image);
      entry = std::move(found->second);
      images_.erase(found);
    }
  }
  if (entry.image) entry.image->close();
  if (entry.exported) return;
  device_.vulkan.DestroyImage(device_.vulkan.handle, image, entry.exportable ? nullptr : allocator);
}

VkResult Catalog::create_view(const VkImageViewCreateInfo& info, const VkAllocationCallbacks* allocator,
                              VkImageView* view) {
  Entry entry;
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = images_.find(info.image); found != images_.end()) {
      found->second.has_views = true;
      entry = found->second;
    }
  }
  // A view inherits the usage that the layer added, which an imageless framebuffer does not name and an sRGB
  // view may not have.
  VkImageViewCreateInfo changed = info;
  VkImageViewUsageCreateInfo original{VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO, info.pNext};
  if (entry.image && entry.usage != entry.image->facts.usage &&
      !find_next<void>(info.pNext, original.sType) && !find_next<void>(info.pNext, newer::kImageViewUsage2)) {
    original.usage = entry.image->facts.usage;
    changed.pNext = &original;
  }
  const VkResult result = device_.vulkan.CreateImageView(device_.vulkan.handle, &changed, allocator, view);
  if (result == VK_SUCCESS && entry.image) {
    const std::lock_guard lock(mutex_);
    attachments_.add_view(*view, info, entry.image, images_.at(info.image).followed);
  }
  return result;
}

void Catalog::bind(VkBindImageMemoryInfo& binding) {
  const std::lock_guard lock(mutex_);
  const auto found = images_.find(binding.image);
  if (found == images_.end() || std::exchange(found->second.bound, true)) return;
  Entry& entry = found->second;
  TrackedImage& image = *entry.image;
  Allocation& allocation = allocations_[binding.memory];
  image.host_visible = allocation.host_visible && image.facts.tiling == VK_IMAGE_TILING_LINEAR;
  image.has_unseen_readers = image.host_visible || !allocation.stays_inside ||
                             image.facts.has_host_copies() || (image.facts.flags & VK_IMAGE_CREATE_ALIAS_BIT);
  report_.add(entry.image);
  select(entry);
  // Its layout must be known by the time that it gets a name.
  if (std::ranges::any_of(rules_, [&](const OffscreenRule& rule) {
        return rule.match.name && rule.when != When::readback && fits(rule.match, image.facts);
      })) {
    follow(entry);
  }
  // It may be where a read-back goes.
  if (image.host_visible && (image.facts.usage & VK_IMAGE_USAGE_TRANSFER_DST_BIT)) follow(entry);
  if (image.facts.flags & VK_IMAGE_CREATE_DISJOINT_BIT) return;

  VkMemoryRequirements requirements{};
  device_.vulkan.GetImageMemoryRequirements(device_.vulkan.handle, image.handle, &requirements);
  entry.memory = binding.memory;
  entry.offset = binding.memoryOffset;
  entry.size = requirements.size;
  if (entry.exportable && image.is_filtered_in_place() && !rules_[image.rule].match.name &&
      allocation.is_private && overlapping(entry).empty()) {
    export_image(entry, binding);
  }
  allocation.images.push_back(&entry);
  follow_overlaps(entry);
}

void Catalog::export_image(Entry& entry, VkBindImageMemoryInfo& binding) {
  const VulkanDevice& vulkan = device_.vulkan;
  try {
    VkMemoryRequirements requirements{};
    vulkan.GetImageMemoryRequirements(vulkan.handle, binding.image, &requirements);
    const auto exported = std::make_shared<BoundImage>();
    exported->memory = Memory(vulkan, requirements, MemoryKind::exportable, binding.image);
    exported->image = {vulkan, binding.image};
    exported->usage = entry.usage;
    binding.memory = exported->memory.get();
    binding.memoryOffset = 0;
    entry.image->adopt(exported);
    entry.exported = true;
    entry.size = 0;
    log::debug("{} is exported", entry.image->label());
  } catch (const Error& error) {
    log::debug("{} gets a mirror: {}", entry.image->label(), error.what());
  }
}

void Catalog::set_name(VkImage image, const char* name) {
  const std::lock_guard lock(mutex_);
  const auto found = images_.find(image);
  if (found == images_.end()) return;
  Entry& entry = found->second;
  entry.image->set_name(name ? name : "");
  if (!entry.bound || (entry.image->used && entry.image->rule != TrackedImage::kNoRule)) return;
  select(entry);
  follow_overlaps(entry);
}

/// Every rule counts its own matches, and the first rule that wants the image gets it.
void Catalog::select(Entry& entry) {
  TrackedImage& image = *entry.image;
  const std::string name = image.name();
  size_t chosen = TrackedImage::kNoRule;
  for (size_t rule = 0; rule < rules_.size(); ++rule) {
    const ImageMatch& match = rules_[rule].match;
    if (!fits(match, image.facts) || !fits_name(match, name)) continue;
    const uint64_t bit = uint64_t{1} << rule;
    if (!(entry.counted_by & bit)) {
      entry.counted_by |= bit;
      const uint32_t index = next_indices_[rule]++;
      if (match.index.value_or(index) == index) entry.wanted_by |= bit;
    }
    if (entry.wanted_by & bit) chosen = std::min(chosen, rule);
    report_.note(rule, entry.wanted_by & bit ? Progress::taken_by_earlier_rule : Progress::other_index);
  }
  if (chosen != TrackedImage::kNoRule) {
    if (const std::string reason = obstacle(entry, rules_[chosen].when); !reason.empty()) {
      log::warn("offscreen[{}] leaves a {} image alone: {}", chosen, image.facts.shape(), reason);
      report_.note(chosen, Progress::refused);
      chosen = TrackedImage::kNoRule;
    }
  }
  const size_t earlier = image.rule.exchange(chosen);
  if (earlier != TrackedImage::kNoRule) --device_.counters.images;
  if (chosen != TrackedImage::kNoRule) {
    ++device_.counters.images;
    report_.note(chosen, Progress::selected);
    if (chosen != earlier) log::debug("offscreen[{}] selects {}", chosen, image.label());
  }
  if (chosen != TrackedImage::kNoRule || report_.lists()) follow(entry);
}

std::string Catalog::obstacle(const Entry& entry, When when) const {
  std::string reason = entry.image->facts.obstacle();
  if (reason.empty() && when != When::readback && (entry.usage & kCopyUsage) != kCopyUsage) {
    if (entry.image->facts.has_extended_flags) return "its VkImageUsageFlags2CreateInfoKHR allows no copies";
    return "the driver cannot copy to and from such an image";
  }
  if (reason.empty() && when == When::present && entry.image->facts.has_host_copies()) {
    return "the host may copy it and change its layout unseen";
  }
  return reason;
}

void Catalog::follow(Entry& entry) {
  if (std::exchange(entry.followed, true)) return;
  sieve_.add(entry.image->handle);
  if (entry.image->facts.usage & VK_IMAGE_USAGE_STORAGE_BIT) follows_storage_ = true;
  if (entry.has_views) attachments_.follow(*entry.image);
}

std::vector<Catalog::Entry*> Catalog::overlapping(const Entry& entry) const {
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

/// Once another image has taken over the memory, filtering in place would spoil that one.
void Catalog::follow_overlaps(Entry& entry) {
  for (Entry* other : overlapping(entry)) {
    for (const auto& [filtered, intruder] : {std::pair(&entry, other), std::pair(other, &entry)}) {
      if (!filtered->image->is_filtered_in_place()) continue;
      intruder->has_neighbours = true;
      follow(*intruder);
    }
  }
}

std::vector<Catalog::Neighbour> Catalog::neighbours(VkImage image) const {
  const std::lock_guard lock(mutex_);
  const Entry& entry = images_.at(image);
  std::vector<Neighbour> neighbours;
  if (!entry.has_neighbours) return neighbours;
  const ImageFacts& facts = entry.image->facts;
  for (const Entry* other : overlapping(entry)) {
    if (!other->image->is_filtered_in_place()) continue;
    neighbours.push_back({other->image, (facts.flags & VK_IMAGE_CREATE_ALIAS_BIT) &&
                                            other->image->facts == facts && other->offset == entry.offset});
  }
  return neighbours;
}

ImagePointer Catalog::followed(VkImage image) const {
  if (!may_follow(image)) return nullptr;
  const std::lock_guard lock(mutex_);
  const auto found = images_.find(image);
  return found != images_.end() && found->second.followed ? found->second.image : nullptr;
}

void Catalog::add_memory(VkDeviceMemory memory, const VkMemoryAllocateInfo& info) {
  const std::span types(device_.vulkan.memory.memoryTypes, device_.vulkan.memory.memoryTypeCount);
  const bool host_visible = is_host_visible(types[info.memoryTypeIndex]);
  // Where all memory is host-visible, an application's choosing it says nothing.
  const bool meant_for_host = host_visible && !std::ranges::all_of(types, is_host_visible);
  const std::lock_guard lock(mutex_);
  allocations_[memory] = {host_visible, stays_inside(info), !meant_for_host && stays_inside(info)};
}

std::vector<ImagePointer> Catalog::remove_memory(VkDeviceMemory memory) {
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

void Catalog::close() {
  const std::lock_guard lock(mutex_);
  for (auto& [handle, entry] : images_) entry.image->close();
}

}  // namespace cupost::offscreen
