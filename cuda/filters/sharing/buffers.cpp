#include "cuda/filters/sharing/buffers.hpp"

namespace cupost::sharing {
namespace {

constexpr ChannelType kFloat{ChannelType::floating, 4};

ChannelType type_of(Dtype dtype) {
  if (dtype == Dtype::uint8) return {ChannelType::normalized, 1};
  return dtype == Dtype::float16 ? ChannelType{ChannelType::floating, 2} : kFloat;
}

}  // namespace

RingPlan::RingPlan(const Filter& filter, const GraphBuilder& builder, std::optional<Extent> result)
    : settings(filter, builder.format().pixels),
      camera(builder.graph().options.camera),
      format(builder.format()),
      has_picture(builder.graph().has_picture()),
      result_size(result) {
  for (size_t kind = 0; kind < planes.size(); ++kind) {
    if (const std::optional<Plane>& plane = builder.planes()[kind]) planes[kind] = plane->pixels;
  }
}

texel::ArrayFormat RingPlan::array(Extent size) const {
  const auto rgb = [](const std::array<float, 3>& numbers) {
    return Rgb{numbers[0], numbers[1], numbers[2]};
  };
  const ChannelType type = type_of(settings.dtype);
  const int channels = settings.channels == "gray" ? 1 : static_cast<int>(settings.channels.size());
  const bool is_plain = settings.channels == "rgba" && !settings.is_planar &&
                        settings.mean == Settings().mean && settings.deviation == Settings().deviation;
  return {
      .type = type,
      .channels = channels,
      .is_bgr = settings.channels.starts_with('b'),
      .pixel_stride = Word(type.bytes * (settings.is_planar ? 1 : channels)),
      .channel_stride = Address(type.bytes) * (settings.is_planar ? Address{size.width} * size.height : 1),
      .mean = rgb(settings.mean),
      .deviation = rgb(settings.deviation),
      .luma = format.luma(),
      .twin = is_plain ? format_of({type, channels}) : PixelFormat::r8};
}

RingOpened RingPlan::layout() const {
  RingOpened ring{.width = format.width,
                  .height = format.height,
                  .dtype = settings.dtype,
                  .color_space = static_cast<uint32_t>(format.color_space),
                  .buffers = settings.buffers,
                  .camera_number = camera.number,
                  .order = camera.key.value_or(0)};
  const auto append = [&](TexelLayout texel, Extent size) {
    const uint64_t bytes = aligned_size(size_t{size.width} * size.height * texel.bytes());
    return ArrayLayout{std::exchange(ring.stride, ring.stride + bytes), texel.channel, Word(texel.channels),
                       settings.is_planar};
  };
  const TexelLayout picture{type_of(settings.dtype), array(format.size()).channels};
  if (has_picture) ring.picture = append(picture, format.size());
  for (const auto& [kind, array] : {std::pair(kDepth, &ring.depth), {kLabels, &ring.labels}}) {
    if (!planes[kind]) continue;
    const TexelLayout stored = layout_of(*planes[kind]);
    *array = append({is_z_buffer(*planes[kind]) ? kFloat : stored.channel, stored.channels}, format.size());
  }
  if (!has_picture) ring.picture = planes[kDepth] ? ring.depth : ring.labels;
  if (result_size) {
    ring.result = *result_size == format.size() ? ring.picture : append(picture, *result_size);
    ring.result_width = result_size->width;
    ring.result_height = result_size->height;
  }
  ring.size = ring.stride * ring.buffers;
  return ring;
}

size_t RingPlan::bytes_needed() const {
  // A GPU gives shareable memory in such steps.
  constexpr size_t kStep = size_t{2} << 20;
  return (layout().size + kStep - 1) / kStep * kStep;
}

Buffers::Buffers(const RingPlan& plan, const std::shared_ptr<gpu::Context>& context, Ring& ring)
    : memory_((plan.settings.is_on_host ? host_memory : device_memory)(
          plan.layout().size, context, "making the buffers of " + plan.settings.name)),
      scratch_(private_memory(sizeof(Address), context)),
      share_(context.get()) {
  ring.settings = plan.settings;
  ring.camera = plan.camera;
  ring.layout = plan.layout();
  ring.layout.on_gpu = memory_->host == nullptr ? 1 : 0;
  ring.layout.size = memory_->size;
  ring.layout.device = memory_->device;
  ring.descriptors = {memory_->descriptor};
  ring.address = memory_->address;

  arguments_.width = static_cast<int>(plan.format.width);
  arguments_.height = static_cast<int>(plan.format.height);
  if (plan.has_picture) arguments_.array = plan.array(plan.format.size());
  for (const auto& [kind, array] : {std::pair(kDepth, ring.layout.depth), {kLabels, ring.layout.labels}}) {
    if (!plan.planes[kind]) continue;
    arguments_.planes[kind] = {
        {}, layout_of(*plan.planes[kind]), array.type, array.offset, array.is_planar != 0};
  }
}

void Buffers::fill(const StepArguments& frame, Address buffer, Address chosen, StepStream* stream) {
  arguments_.input = frame.input;
  arguments_.buffer = buffer;
  arguments_.chosen = chosen;
  for (size_t kind = 0; kind < frame.planes.size(); ++kind)
    arguments_.planes[kind].input = frame.planes[kind];
  share_(arguments_, stream);
}

}  // namespace cupost::sharing
