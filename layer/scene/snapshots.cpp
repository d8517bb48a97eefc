#include "layer/scene/snapshots.hpp"

#include "layer/scene/capture_color.h"
#include "layer/scene/capture_depth.h"
#include "layer/scene/capture_rows.h"
#include "layer/scene/capture_samples.h"
#include "layer/scene/write_scene.h"
#include "layer/vulkan/formats.hpp"

namespace cupost::scene {
namespace {

constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;
constexpr size_t kMostSnapshots = 24;

// As in the shaders.
constexpr Extent kGroup{32, 16};
constexpr uint32_t kSrgbFlag = 16;
struct Constants {
  Extent source_size, size;
  uint32_t pitch;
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

SnapshotPointer claim(Canvas::Pooled& pooled) {
  SnapshotPointer claimed(pooled.snapshot.get(),
                          [owner = pooled.snapshot](const Snapshot* /*same*/) mutable { owner.reset(); });
  pooled.claim = claimed;
  return claimed;
}

VkImageMemoryBarrier transition(VkImage image, VkImageAspectFlags aspects, VkImageLayout from,
                                VkImageLayout to, VkAccessFlags accesses) {
  return {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
          nullptr,
          VK_ACCESS_MEMORY_WRITE_BIT,
          accesses,
          from,
          to,
          VK_QUEUE_FAMILY_IGNORED,
          VK_QUEUE_FAMILY_IGNORED,
          image,
          {aspects, 0, 1, 0, 1}};
}

}  // namespace

Picture Snapshots::picture_of(tracking::TrackedImage& image) {
  return {image.source(context_.routes.context.texel_reader, 0), is_srgb(image.facts.format)};
}

SnapshotPointer Snapshots::find_free(Canvas& canvas, bool may_dispatch) {
  const bool is_dispatched = may_dispatch && suits_shader(*canvas.image);
  const std::lock_guard lock(canvas.mutex);
  if (may_dispatch && canvas.in_place.snapshot && canvas.in_place.claim.expired())
    return claim(canvas.in_place);
  auto found = std::ranges::find_if(canvas.snapshots, [&](const Canvas::Pooled& pooled) {
    return pooled.claim.expired() && (pooled.snapshot->pipeline != nullptr) == is_dispatched;
  });
  if (found == canvas.snapshots.end()) {
    if (canvas.snapshots.size() == kMostSnapshots)
      fail("command buffers hold {} copies of it", kMostSnapshots);
    found = canvas.snapshots.insert(found, {make(canvas, is_dispatched)});
  }
  return claim(*found);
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
  made->picture = {std::make_shared<TexelReader::Source>(context_.routes.context.texel_reader.make_source(
                       image, info.format, info.samples != VK_SAMPLE_COUNT_1_BIT, canvas.size(), 0)),
                   is_srgb(info.format)};
  if (!is_dispatched) return made;

  made->original = picture_of(*canvas.image).source;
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
  const VkPipelineStageFlags stage =
      snapshot.pipeline ? VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT : VK_PIPELINE_STAGE_TRANSFER_BIT;
  const VkAccessFlags accesses = snapshot.pipeline
                                     ? VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT
                                     : VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  VkImage own = snapshot.image.image.get();
  const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                               accesses};
  const std::array before{transition(image.handle, aspect | stencil, layout, kGeneral, accesses),
                          transition(own, snapshot.pipeline ? kFirstLevel.aspectMask : aspect | stencil,
                                     VK_IMAGE_LAYOUT_UNDEFINED, kGeneral, accesses)};
  vulkan.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, stage, 0, 1, &memory, 0, nullptr,
                            own ? 2 : 1, before.data());
  const VkImageSubresourceLayers first{aspect, 0, 0, 1};
  const VkExtent3D extent{image.facts.width, image.facts.height, 1};
  if (snapshot.rows) {
    capturing_rows_->bind(commands, *snapshot.pipeline,
                          {snapshot.original->described.set, snapshot.rows->described.set});
    dispatch(vulkan, commands, canvas.size());
  } else if (snapshot.pipeline) {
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
  const VkImageMemoryBarrier after = transition(image.handle, aspect | stencil, kGeneral, layout,
                                                VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
  vulkan.CmdPipelineBarrier(commands, stage, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr, 0, nullptr, 1,
                            &after);
}

std::shared_ptr<Snapshot> Snapshots::make_in_place(tracking::TrackedImage& stand_in) {
  const FrameFormat format = stand_in.format();
  auto made = std::make_shared<Snapshot>();
  made->rows = std::make_shared<PlaneBuffer>(context_.routes.context, format.byte_size(),
                                             context_.routes.buffer_memory());
  made->original = picture_of(stand_in).source;

  const std::lock_guard lock(mutex_);
  if (!writing_) {
    constexpr ShaderLayout::Set kPicture{VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE},
        kRows{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER};
    capturing_rows_.emplace(context_.vulkan, ShaderLayout::Sets{kPicture, kRows}, 0);
    writing_.emplace(context_.vulkan, ShaderLayout::Sets{kPicture, kRows, kPicture}, sizeof(Constants));
  }
  const auto pixels = uint32_t(format.pixels);
  Pipeline &writer = writers_.at(pixels), &capture = row_captures_[stand_in.facts.format];
  if (!writer) writer = writing_->make_pipeline(write_scene_spirv, pixels);
  if (!capture)
    capture = capturing_rows_->make_pipeline(capture_rows_spirv,
                                             pixels + (is_srgb(stand_in.facts.format) ? kSrgbFlag : 0));
  made->pipeline = &capture;
  return made;
}

void Snapshots::write_scene(Commands& commands, const PlaneBuffer& rows, const FrameFormat& format,
                            const Picture& picture, const Picture* covered, bool flips) const {
  const Picture& other = covered != nullptr ? *covered : picture;
  const Constants constants{picture.source->size,
                            format.size(),
                            format.pitch() / Word{sizeof(Word)},
                            picture.is_srgb,
                            other.is_srgb,
                            covered != nullptr,
                            flips};
  VkCommandBuffer handle = commands.next_shader();
  writing_->bind(handle, writers_.at(size_t(format.pixels)),
                 {picture.source->described.set, rows.described.set, other.source->described.set},
                 &constants);
  dispatch(context_.vulkan, handle, format.size());
}

}  // namespace cupost::scene
