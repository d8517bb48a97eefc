#include "layer/swapchain/swapchains.hpp"

#include "common/log.hpp"
#include "layer/config/vulkan_names.hpp"
#include "layer/device.hpp"
#include "layer/process.hpp"
#include "layer/vulkan/formats.hpp"
#include "layer/vulkan/layer_kit.hpp"
#include "layer/vulkan/newer_vulkan.hpp"

namespace cupost {

using layer_kit::find_next;

Swapchains::Swapchains(Device& device, SwapchainAbilities abilities)
    : compare(device.instance.config()->config.compare), device_(device), abilities_(abilities) {
  for (Queue& queue : device.queues) presenters_.try_emplace(queue.handle, device, queue);
  if (abilities.imageless) imageless.emplace(device);
}

FrameFormat Swapchains::format_of(const VkSwapchainCreateInfoKHR& info) const {
  const std::optional<PixelFormat> pixels = pixel_format_of(info.imageFormat);
  if (!pixels) fail("its format {} is not supported", format_name(info.imageFormat));
  const std::optional<ColorSpace> color_space = color_space_of(info.imageColorSpace, *pixels);
  if (!color_space) fail("its colour space {} is not supported", color_space_name(info.imageColorSpace));
  if (info.flags & VK_SWAPCHAIN_CREATE_PROTECTED_BIT_KHR) fail("it is protected");
  if (info.flags & VK_SWAPCHAIN_CREATE_SPLIT_INSTANCE_BIND_REGIONS_BIT_KHR) fail("it is split between GPUs");
  if (info.flags & newer::kSwapchainMultisampledRender) fail("it is rendered to with multisampling");
  // Any other flag may ask something of the images that the stand-ins would lack.
  constexpr VkSwapchainCreateFlagsKHR kKnownFlags =
      VK_SWAPCHAIN_CREATE_MUTABLE_FORMAT_BIT_KHR | VK_SWAPCHAIN_CREATE_DEFERRED_MEMORY_ALLOCATION_BIT_EXT |
      newer::kSwapchainPresentId2 | newer::kSwapchainPresentWait2 | newer::kSwapchainPresentTiming;
  if (info.flags & ~kKnownFlags) fail("it has flags that are unknown ({:#x})", info.flags & ~kKnownFlags);
  if (find_next<void>(info.pNext, newer::kImageUsageFlags2)) {
    fail("its usage is given in a VkImageUsageFlags2CreateInfoKHR");
  }
  if (info.imageArrayLayers != 1) fail("it has {} layers", info.imageArrayLayers);
  if (info.presentMode == VK_PRESENT_MODE_SHARED_DEMAND_REFRESH_KHR ||
      info.presentMode == VK_PRESENT_MODE_SHARED_CONTINUOUS_REFRESH_KHR) {
    fail("it is shared with the display");
  }
  if (std::max(info.imageExtent.width, info.imageExtent.height) > kLargestSide) {
    fail("it is past the limit of {} pixels a side", kLargestSide);
  }
  for (const Queue& queue : device_.queues) {
    VkBool32 presents = VK_FALSE;
    if (queue.copies()) continue;
    device_.vulkan.instance.GetPhysicalDeviceSurfaceSupportKHR(device_.vulkan.physical, queue.family,
                                                               info.surface, &presents);
    if (presents) fail("it may be presented from a queue that cannot copy");
  }
  return {info.imageExtent.width, info.imageExtent.height, *pixels, *color_space};
}

VkResult Swapchains::create(const VkSwapchainCreateInfoKHR& info, const VkAllocationCallbacks* allocator,
                            VkSwapchainKHR* created) {
  const VulkanDevice& vulkan = device_.vulkan;
  Process::get().note_swapchain();
  VkSwapchainCreateInfoKHR remaining = info;
  RealSwapchain real;
  std::string reason;
  try {
    const FrameFormat format = format_of(info);
    // Where the route cannot start, stand-ins would cost a copy a frame for nothing.
    if (std::ranges::any_of(device_.instance.config()->config.filters, &Filter::enabled)) {
      device_.route->start();
    }
    real = make_real_swapchain(vulkan, remaining, format.pixels,
                               device_.route->uses_shaders() && abilities_.mutable_format, allocator);
    const auto swapchain = std::make_shared<Swapchain>(
        device_, formatted("swapchain {}x{} {}", format.width, format.height, format_name(info.imageFormat)),
        format, info, real, abilities_.aliases);
    if (Swapchain* const old = find(info.oldSwapchain)) old->end_reservation();
    device_.add(swapchain);
    const std::lock_guard lock(mutex_);
    swapchains_[real.handle] = swapchain;
    *created = real.handle;
    return VK_SUCCESS;
  } catch (const std::exception& error) {
    reason = error.what();
  }
  if (real.handle) vulkan.DestroySwapchainKHR(vulkan.handle, real.handle, allocator);
  const VkResult result = device_.onward.CreateSwapchainKHR(vulkan.handle, &remaining, allocator, created);
  if (result == VK_SUCCESS) log::error("a swapchain's frames pass unfiltered: {}", reason);
  return result;
}

void Swapchains::destroy(VkSwapchainKHR handle, const VkAllocationCallbacks* allocator) {
  std::shared_ptr<Swapchain> swapchain;
  {
    const std::lock_guard lock(mutex_);
    if (auto node = swapchains_.extract(handle)) swapchain = std::move(node.mapped());
  }
  if (swapchain) swapchain->finish();
  device_.onward.DestroySwapchainKHR(device_.vulkan.handle, handle, allocator);
  if (!swapchain) return;
  const std::lock_guard lock(mutex_);
  left_over_.push_back({swapchain->release(), {swapchain->last_use.timeline, swapchain->last_use.value + 1}});
  std::erase_if(left_over_, [](const PresentSemaphores& left) { return left.next_round.is_reached(); });
}

void Swapchains::remove_all() {
  for (const std::shared_ptr<Swapchain>& swapchain : all()) swapchain->finish();
}

Swapchain* Swapchains::find(VkSwapchainKHR handle) {
  const std::lock_guard lock(mutex_);
  const auto found = swapchains_.find(handle);
  return found == swapchains_.end() ? nullptr : found->second.get();
}

std::vector<std::shared_ptr<Swapchain>> Swapchains::all() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Swapchain>> all;
  all.reserve(swapchains_.size());
  for (const auto& [handle, swapchain] : swapchains_) all.push_back(swapchain);
  return all;
}

