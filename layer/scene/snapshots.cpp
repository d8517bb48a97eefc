#include "layer/scene/snapshots.hpp"

#include "layer/scene/capture_color.h"
#include "layer/scene/capture_depth.h"
#include "layer/scene/capture_samples.h"
#include "layer/scene/write_scene.h"
#include "layer/vulkan/formats.hpp"

namespace cupost::scene {
namespace {

constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;
constexpr size_t kMostSnapshots = 24;

// As in the shaders.
constexpr Extent kGroup{32, 16};
struct Constants {
  Extent source_size, size;
  uint32_t offset, pitch;
  VkBool32 is_srgb, is_covered_srgb, has_covered, flips;
};

void dispatch(const VulkanDevice& vulkan, VkCommandBuffer commands, Extent size) {
  vulkan.CmdDispatch(commands, (size.width - 1) / kGroup.width + 1, (size.height - 1) / kGroup.height + 1, 1);
}

bool is_srgb(VkFormat format) { return without_srgb(format) != format; }

bool suits_shader(const tracking::TrackedImage& image) {
  return (image.widening.usage & VK_IMAGE_USAGE_SAMPLED_BIT) &&
         (has_depth(image.facts.format) ||
          (is_8_bit(image.format().pixels) && !image.facts.is_multisampled()));
}

}  // namespace

Picture Snapshots::picture_of(VkImage image, VkFormat format, bool is_multisampled, Extent size) {
  return {context_.routes.context.texel_reader.make_source(image, format, is_multisampled, size, 0),
          is_srgb(format)};
}

SnapshotPointer Snapshots::find_free(Canvas& canvas, bool may_dispatch) {
  const bool is_dispatched = may_dispatch && suits_shader(*canvas.image);
  const std::lock_guard lock(canvas.mutex);
  auto found = std::ranges::find_if(canvas.snapshots, [&](const Canvas::Pooled& pooled) {
    return pooled.claim.expired() && (pooled.snapshot->pipeline != nullptr) == is_dispatched;
  });
  if (found == canvas.snapshots.end()) {
    if (canvas.snapshots.size() == kMostSnapshots)
      fail("command buffers hold {} copies of it", kMostSnapshots);
    found = canvas.snapshots.insert(found, {make(canvas, is_dispatched)});
  }
  SnapshotPointer claim(found->snapshot.get(),
                        [owner = found->snapshot](const Snapshot* /*same*/) mutable { owner.reset(); });
  found->claim = claim;
  return claim;
}

std::shared_ptr<Snapshot> Snapshots::make(const Canvas& canvas, bool is_dispatched) {
  const VulkanDevice& vulkan = context_.vulkan;
  const tracking::ImageFacts& facts = canvas.image->facts;
  const bool is_depth = has_depth(facts.format);
  if (!is_dispatched && !(canvas.image->widening.usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT))
    fail("it cannot be copied");
  const bool is_shared = vulkan.families.size() > 1;
  VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                         .imageType = VK_IMAGE_TYPE_2D,
                         .format = facts.format,
                         .extent = {facts.width, facts.height, 1},
                         .mipLevels = 1,
                         .arrayLayers = 1,
                         .samples = is_depth && !is_dispatched ? facts.samples : VK_SAMPLE_COUNT_1_BIT,
                         .usage = VK_IMAGE_USAGE_SAMPLED_BIT |
                                  VkImageUsageFlags(is_dispatched ? VK_IMAGE_USAGE_STORAGE_BIT
                                                                  : VK_IMAGE_USAGE_TRANSFER_DST_BIT),
                         .sharingMode = is_shared ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
                         .queueFamilyIndexCount = is_shared ? count_of(vulkan.families) : 0,
                         .pQueueFamilyIndices = vulkan.families.data()};
  if (is_dispatched) info.format = is_depth ? VK_FORMAT_R32_SFLOAT : VK_FORMAT_R8G8B8A8_UNORM;
  if (!is_dispatched && is_depth) info.usage |= VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
  VkImageFormatProperties allowed{};
  if (vulkan.instance.GetPhysicalDeviceImageFormatProperties(
          vulkan.physical, info.format, info.imageType, info.tiling, info.usage, 0, &allowed) != VK_SUCCESS ||
      !(allowed.sampleCounts & info.samples)) {
    fail("the driver cannot sample such an image");
  }

  auto made = std::make_shared<Snapshot>();
  made->reservation = context_.config.config()->budget->reserve(
      canvas.image->format().byte_size() * info.samples, "a copy of it");
  made->image = make_image(vulkan, info, MemoryKind::device);
  VkImage image = made->image.image.get();
  made->picture = picture_of(image, info.format, info.samples != VK_SAMPLE_COUNT_1_BIT, canvas.size());
  if (!is_dispatched) return made;

