#include "layer/offscreen/image_target.hpp"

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

ImageTarget::ImageTarget(FilterContext& context, const std::vector<OffscreenRule>& rules,
                         const TrackedImage& image, uint32_t layer, TargetSource source, bool queue_computes)
    : Target(context, name_of(image, layer), source.format, source.format.size(), queue_computes),
      rules_(rules),
      rule_(image.rule - rules.data()),
      image_(image.handle),
      facts_(image.facts),
      layer_(layer),
      source_(std::move(source)),
      needs_compute_(is_direct() || (queue_computes && context.routes.may_run_on_queue())) {}

Chain ImageTarget::chain_in(const Config& config) const { return current_chain(config, rules_, rule_); }

TargetSource ImageTarget::source() {
  if (is_direct() && !pair_.images.set) {
    Routes& routes = context_.routes;
    ImagePair pair{.source = routes.access(image_, format().pixels, facts_.concurrent, true),
                   .destination = routes.access(image_, format().pixels, facts_.concurrent, true)};
    routes.context.composer.prepare(pair, format().pixels);
    pair_ = std::move(pair);
  }
  return source_;
}

void ImageTarget::record_in_place(Submission& submission, const Job& job, VkImageLayout layout) {
  Commands& before = submission.before();
  Commands& after = submission.after();
  if (layout != kGeneral) before.transition(image_, layout, kGeneral, layer_);
  if (is_direct()) {
    job.chain->record(submission, job, pair_, 0);
  } else {
    const auto [input, output] = job.chain->mirror;
    const VkBufferImageCopy there = whole_layer(format(), layer_, input.offset);
    const VkBufferImageCopy back = whole_layer(format(), layer_, output.offset);
    before.device().CmdCopyImageToBuffer(before.next(), image_, kGeneral, input.buffer, 1, &there);
    job.chain->record_on_mirror(submission, job);
    after.device().CmdCopyBufferToImage(after.next(), output.buffer, image_, kGeneral, 1, &back);
  }
  if (layout != kGeneral) after.transition(image_, kGeneral, layout, layer_);
  // The application may map a linear image, and its own barrier came before these writes.
  if (facts_.tiling == VK_IMAGE_TILING_LINEAR) after.barrier_with_host();
}

void ImageTarget::record(Submission& submission, const Job& job, const PendingFrame& frame) {
  if (!frame.snapshot) return record_in_place(submission, job, frame.layout);
  const Mirror& mirror = job.chain->mirror;
  const VkBufferCopy all{0, mirror.input.offset, format().byte_size()};
  context_.vulkan.CmdCopyBuffer(submission.before().next(), frame.snapshot->get(), mirror.input.buffer, 1,
                                &all);
  job.chain->record_on_mirror(submission, job);
  for (const Delivery& delivery : frame.deliveries) {
    std::visit([&](const auto& to) { deliver(submission.after(), mirror.output, to); }, delivery.destination);
    submission.after().barrier_with_host();
  }
}

void ImageTarget::deliver(Commands& commands, Rows result, const ToBuffer& delivery) {
  const VkDeviceSize pitch = format().pitch();
  const VkDeviceSize first =
      result.offset + delivery.origin.y * pitch + delivery.origin.x * bytes_per_pixel(format().pixels);
  // What lies between the rows is the application's.
  const bool gapless = delivery.row_size == pitch && delivery.pitch == pitch;
  std::vector<VkBufferCopy> pieces(gapless ? 1 : delivery.rows);
  for (size_t row = 0; row < pieces.size(); ++row) {
    pieces[row] = {first + row * pitch, delivery.offset + row * delivery.pitch,
                   gapless ? pitch * delivery.rows : delivery.row_size};
  }
  context_.vulkan.CmdCopyBuffer(commands.next(), result.buffer, delivery.buffer, count_of(pieces),
                                pieces.data());
}

void ImageTarget::deliver(Commands& commands, Rows result, const ToImage& delivery) {
  VkImage image = delivery.image->handle;
  VkImageBlit blit = delivery.region;
  const uint32_t layer = blit.dstSubresource.baseArrayLayer;
  if (delivery.layout != kGeneral) commands.transition(image, delivery.layout, kGeneral, layer);
  if (delivery.filter) {
    blit.srcSubresource = kFirstLayer;
    VkImage source = fill_blit_source(commands, result);
    context_.vulkan.CmdBlitImage(commands.next(), source, kGeneral, image, kGeneral, 1, &blit,
                                 *delivery.filter);
  } else {
    const auto [from, to] = blit.srcOffsets;
    VkBufferImageCopy region = whole_layer(
        format(), layer,
        result.offset + VkDeviceSize{format().pitch()} * from.y + from.x * bytes_per_pixel(format().pixels));
    region.imageOffset = blit.dstOffsets[0];
    region.imageExtent = {static_cast<uint32_t>(to.x - from.x), static_cast<uint32_t>(to.y - from.y), 1};
    context_.vulkan.CmdCopyBufferToImage(commands.next(), result.buffer, image, kGeneral, 1, &region);
  }
  if (delivery.layout != kGeneral) commands.transition(image, kGeneral, delivery.layout, layer);
}

/// A blit converts and scales, and only from an image.
VkImage ImageTarget::fill_blit_source(Commands& commands, Rows result) {
  if (!blit_source_.image) {
    blit_source_ = make_image(context_.vulkan,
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
  commands.copy(result, image, format(), 0, format().width);
  commands.barrier();
  return image;
}

}  // namespace cupost::offscreen
