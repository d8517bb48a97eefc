#include "layer/swapchain/swapchain.hpp"

#include <cmath>

#include "cuda/filters/registry.hpp"
#include "layer/vulkan/formats.hpp"
#include "layer/vulkan/layer_kit.hpp"

namespace cupost {
namespace {

constexpr VkImageLayout kPresent = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR;

}  // namespace

Swapchain::Swapchain(FilterContext& context, std::string name, const FrameFormat& format, Extent drawn,
                     const VkSwapchainCreateInfoKHR& info, const RealSwapchain& real, bool aliases,
                     scene::Scene* scene)
    : Target(context, std::move(name), format, real.format, true),
      surface(info.surface),
      real_(real),
      drawn_(drawn),
      usage_(info.imageUsage),
      is_pass_through_(info.imageColorSpace == VK_COLOR_SPACE_PASS_THROUGH_EXT),
      finds_hud_(scene != nullptr && scene->wanted.hud),
      screenshots_(context.vulkan, format, result_format()),
      overlay_(context, result_format()) {
  const VulkanDevice& vulkan = context.vulkan;
  uint32_t count = 0;
  check(vulkan.GetSwapchainImagesKHR(vulkan.handle, real.handle, &count, nullptr), "listing its images");
  std::vector<VkImage> images(count);
  check(vulkan.GetSwapchainImagesKHR(vulkan.handle, real.handle, &count, images.data()),
        "listing its images");

  describe_stand_ins(info, aliases);
  Routes& routes = context.routes;
  Composer& composer = routes.context.composer;
  const bool concurrent = info.imageSharingMode == VK_SHARING_MODE_CONCURRENT;
  const bool direct = (real.usage & VK_IMAGE_USAGE_STORAGE_BIT) != 0;
  const auto staging = uses_shaders() && !direct ? composer.make_staging(result_format()) : nullptr;
  for (VkImage image : images) {
    stand_ins_.push_back(
        std::make_shared<BoundImage>(make_image(vulkan, image_info_, routes.image_memory())));
    pairs_.push_back(
        {.source = routes.access(stand_ins_.back()->image.get(), format.pixels, concurrent, uses_shaders()),
         .destination = routes.access(image, real.format.pixels, concurrent, direct),
         .staging = staging,
         .is_stretched = real.format != format});
    if (uses_shaders()) composer.prepare(pairs_.back(), format, real.format);
    written_.push_back(make_binary_semaphore(vulkan));
  }
  if (scene != nullptr) {
    std::vector<tracking::ImagePointer> described;
    described.reserve(count);
    for (const auto& stand_in : stand_ins_) described.push_back(describe(stand_in->image.get()));
    window_ = std::make_unique<scene::Window>(*scene, context, described);
  }
  context.counters.images += count;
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
  if (finds_hud_) image_info_.usage |= VK_IMAGE_USAGE_SAMPLED_BIT;
  if (uses_shaders()) {
    image_info_.flags |= kAnyViewFormat;
    image_info_.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
    const VkFormat raw = raw_format(format().pixels);
    if (!view_formats_.empty() && std::ranges::count(view_formats_, raw) == 0) view_formats_.push_back(raw);
  }
  format_list_.viewFormatCount = count_of(view_formats_);
  format_list_.pViewFormats = view_formats_.data();
  if (!view_formats_.empty()) image_info_.pNext = &format_list_;
}

TargetSource Swapchain::source() {
  return {format(), TargetSource::Kind::images, stand_ins_, real_.format,
          window_ ? window_->scenes() : Scenes()};
}

Chain Swapchain::chain_in(const Config& config) const {
  Chain chain = config.filters;
  if (drawn_ == format().size()) return chain;
  // Where the stretch has only repeated pixels, this gives them back exactly.
  Filter shrink(*find_filter_type("resize"));
  shrink.values["width"] = static_cast<double>(drawn_.width);
  shrink.values["height"] = static_cast<double>(drawn_.height);
  shrink.values["method"] = "bilinear";
  chain.insert(chain.begin(), std::move(shrink));
  return chain;
}

FrameFormat Swapchain::format_in(const Config& config) const {
  FrameFormat result = format();
  if (is_pass_through_) result.color_space = config.color_space.value_or(result.color_space);
  return result;
}

GraphOptions Swapchain::options(const Config& config) const {
  GraphOptions options;
  if (window_) window_->configure(config, options);
  if (config.finds_hud() && !finds_hud_) return options;
  options.hud = config.hud;
  if (options.hud) options.hud->blends_light = without_srgb(image_info_.format) != image_info_.format;
  return options;
}

void Swapchain::add_to(TargetStatus& status) const {
  if (window_) window_->describe(status);
}

std::optional<Job> Swapchain::begin_frame(uint32_t index, bool can_filter) {
  std::optional<Job> job = next_job(index, can_filter);
  if (window_) window_->take(index, job);
  return job;
}

std::vector<VkImage> Swapchain::images() const {
  std::vector<VkImage> images;
  images.reserve(stand_ins_.size());
  for (const auto& stand_in : stand_ins_) images.push_back(stand_in->image.get());
  return images;
}

tracking::ImagePointer Swapchain::describe(VkImage image) const {
  tracking::ImageFacts facts(image_info_);
  facts.usage = usage_;
  return std::make_shared<tracking::TrackedImage>(
      image, facts, tracking::Widening{image_info_.usage, {{image_info_.flags, view_formats_}}});
}

VkImage Swapchain::make_alias(const VkAllocationCallbacks* allocator) const {
  VkImageCreateInfo info = image_info_;
  const VkExternalMemoryImageCreateInfo external = exportable_image(info.pNext);
  if (context_.routes.image_memory() == MemoryKind::exportable) info.pNext = &external;
  VkImage image = VK_NULL_HANDLE;
  check(context_.vulkan.CreateImage(context_.vulkan.handle, &info, allocator, &image), "creating an image");
  return image;
}

uint32_t Swapchain::split_at(float compare) const {
  return static_cast<uint32_t>(std::lround(compare * double(real_.format.width)));
}

ReuseKey Swapchain::reuse_key(const Job& job, float compare) const {
  return screenshots_.wants_frame() || overlay_.is_shown() || scene::Window::feeds(*job.chain)
             ? ReuseKey{}
             : ReuseKey{job.chain->serial, job.source, split_at(compare)};
}

void Swapchain::open(Submission& submission, uint32_t index) const {
  submission.before().transition(pairs_.at(index).source.image, kPresent, VK_IMAGE_LAYOUT_GENERAL);
}

void Swapchain::record(Submission& submission, const Queue& queue, uint32_t index,
                       const std::optional<Job>& job, float compare) {
  const ImagePair& pair = pairs_.at(index);
  submission.after().transition(pair.destination.image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
  if (job) {
    if (scene::Window::feeds(*job->chain)) window_->record(submission, index, *job->chain);
    job->chain->hand_over(submission, &pair.source);
    job->chain->record(submission, *job, pair, split_at(compare));
  } else if (queue.computes()) {
    context_.routes.context.composer.record_copy(submission.after(), pair, result_format());
  } else {
    submission.after().copy(pair.source.image, pair.destination.image, format());
  }
  if (real_.usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT) screenshots_.record(submission, pair);
  overlay_.record(submission, pair.destination.image);
  submission.after().transition(pair.source.image, VK_IMAGE_LAYOUT_GENERAL, kPresent);
  submission.after().transition(pair.destination.image, VK_IMAGE_LAYOUT_GENERAL, kPresent);
}

void Swapchain::finish() {
  last_use.wait();
  context_.remove(*this);
  screenshots_.close();
  overlay_.close();
  pairs_.clear();
  if (window_) window_->close();
}

std::vector<OwnedSemaphore> Swapchain::release() {
  // A resources that CUDA still has mapped keeps its stand-ins until that has ended.
  stand_ins_.clear();
  return std::move(written_);
}

}  // namespace cupost
