#include "layer/offscreen/image_selector.hpp"

#include "common/log.hpp"
#include "layer/vulkan/formats.hpp"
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

/// Why the image cannot be a camera's depth or labels; empty if it can.
std::string obstacle(const TrackedImage& image, const PlaneRule& plane) {
  if (std::string reason = image.facts.obstacle_to_reading(); !reason.empty()) return reason;
  if (plane.channel >= layout_of(image.format().pixels).channels)
    return formatted("it has no channel {}", *plane.channel);
  return {};
}

/// Why the rule cannot filter the image; empty if it can.
std::string obstacle(const TrackedImage& image, const OffscreenRule& rule) {
  const When when = rule.when;
  std::string reason = image.facts.obstacle();
  if (reason.empty() && !means(rule.match, image.facts)) {
    return R"(it may hold depth or labels; to filter it, put its "format" into the match)";
  }
  if (reason.empty() && when != When::readback && has_depth(image.facts.format)) {
    return R"(a z-buffer is not changed in place; make it a rule's "depth", or take "when": "readback")";
  }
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
      report_(report) {
  for (const OffscreenRule& rule : rules) rigs_.emplace_back(rule);
  const auto add = [this](CameraRig& rig, std::optional<size_t> plane) {
    selections_.push_back({&rig, plane, Slots(match_of(rig.rule, plane))});
  };
  // An image that is named as depth or labels is no picture, whatever else fits it.
  for (CameraRig& rig : rigs_) {
    for (const size_t kind : {kDepth, kLabels}) {
      if (rig.rule.planes[kind] && rig.rule.planes[kind]->match) add(rig, kind);
    }
  }
  for (CameraRig& rig : rigs_) add(rig, std::nullopt);
  for (CameraRig& rig : rigs_) {
    if (rig.rule.planes[kDepth] && !rig.rule.planes[kDepth]->match) add(rig, kDepth);
  }
}

std::unique_ptr<const ImageRequest> ImageSelector::request_for(const VkImageCreateInfo& info,
                                                               VkImageUsageFlags usage) const {
  return std::make_unique<ImageRequest>(context_.vulkan, info, usage, rules_, wanted_reach_,
                                        report_.thumbnails.are_wanted());
}

VkResult ImageSelector::create_image(const VkImageCreateInfo& info, VkImageUsageFlags least_usage,
                                     const VkAllocationCallbacks* allocator, VkImage* image) {
  const VulkanDevice& vulkan = context_.vulkan;
  if (layer_kit::find_next<void>(info.pNext, VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR)) {
    return vulkan.CreateImage(vulkan.handle, &info, allocator, image);
  }
  const std::unique_ptr<const ImageRequest> request = request_for(info, least_usage);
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
  const Entry entry = node ? node.mapped() : Entry();
  images_.remove(image);
  for (const auto& [selection, claim] : entry.claims) {
    if (claim.slot) selection->slots.give_back(*claim.slot);
  }
  if (entry.image) {
    for (const Role& role : entry.image->roles()) role.rig->remove(*entry.image, role);
  }
  lock.unlock();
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
        const auto awaits_name = [&](std::optional<size_t> plane) {
          return (!plane || rule.planes[*plane]) && match_of(rule, plane).name &&
                 fits(match_of(rule, plane), image.facts);
        };
        return (rule.when != When::readback && awaits_name({})) || awaits_name(kDepth) ||
               awaits_name(kLabels);
      })) {
    images_.follow(image.handle);
  }
  if (entry.reach == Reach::storage_view) targets_.allow_direct(image, nullptr);
  const ImageMatch* const match =
      image.is_filtered_in_place() ? &image.roles().front().rig->rule.match : nullptr;
  if (entry.reach == Reach::exported && match && !match->name && match->alternate == 1 &&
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
  if (!entry.is_bound || entry.image->is_gone || (entry.image->used && entry.image->has_role())) return;
  select(entry);
  images_.follow_overlaps(image);
}

