#include "layer/vulkan/texel_reader.hpp"

#include "layer/vulkan/formats.hpp"
#include "layer/vulkan/read_itexture2d.h"
#include "layer/vulkan/read_itexture2dms.h"
#include "layer/vulkan/read_texture2d.h"
#include "layer/vulkan/read_texture2dms.h"
#include "layer/vulkan/read_utexture2d.h"
#include "layer/vulkan/read_utexture2dms.h"

namespace cupost {
namespace {

constexpr std::array<std::span<const uint32_t>, 6> kShaders{
    read_texture2d, read_texture2dms, read_utexture2d, read_utexture2dms, read_itexture2d, read_itexture2dms};

// As in read_texels.comp.
constexpr Extent kGroup{32, 16};
struct Constants {
  Extent source_size, size;
  uint32_t offset, pitch;
  int first_channel, channels;
  VkBool32 gives_integers;
  Word fill;
  float scale, inverse_far, inverse_span;
  VkBool32 is_reversed, flips;
};

}  // namespace

const ShaderLayout& TexelReader::layout() {
  if (!layout_)
    layout_.emplace(
        device_, ShaderLayout::Sets{{VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE}, {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER}},
        sizeof(Constants));
  return *layout_;
}

TexelReader::Source TexelReader::make_source(VkImage image, VkFormat format, bool is_multisampled,
                                             Extent size, uint32_t layer) {
  const PixelFormat pixels = pixel_format_of(format).value();
  const VkImageViewUsageCreateInfo usage{VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO, nullptr,
                                         VK_IMAGE_USAGE_SAMPLED_BIT};
  OwnedView view(device_, device_.CreateImageView,
                 {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                  .pNext = &usage,
                  .image = image,
                  .viewType = VK_IMAGE_VIEW_TYPE_2D,
                  .format = format,
                  .subresourceRange = {aspect_of(pixels), 0, 1, layer, 1}},
                 "creating an image view");
  const ChannelType::Kind kind = layout_of(pixels).channel.kind;
  const size_t type = kind == ChannelType::signed_integer ? 2 : kind == ChannelType::unsigned_integer ? 1 : 0;
  const size_t shader = 2 * type + (is_multisampled ? 1 : 0);

  const std::lock_guard lock(mutex_);
  if (!pipelines_[shader]) pipelines_[shader] = layout().make_pipeline(kShaders[shader]);
  DescriptorSet described = layout().describe({view.get()});
  return {size, std::move(view), std::move(described), &pipelines_[shader]};
}

DescriptorSet TexelReader::describe(const Buffer& buffer) {
  const std::lock_guard lock(mutex_);
  return layout().describe(buffer);
}

void TexelReader::record(Commands& commands, const Source& source, const Conversion& conversion, Extent size,
                         const DescriptorSet& buffer, size_t offset) const {
  const DepthEncoding& encoding = conversion.encoding;
  const Constants constants{
      conversion.part.value_or(source.size),
      size,
      static_cast<uint32_t>(offset / sizeof(Word)),
      FrameFormat{size.width, size.height, conversion.pixels}.pitch() / Word{sizeof(Word)},
      conversion.first_channel,
      layout_of(conversion.pixels).channels,
      is_integer(conversion.pixels),
      conversion.fill,
      encoding.scale,
      encoding.inverse_far,
      encoding.inverse_span,
      encoding.is_reversed,
      conversion.flips};
  VkCommandBuffer handle = commands.next_shader();
  layout_->bind(handle, *source.pipeline, {source.described.set, buffer.set}, &constants);
  device_.CmdDispatch(handle, (size.width - 1) / kGroup.width + 1, (size.height - 1) / kGroup.height + 1, 1);
}

}  // namespace cupost