  made->original = canvas.image->source(context_.routes.context.texel_reader, 0);
  made->storage = {vulkan,
                   vulkan.CreateImageView,
                   {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                    nullptr,
                    0,
                    image,
                    VK_IMAGE_VIEW_TYPE_2D,
                    info.format,
                    {},
                    kFirstLevel},
                   "creating an image view"};
  const std::array<std::span<const uint32_t>, 4> shaders{capture_depth_spirv, capture_samples_spirv,
                                                         capture_color_spirv, capture_color_spirv};
  const size_t shader = is_depth ? size_t{facts.is_multisampled()} : 2 + size_t{is_srgb(facts.format)};
  const std::lock_guard lock(mutex_);
  if (!capturing_)
    capturing_.emplace(
        vulkan, ShaderLayout::Sets{{VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE}, {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE}},
        0);
  if (!captures_[shader])
    captures_[shader] = capturing_->make_pipeline(shaders[shader], is_srgb(facts.format) ? 1 : 0);
  made->described = capturing_->describe({made->storage.get()}, 1);
  made->pipeline = &captures_[shader];
  return made;
}

void Snapshots::record(VkCommandBuffer commands, const Canvas& canvas, VkImageLayout layout,
                       const Snapshot& snapshot) const {
  const VulkanDevice& vulkan = context_.vulkan;
  const tracking::TrackedImage& image = *canvas.image;
  const VkImageAspectFlags aspect = aspect_of(image.format().pixels);
  const VkImageAspectFlags stencil = has_stencil(image.facts.format) && !vulkan.separates_depth_and_stencil
                                         ? VK_IMAGE_ASPECT_STENCIL_BIT
                                         : 0;
  const auto transition = [&](VkImage handle, VkImageAspectFlags aspects, VkImageLayout from,
                              VkImageLayout to) {
    const VkImageMemoryBarrier barrier{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                       nullptr,
                                       VK_ACCESS_MEMORY_WRITE_BIT,
                                       VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                       from,
                                       to,
                                       VK_QUEUE_FAMILY_IGNORED,
                                       VK_QUEUE_FAMILY_IGNORED,
                                       handle,
                                       {aspects, 0, 1, 0, 1}};
    record_full_barrier(vulkan, commands, &barrier);
  };
  VkImage own = snapshot.image.image.get();
  transition(own, snapshot.pipeline ? kFirstLevel.aspectMask : aspect | stencil, VK_IMAGE_LAYOUT_UNDEFINED,
             kGeneral);
  transition(image.handle, aspect | stencil, layout, kGeneral);
  const VkImageSubresourceLayers first{aspect, 0, 0, 1};
  const VkExtent3D extent{image.facts.width, image.facts.height, 1};
  if (snapshot.pipeline) {
    capturing_->bind(commands, *snapshot.pipeline,
                     {snapshot.original->described.set, snapshot.described.set});
    dispatch(vulkan, commands, canvas.size());
  } else if (image.facts.is_multisampled() && aspect == VK_IMAGE_ASPECT_COLOR_BIT) {
    const VkImageResolve all{first, {}, first, {}, extent};
    vulkan.CmdResolveImage(commands, image.handle, kGeneral, own, kGeneral, 1, &all);
  } else {
    const VkImageCopy all{first, {}, first, {}, extent};
    vulkan.CmdCopyImage(commands, image.handle, kGeneral, own, kGeneral, 1, &all);
  }
  transition(image.handle, aspect | stencil, kGeneral, layout);
}

void Snapshots::prepare(PixelFormat pixels) {
  const std::lock_guard lock(mutex_);
  if (!writing_) {
    writing_.emplace(context_.vulkan,
                     ShaderLayout::Sets{{VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE},
                                        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER},
                                        {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE}},
                     sizeof(Constants));
  }
  Pipeline& pipeline = writers_.at(size_t(pixels));
  if (!pipeline) pipeline = writing_->make_pipeline(write_scene_spirv, uint32_t(pixels));
}

void Snapshots::write_scene(Commands& commands, const PreparedChain& chain, const Picture& picture,
                            const Picture* covered, bool flips) const {
  const Graph& graph = chain.graph();
  const Picture& other = covered != nullptr ? *covered : picture;
  const Constants constants{picture.source.size,
                            graph.input.size(),
                            static_cast<uint32_t>(graph.images[graph.first_picture].offset / sizeof(Word)),
                            graph.input.pitch() / Word{sizeof(Word)},
                            picture.is_srgb,
                            other.is_srgb,
                            covered != nullptr,
                            flips};
  VkCommandBuffer handle = commands.next_shader();
  writing_->bind(handle, writers_.at(size_t(graph.input.pixels)),
                 {picture.source.described.set, chain.planes()->described.set, other.source.described.set},
                 &constants);
  dispatch(context_.vulkan, handle, graph.input.size());
}

}  // namespace cupost::scene