void ImageSelector::resolve(const TrackedImage& source, VkImage destination) {
  const std::lock_guard lock(mutex_);
  const auto from = entries_.find(source.handle), to = entries_.find(destination);
  if (from == entries_.end() || to == entries_.end()) return;
  Entry& entry = to->second;
  if (entry.image->has_role() || entry.image->facts.is_multisampled()) return;
  bool is_new = false;
  for (const auto& [selection, claim] : from->second.claims) {
    if (selection->plane || (claim.slot && !claim.camera)) continue;
    Claim& heir = entry.claims[selection];
    if (std::exchange(heir.is_inherited, true)) continue;
    is_new = true;
    if (claim.camera) heir.camera = claim.camera;
  }
  if (!is_new) return;
  select(entry);
  images_.follow_overlaps(destination);
}

std::string ImageSelector::name_of(const Selection& selection) const {
  return formatted("offscreen[{}]{}{}", &selection.rig->rule - rules_.data(), selection.plane ? "." : "",
                   selection.plane ? kPlaneNames.at(*selection.plane) : "");
}

void ImageSelector::explain_idleness() {
  const auto now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  for (Selection& selection : selections_) {
    auto& since = selection.bereft_since;
    since = selection.slots.is_bereft() ? std::optional(since.value_or(now)) : std::nullopt;
    if (!since || now - *since < std::chrono::seconds(2)) continue;
    log::warn(R"({} {} has lost its image, and no new one has taken its place. If the application makes new )"
              R"(images before it destroys the old, pick them with "every" or by name)",
              name_of(selection), to_json(selection.match()).spaced());
  }
}

std::optional<uint32_t> ImageSelector::consider(Entry& entry, Selection& selection,
                                                const std::vector<Role>& roles) {
  TrackedImage& image = *entry.image;
  const OffscreenRule& rule = selection.rig->rule;
  const bool is_inherited = entry.claims.contains(&selection) && entry.claims[&selection].is_inherited;
  if (!is_inherited && (!fits(selection.match(), image.facts) || !fits_name(selection.match(), image.name())))
    return std::nullopt;

  const auto takes_all = [](const Role& role) { return !match_of(role.rig->rule, role.plane).readback; };
  const bool is_taken = !selection.plane && (std::ranges::any_of(roles, takes_all) ||
                                             (!roles.empty() && rule.when != When::readback));
  const std::string reason =
      selection.plane ? obstacle(image, *rule.planes[*selection.plane]) : obstacle(image, rule);
  Claim& claim = entry.claims[&selection];
  // Where no index counts them, only those that are filtered are numbered.
  if (!claim.slot && !claim.camera && (selection.slots.are_counted() || (!is_taken && reason.empty()))) {
    claim.slot = selection.slots.take();
    claim.camera = selection.slots.camera_in(*claim.slot);
  }

  Progress progress = Progress::selected;
  if (claim.slot && !claim.camera) {
    progress = Progress::other_index;
  } else if (is_taken) {
    progress = Progress::taken_by_earlier_rule;
  } else if (!selection.plane && image.facts.is_multisampled()) {
    image.awaits_resolve = true;
    progress = Progress::unresolved;
  } else if (!reason.empty()) {
    log::warn("{} leaves a {} image alone: {}", name_of(selection), image.facts.shape(), reason);
    progress = Progress::refused;
  }
  if (!selection.plane) report_.note(rule, progress);
  if (progress != Progress::selected) return std::nullopt;
  log::debug("{} selects {} for camera {}", name_of(selection), image.label(), *claim.camera);
  return claim.camera;
}

/// Every match counts its own images, and the first rule that wants a picture gets it.
void ImageSelector::select(Entry& entry) {
  std::vector<Role> roles;
  for (Selection& selection : selections_) {
    if (const auto camera = consider(entry, selection, roles))
      roles.push_back({selection.rig, selection.plane, *camera});
  }
  give_roles(entry.image, std::move(roles));
  if (entry.image->has_role() || entry.image->awaits_resolve || report_.lists())
    images_.follow(entry.image->handle);
}

void ImageSelector::give_roles(const ImagePointer& image, std::vector<Role> roles) {
  const std::vector<Role> earlier = image->roles();
  for (const Role& role : earlier) role.rig->remove(*image, role);
  for (const Role& role : roles) role.rig->add(image, role);
  const auto is_picture = [](const Role& role) { return !role.plane; };
  if (std::ranges::any_of(earlier, is_picture)) --context_.counters.images;
  if (std::ranges::any_of(roles, is_picture)) ++context_.counters.images;
  image->set_roles(std::move(roles));
}

}  // namespace cupost::offscreen
