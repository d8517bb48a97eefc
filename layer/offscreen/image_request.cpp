#include "layer/offscreen/image_request.hpp"

#include "layer/vulkan/formats.hpp"

namespace cupost::offscreen {
namespace {

/// Whether nobody can tell if the image gets other memory than the application binds it to. An unknown flag
/// or structure might say otherwise, and an initial layout is a promise about the application's memory.
bool is_plain(const VkImageCreateInfo& info) {
  for (const auto* link = static_cast<const VkBaseInStructure*>(info.pNext); link; link = link->pNext) {
    if (link->sType != VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO) return false;
  }
  return (info.flags & ~kAnyViewFormat) == 0 && info.tiling == VK_IMAGE_TILING_OPTIMAL &&
         info.mipLevels == 1 && info.arrayLayers == 1 && info.initialLayout == VK_IMAGE_LAYOUT_UNDEFINED;
}

/// Every format that the filters know can be copied, but linear images need not allow it.
bool allows_copies(const VulkanDevice& device, const VkImageCreateInfo& info) {
  VkImageFormatProperties unused{};
  return info.tiling == VK_IMAGE_TILING_OPTIMAL ||
         (info.tiling == VK_IMAGE_TILING_LINEAR &&
          device.instance.GetPhysicalDeviceImageFormatProperties(device.physical, info.format, info.imageType,
                                                                 info.tiling, info.usage | kCopyUsage,
                                                                 info.flags, &unused) == VK_SUCCESS);
}

bool allows_sampling(const VulkanDevice& device, const VkImageCreateInfo& info) {
  VkImageFormatProperties allowed{};
  return info.tiling <= VK_IMAGE_TILING_LINEAR &&
         device.instance.GetPhysicalDeviceImageFormatProperties(
             device.physical, info.format, info.imageType, info.tiling,
             info.usage | VK_IMAGE_USAGE_SAMPLED_BIT, info.flags, &allowed) == VK_SUCCESS &&
         (allowed.sampleCounts & info.samples) != 0;
}

bool may_be_companion(const ImageFacts& facts, const std::vector<OffscreenRule>& rules) {
  return std::ranges::any_of(rules, [&](const OffscreenRule& rule) {
    return (rule.planes[kDepth] && fits(match_of(rule, kDepth), facts)) ||
           (rule.planes[kLabels] && fits(match_of(rule, kLabels), facts));
  });
}

}  // namespace

ImageRequest::ImageRequest(const VulkanDevice& device, const VkImageCreateInfo& original,
                           VkImageUsageFlags usage, const std::vector<OffscreenRule>& rules, Reach wanted,
                           bool reads_all)
    : info_(original) {
  info_.usage = usage;
  const ImageFacts facts(original);
  if (((reads_all && facts.is_drawable()) || may_be_companion(facts, rules)) && !facts.has_extended_flags &&
      facts.obstacle_to_reading().empty() && allows_sampling(device, original)) {
    info_.usage |= VK_IMAGE_USAGE_SAMPLED_BIT;
  }
  bool in_place = false;
  bool known_at_binding = false;
  for (const OffscreenRule& rule : rules) {
    if (rule.when == When::readback || !fits(rule.match, facts) || !means(rule.match, facts)) continue;
    in_place = true;
    known_at_binding |= !rule.match.name && rule.match.alternate == 1;
  }
  if (!in_place || facts.has_extended_flags || !facts.obstacle().empty() || !allows_copies(device, original))
    return;
  const PixelFormat pixels = pixel_format_of(facts.format).value();
  if (is_z_buffer(pixels)) return;
  info_.usage |= kCopyUsage;
  if (wanted != Reach::none && has_codec(pixels) && known_at_binding && is_plain(original))
    make_reachable(device, wanted);
}

void ImageRequest::make_reachable(const VulkanDevice& device, Reach wanted) {
  VkImageCreateInfo changed = info_;
  changed.flags |= kAnyViewFormat;
  changed.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
  if (wanted == Reach::exported) {
    // One that `index` passes over gets the application's memory, which need not be dedicated.
    const ExportSupport support = export_support(device, changed);
    if (!support.possible || support.dedicated_only) return;
  }

  auto* list = chain_.edit<VkImageFormatListCreateInfo>(changed.pNext,
                                                        VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO);
  if (list && list->viewFormatCount != 0) {
    view_formats_.assign(list->pViewFormats, list->pViewFormats + list->viewFormatCount);
    view_formats_.push_back(raw_format(pixel_format_of(changed.format).value()));
    list->viewFormatCount = count_of(view_formats_);
    list->pViewFormats = view_formats_.data();
  }
  external_ = exportable_image(changed.pNext);
  info_ = changed;
  if (wanted == Reach::exported) info_.pNext = &external_;
  reach_ = wanted;
}

}  // namespace cupost::offscreen
