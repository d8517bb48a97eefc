#include "layer/offscreen/image_target.hpp"

#include "layer/device.hpp"
#include "layer/offscreen/tracked_image.hpp"
#include "layer/vulkan/formats.hpp"

namespace cupost::offscreen {
namespace {

constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;

std::string name_of(const TrackedImage& image, uint32_t layer) {
  return image.facts.layers == 1 ? image.label() : formatted("{}, layer {}", image.label(), layer);
}

}  // namespace

const Chain& current_chain(const Config& config, const std::vector<OffscreenRule>& rules, size_t place) {
  static const auto* const none = new Chain;
  const auto same = std::ranges::find(config.offscreen, rules[place].match, &OffscreenRule::match);
  if (same != config.offscreen.end()) return same->filters;
  // The match has been edited, which counts after a restart, or else the rule has been deleted.
  return config.offscreen.size() == rules.size() ? config.offscreen[place].filters : *none;
}

FrameFormat frame_format(const ImageFacts& facts, const OffscreenRule& rule) {
  const PixelFormat pixels = pixel_format_of(facts.format).value();
  return {facts.width, facts.height, pixels, rule.color_space.value_or(usual_color_space(pixels))};
}

VkBufferImageCopy whole_layer(const FrameFormat& format, uint32_t layer, VkDeviceSize offset) {
  return {.bufferOffset = offset,
          .bufferRowLength = static_cast<uint32_t>(format.pitch() / bytes_per_pixel(format.pixels)),
          .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, layer, 1},
          .imageExtent = {format.width, format.height, 1}};
}

ImageTarget::ImageTarget(Device& device, const TrackedImage& image, uint32_t layer,
                         std::shared_ptr<const BoundImage> exported)
    : Target(device, name_of(image, layer), image.format()),
      rules_(image.rules),
      rule_(image.rule),
      image_(image.handle),
      facts_(image.facts),
      layer_(layer),
      direct_(exported != nullptr),
      exported_(std::move(exported)) {}

const Chain& ImageTarget::chain_of(const Config& config) const {
  return current_chain(config, rules_, rule_);
}

std::shared_ptr<Canvas> ImageTarget::make_canvas() {
  Route& route = *device_.route;
  if (!direct_) return route.make_canvas(format(), {});
  pair_ = {.source = route.make_picture(image_, format().pixels, facts_.concurrent, true),
           .destination = route.make_picture(image_, format().pixels, facts_.concurrent, true)};
  route.composer().prepare(pair_, format().pixels);
  return route.make_canvas(format(), {exported_});
}

void ImageTarget::record_in_place(Round& round, const Job& job, VkImageLayout layout) {
  Commands& before = round.before();
  Commands& after = round.after();
  if (layout != kGeneral) before.transition(image_, layout, kGeneral, layer_);
  if (direct_) {
    job.program->record(round, job, pair_, 0);
  } else {
    const Rows mirror = canvas().mirror();
    const VkBufferImageCopy region = whole_layer(format(), layer_, mirror.offset);
    before.device().CmdCopyImageToBuffer(before.next(), image_, kGeneral, mirror.buffer, 1, &region);
    job.program->record_in_place(round, job);
    after.device().CmdCopyBufferToImage(after.next(), mirror.buffer, image_, kGeneral, 1, &region);
  }
  if (layout != kGeneral) after.transition(image_, kGeneral, layout, layer_);
  // The application may map a linear image, and its own barrier came before these writes.
  if (facts_.tiling == VK_IMAGE_TILING_LINEAR) after.barrier_with_host();
}

void ImageTarget::record_read_back(Round& round, const Job& job, const Buffer& snapshot,
                                   std::span<const Delivery> deliveries) {
  const Rows mirror = canvas().mirror();
  const VkBufferCopy all{0, mirror.offset, format().byte_size()};
  device_.vulkan.CmdCopyBuffer(round.before().next(), snapshot.get(), mirror.buffer, 1, &all);
  job.program->record_in_place(round, job);
  for (const Delivery& delivery : deliveries) {
    std::visit([&](const auto& to) { deliver(round.after(), to); }, delivery.destination);
    round.after().barrier_with_host();
  }
}

void ImageTarget::deliver(Commands& commands, const ToBuffer& delivery) {
  const Rows mirror = canvas().mirror();
  const VkDeviceSize pitch = format().pitch();
  const VkDeviceSize first =
      mirror.offset + delivery.origin.y * pitch + delivery.origin.x * bytes_per_pixel(format().pixels);
  // What lies between the rows is the application's.
  const bool gapless = delivery.row_size == pitch && delivery.pitch == pitch;
  std::vector<VkBufferCopy> pieces(gapless ? 1 : delivery.rows);
  for (size_t row = 0; row < pieces.size(); ++row) {
    pieces[row] = {first + row * pitch, delivery.offset + row * delivery.pitch,
                   gapless ? pitch * delivery.rows : delivery.row_size};
  }
  device_.vulkan.CmdCopyBuffer(commands.next(), mirror.buffer, delivery.buffer, count_of(pieces),
                               pieces.data());
}

void ImageTarget::deliver(Commands& commands, const ToImage& delivery) {
  VkImage image = delivery.image->handle;
  VkImageBlit blit = delivery.region;
  const uint32_t layer = blit.dstSubresource.baseArrayLayer;
  if (delivery.layout != kGeneral) commands.transition(image, delivery.layout, kGeneral, layer);
  if (delivery.filter) {
    blit.srcSubresource = kFirstLayer;
    VkImage source = fill_blit_source(commands);
    device_.vulkan.CmdBlitImage(commands.next(), source, kGeneral, image, kGeneral, 1, &blit,
                                *delivery.filter);
  } else {
    const auto [from, to] = blit.srcOffsets;
    const Rows mirror = canvas().mirror();
    VkBufferImageCopy region = whole_layer(
        format(), layer,
        mirror.offset + VkDeviceSize{format().pitch()} * from.y + from.x * bytes_per_pixel(format().pixels));
    region.imageOffset = blit.dstOffsets[0];
    region.imageExtent = {static_cast<uint32_t>(to.x - from.x), static_cast<uint32_t>(to.y - from.y), 1};
    device_.vulkan.CmdCopyBufferToImage(commands.next(), mirror.buffer, image, kGeneral, 1, &region);
  }
  if (delivery.layout != kGeneral) commands.transition(image, kGeneral, delivery.layout, layer);
}

/// A blit converts and scales, and only from an image.
VkImage ImageTarget::fill_blit_source(Commands& commands) {
  if (!blit_source_.image) {
    blit_source_ = make_image(device_.vulkan,
                              {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = facts_.format,
                               .extent = {facts_.width, facts_.height, 1},
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT},
                              MemoryKind::device);
  }
  VkImage image = blit_source_.image.get();
  commands.transition(image, VK_IMAGE_LAYOUT_UNDEFINED, kGeneral);
  commands.copy(canvas().mirror(), image, format(), 0, format().width);
  commands.barrier();
  return image;
}

}  // namespace cupost::offscreen