VkResult Swapchains::get_images(VkSwapchainKHR handle, uint32_t* count, VkImage* images) {
  if (const Swapchain* swapchain = find(handle)) return swapchain->get_images(count, images);
  return device_.onward.GetSwapchainImagesKHR(device_.vulkan.handle, handle, count, images);
}

VkResult Swapchains::present(VkQueue queue, const VkPresentInfoKHR& info) {
  const auto presenter = presenters_.find(queue);
  return presenter == presenters_.end() ? device_.onward.QueuePresentKHR(queue, &info)
                                        : presenter->second.present(info);
}

VkResult Swapchains::create_image(const VkImageCreateInfo& info, const VkAllocationCallbacks* allocator,
                                  VkImage* image) {
  const auto* owner =
      find_next<VkImageSwapchainCreateInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR);
  const Swapchain* swapchain = owner ? find(owner->swapchain) : nullptr;
  if (swapchain == nullptr) return device_.onward.CreateImage(device_.vulkan.handle, &info, allocator, image);
  *image = swapchain->make_alias(allocator);
  const std::lock_guard lock(mutex_);
  aliases_[*image] = swapchain->traits();
  return VK_SUCCESS;
}

void Swapchains::forget_image(VkImage image) {
  const std::lock_guard lock(mutex_);
  aliases_.erase(image);
}

VkResult Swapchains::bind_images(PFN_vkBindImageMemory2 bind, std::span<const VkBindImageMemoryInfo> infos) {
  std::vector<VkBindImageMemoryInfo> changed(infos.begin(), infos.end());
  ChainCopy chains;
  for (VkBindImageMemoryInfo& info : changed) {
    constexpr VkStructureType kType = VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_SWAPCHAIN_INFO_KHR;
    const auto* owner = find_next<VkBindImageMemorySwapchainInfoKHR>(info.pNext, kType);
    if (const Swapchain* swapchain = owner ? find(owner->swapchain) : nullptr) {
      info.memory = swapchain->memory(owner->imageIndex);
      info.memoryOffset = 0;
      chains.remove(info.pNext, kType);
    }
  }
  return bind(device_.vulkan.handle, count_of(changed), changed.data());
}

std::optional<Swapchain::ImageTraits> Swapchains::traits_of(VkImage image) {
  const std::lock_guard lock(mutex_);
  for (const auto& [handle, swapchain] : swapchains_) {
    if (swapchain->has_image(image)) return swapchain->traits();
  }
  const auto alias = aliases_.find(image);
  return alias == aliases_.end() ? std::nullopt : std::optional(alias->second);
}

/// A view inherits its image's usage, and the storage that the layer added is invalid for an sRGB view.
VkResult Swapchains::create_view(const VkImageViewCreateInfo& info, const VkAllocationCallbacks* allocator,
                                 VkImageView* view) {
  VkImageViewCreateInfo changed = info;
  VkImageViewUsageCreateInfo own{VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO, info.pNext};
  const std::optional<Swapchain::ImageTraits> traits = traits_of(info.image);
  if (traits && find_next<void>(info.pNext, own.sType) == nullptr &&
      find_next<void>(info.pNext, newer::kImageViewUsage2) == nullptr) {
    own.usage = traits->usage;
    changed.pNext = &own;
  }
  const VkResult result = device_.onward.CreateImageView(device_.vulkan.handle, &changed, allocator, view);
  if (result == VK_SUCCESS && traits && imageless) imageless->add_view(*view, traits->description);
  return result;
}

}  // namespace cupost
