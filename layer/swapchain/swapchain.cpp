#include "layer/swapchain/swapchain.hpp"

#include <cmath>

#include "layer/device.hpp"
#include "layer/vulkan/formats.hpp"
#include "layer/vulkan/layer_kit.hpp"

namespace cupost {

Swapchain::Swapchain(Device& device, std::string name, const FrameFormat& format,
                     const VkSwapchainCreateInfoKHR& info, const RealSwapchain& real, bool aliases)
    : Target(device, std::move(name), format),
      real_(real),
      usage_(info.imageUsage),
      is_pass_through_(info.imageColorSpace == VK_COLOR_SPACE_PASS_THROUGH_EXT),
      camera_(device.vulkan, format) {
  const VulkanDevice& vulkan = device.vulkan;
  uint32_t count = 0;
  check(vulkan.GetSwapchainImagesKHR(vulkan.handle, real.handle, &count, nullptr), "listing its images");
  std::vector<VkImage> images(count);
  check(vulkan.GetSwapchainImagesKHR(vulkan.handle, real.handle, &count, images.data()),
        "listing its images");

  describe_stand_ins(info, aliases);
  Route& route = *device.route;
  const bool concurrent = info.imageSharingMode == VK_SHARING_MODE_CONCURRENT;
  const bool direct = (real.usage & VK_IMAGE_USAGE_STORAGE_BIT) != 0;
  const auto staging = route.uses_shaders() && !direct ? route.composer().make_staging(format) : nullptr;
  for (VkImage image : images) {
    stand_ins_.push_back(std::make_shared<BoundImage>(make_image(vulkan, image_info_, route.image_memory())));
    pairs_.push_back({.source = route.make_picture(stand_ins_.back()->image.get(), format.pixels, concurrent,
                                                   route.uses_shaders()),
                      .destination = route.make_picture(image, format.pixels, concurrent, direct),
                      .staging = staging});
    if (route.uses_shaders()) route.composer().prepare(pairs_.back(), format.pixels);
    written_.push_back(make_binary_semaphore(vulkan));
  }
  device.counters.images += count;
}

void Swapchain::describe_stand_ins(const VkSwapchainCreateInfoKHR& info, bool aliases) {
  const VkImageCreateFlags flags =
      info.flags & VK_SWAPCHAIN_CREATE_MUTABLE_FORMAT_BIT_KHR ? kAnyViewFormat : 0;
  if (info.imageSharingMode == VK_SHARING_MODE_CONCURRENT) {
    families_.assign(info.pQueueFamilyIndices, info.pQueueFamilyIndices + info.queueFamilyIndexCount);
  }
  if (const auto* list = layer_kit::find_next<VkImageFormatListCreateInfo>(info.pNext, format_list_.sType)) {
    view_formats_.assign(list->pViewFormats, list->pViewFormats + list->viewFormatCount);
  }
  image_info_ = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                 .flags = flags | (aliases ? VK_IMAGE_CREATE_ALIAS_BIT : 0),
                 .imageType = VK_IMAGE_TYPE_2D,
                 .format = info.imageFormat,
                 .extent = {info.imageExtent.width, info.imageExtent.height, 1},
                 .mipLevels = 1,
                 .arrayLayers = 1,
                 .samples = VK_SAMPLE_COUNT_1_BIT,
                 .usage = usage_ | VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
                 .sharingMode = info.imageSharingMode,
                 .queueFamilyIndexCount = count_of(families_),
                 .pQueueFamilyIndices = families_.data()};
  if (device_.route->uses_shaders()) {
    image_info_.flags |= kAnyViewFormat;
    image_info_.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
    const VkFormat raw = raw_format(format().pixels);
    if (!view_formats_.empty() && std::ranges::count(view_formats_, raw) == 0) view_formats_.push_back(raw);
  }
  format_list_.viewFormatCount = count_of(view_formats_);
  format_list_.pViewFormats = view_formats_.data();
  if (!view_formats_.empty()) image_info_.pNext = &format_list_;
}

FrameFormat Swapchain::format_in(const Config& config) const {
  FrameFormat result = format();
  if (is_pass_through_) result.color_space = config.color_space.value_or(result.color_space);
  return result;
}

std::shared_ptr<Canvas> Swapchain::make_canvas() { return device_.route->make_canvas(format(), stand_ins_); }

VkResult Swapchain::get_images(uint32_t* count, VkImage* images) const {
  return layer_kit::fill_array(stand_ins_, count, images,
                               [](const auto& stand_in, VkImage& image) { image = stand_in->image.get(); });
}

bool Swapchain::has_image(VkImage image) const {
  return std::ranges::any_of(stand_ins_,
                             [&](const auto& stand_in) { return stand_in->image.get() == image; });
}

VkImage Swapchain::make_alias(const VkAllocationCallbacks* allocator) const {
  VkImageCreateInfo info = image_info_;
  const VkExternalMemoryImageCreateInfo external = exportable_image(info.pNext);
  if (device_.route->image_memory() == MemoryKind::exportable) info.pNext = &external;
  VkImage image = VK_NULL_HANDLE;
  check(device_.vulkan.CreateImage(device_.vulkan.handle, &info, allocator, &image), "creating an image");
  return image;
}

uint32_t Swapchain::split_at(float compare) const {
  return static_cast<uint32_t>(std::lround(compare * double(format().width)));
}

Routine Swapchain::routine_of(const Job& job, float compare) const {
  return camera_.wants_frame() ? Routine{} : Routine{job.program->serial, job.source, split_at(compare)};
}

void Swapchain::record(Round& round, const Queue& queue, uint32_t index, std::optional<Job> job,
                       float compare) {
  round.wait_for(last_use);
  if (!round.is_recorded()) record_commands(round, queue, pairs_.at(index), job, compare);
  if (job) round.add(std::move(*job));
}

void Swapchain::record_commands(Round& round, const Queue& queue, const ImagePair& pair,
                                const std::optional<Job>& job, float compare) {
  constexpr VkImageLayout kPresent = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR;
  round.before().transition(pair.source.image, kPresent, VK_IMAGE_LAYOUT_GENERAL);
  round.after().transition(pair.destination.image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
  if (job) {
    job->program->record(round, *job, pair, split_at(compare));
  } else if (queue.computes()) {
    device_.route->composer().record_copy(round.after(), pair, format());
  } else {
    round.after().copy(pair.source.image, pair.destination.image, format());
  }
  if (real_.usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT) camera_.record(round, pair);
  round.after().transition(pair.source.image, VK_IMAGE_LAYOUT_GENERAL, kPresent);
  round.after().transition(pair.destination.image, VK_IMAGE_LAYOUT_GENERAL, kPresent);
}

void Swapchain::finish() {
  while (last_use.timeline != nullptr && !last_use.timeline->wait(last_use.value, std::chrono::seconds(1))) {
  }
  device_.remove(*this);
  camera_.close();
  pairs_.clear();
}

std::vector<OwnedSemaphore> Swapchain::release() {
  // A canvas that CUDA still has mapped keeps its stand-ins until that has ended.
  stand_ins_.clear();
  return std::move(written_);
}

}  // namespace cupost
