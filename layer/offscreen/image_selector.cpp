#include "layer/offscreen/image_selector.hpp"

#include "common/log.hpp"
#include "layer/vulkan/layer_kit.hpp"

namespace cupost::offscreen {
namespace {

using Progress = Report::Progress;

ImageRequest::Reach reach_for(const Routes& routes, bool imageless) {
  // An imageless framebuffer names its images' flags, with nothing to tell which images those will be.
  if (imageless || !routes.uses_shaders()) return ImageRequest::Reach::none;
  return routes.image_memory() == MemoryKind::exportable ? ImageRequest::Reach::exported
                                                         : ImageRequest::Reach::storage_view;
}

/// Why a rule of this moment cannot filter the image; empty if it can.
std::string obstacle(const TrackedImage& image, When when) {
  std::string reason = image.facts.obstacle();
  if (reason.empty() && when != When::readback && (image.widening.usage & kCopyUsage) != kCopyUsage) {
    return image.facts.has_extended_flags ? "its VkImageUsageFlags2CreateInfoKHR allows no copies"
                                          : "the driver cannot copy to and from such an image";
  }
  if (reason.empty() && when == When::present && image.facts.has_host_copies()) {
    return "the host may copy it and change its layout unseen";
  }
  return reason;
}

}  // namespace

ImageSelector::ImageSelector(FilterContext& context, const std::vector<OffscreenRule>& rules, bool imageless,
                             ImageTracker& images, ImageTargets& targets, Report& report)
    : context_(context),
      rules_(rules),
      wanted_reach_(reach_for(context.routes, imageless)),
      images_(images),
      targets_(targets),
      report_(report),
      next_indices_(rules.size()) {}

std::unique_ptr<const ImageRequest> ImageSelector::request_for(const VkImageCreateInfo& info) const {
  return std::make_unique<ImageRequest>(context_.vulkan, info, rules_, wanted_reach_);
}

VkResult ImageSelector::create_image(const VkImageCreateInfo& info, const VkAllocationCallbacks* allocator,
                                     VkImage* image) {
  const VulkanDevice& vulkan = context_.vulkan;
  if (layer_kit::find_next<void>(info.pNext, VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR)) {
    return vulkan.CreateImage(vulkan.handle, &info, allocator, image);
  }
  const std::unique_ptr<const ImageRequest> request = request_for(info);
  const ImageFacts facts(info);
  Reach reach = request->reach();
  VkImageUsageFlags usage = ImageFacts(request->info()).usage;
  VkResult result = vulkan.CreateImage(vulkan.handle, &request->info(),
                                       reach == Reach::exported ? nullptr : allocator, image);
  if (result != VK_SUCCESS && (reach != Reach::none || usage != facts.usage)) {
    reach = Reach::none;
    usage = facts.usage;
    result = vulkan.CreateImage(vulkan.handle, &info, allocator, image);
  }
  if (result != VK_SUCCESS) return result;

  const std::lock_guard lock(mutex_);
  Entry& entry =
      entries_[*image] = {std::make_shared<TrackedImage>(*image, facts, Widening{usage}, created_++), reach};
  images_.add(entry.image);
  // Such an image is never bound.
  if (facts.flags & VK_IMAGE_CREATE_SPARSE_BINDING_BIT) {
    entry.is_bound = true;
    report_.add(entry.image);
    select(entry);
  }
  return result;
}

void ImageSelector::destroy_image(VkImage image, const VkAllocationCallbacks* allocator) {
  std::unique_lock lock(mutex_);
  const auto node = entries_.extract(image);
  images_.remove(image);
  lock.unlock();
  const Entry entry = node ? node.mapped() : Entry();
  if (entry.image) targets_.remove(*entry.image);
  if (entry.is_exported) return;
  context_.vulkan.DestroyImage(context_.vulkan.handle, image,
                               entry.reach == Reach::exported ? nullptr : allocator);
}

void ImageSelector::bind(VkBindImageMemoryInfo& binding) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(binding.image);
  if (found == entries_.end() || std::exchange(found->second.is_bound, true)) return;
  Entry& entry = found->second;
  TrackedImage& image = *entry.image;
  const bool has_memory_to_itself = images_.bind(binding);
  report_.add(entry.image);
  select(entry);
  // Its layout must be known by the time that it gets a name.
  if (std::ranges::any_of(rules_, [&](const OffscreenRule& rule) {
        return rule.match.name && rule.when != When::readback && fits(rule.match, image.facts);
      })) {
    images_.follow(image.handle);
  }
  if (entry.reach == Reach::storage_view) targets_.allow_direct(image, nullptr);
  if (entry.reach == Reach::exported && image.is_filtered_in_place() && !image.rule.load()->match.name &&
      has_memory_to_itself) {
    export_image(entry, binding);
  }
  images_.follow_overlaps(image.handle);
}

void ImageSelector::export_image(Entry& entry, VkBindImageMemoryInfo& binding) {
  const VulkanDevice& vulkan = context_.vulkan;
  try {
    VkMemoryRequirements requirements{};
    vulkan.GetImageMemoryRequirements(vulkan.handle, binding.image, &requirements);
    const auto exported = std::make_shared<BoundImage>();
    exported->memory = Memory(vulkan, requirements, MemoryKind::exportable, binding.image);
    exported->image = {vulkan, binding.image};
    exported->usage = entry.image->widening.usage;
    binding.memory = exported->memory.get();
    binding.memoryOffset = 0;
    targets_.allow_direct(*entry.image, exported);
    images_.unbind(binding.image);
    entry.is_exported = true;
    log::debug("{} is exported", entry.image->label());
  } catch (const Error& error) {
    log::debug("{} gets a mirror: {}", entry.image->label(), error.what());
  }
}

void ImageSelector::set_name(VkImage image, const char* name) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(image);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  entry.image->set_name(name ? name : "");
  if (!entry.is_bound || (entry.image->used && entry.image->rule != nullptr)) return;
  select(entry);
  images_.follow_overlaps(image);
}

/// Every rule counts its own matches, and the first rule that wants the image gets it.
void ImageSelector::select(Entry& entry) {
  TrackedImage& image = *entry.image;
  const std::string name = image.name();
  const OffscreenRule* chosen = nullptr;
  for (size_t place = 0; place < rules_.size(); ++place) {
    const OffscreenRule& rule = rules_[place];
    if (!fits(rule.match, image.facts) || !fits_name(rule.match, name)) continue;
    const uint64_t bit = uint64_t{1} << place;
    if (!(entry.counted_by & bit)) {
      entry.counted_by |= bit;
      const uint32_t index = next_indices_[place]++;
      if (rule.match.index.value_or(index) == index) entry.wanted_by |= bit;
    }
    if (!chosen && (entry.wanted_by & bit)) chosen = &rule;
    report_.note(rule, entry.wanted_by & bit ? Progress::taken_by_earlier_rule : Progress::other_index);
  }
  if (const std::string reason = chosen ? obstacle(image, chosen->when) : ""; !reason.empty()) {
    log::warn("offscreen[{}] leaves a {} image alone: {}", chosen - rules_.data(), image.facts.shape(),
              reason);
    report_.note(*std::exchange(chosen, nullptr), Progress::refused);
  }
  const OffscreenRule* const earlier = image.rule.exchange(chosen);
  if (earlier) --context_.counters.images;
  if (chosen) {
    ++context_.counters.images;
    report_.note(*chosen, Progress::selected);
    if (chosen != earlier) log::debug("offscreen[{}] selects {}", chosen - rules_.data(), image.label());
  }
  if (chosen || report_.lists()) images_.follow(image.handle);
}

}  // namespace cupost::offscreen
