#include "layer/offscreen/plane_conversion.hpp"

#include "cuda/filters/texel/planes.hpp"

namespace cupost::offscreen {

Plane stored_plane(const PlaneRule& rule, size_t kind, PixelFormat pixels) {
  Plane plane{pixels, rule.channel, rule.fill.value_or(0), rule.metres};
  if (kind == kLabels) return plane;
  plane.is_reversed = rule.is_reversed.value_or(false);
  if (rule.metres && !plane.channel) plane.channel = 0;
  const bool has_planes = rule.metres && rule.metres->inverse_span != 0;
  if (has_planes || (is_z_buffer(pixels) && !rule.fill))
    plane.fill = rule.is_reversed.value_or(false) ? 0 : 1;
  if (!plane.metres && !is_z_buffer(pixels)) plane.metres.emplace();
  return plane;
}

ConvertedPlane::ConvertedPlane(const PlaneRule& rule, size_t kind, PixelFormat pixels)
    : plane(stored_plane(rule, kind, pixels)) {
  const auto [stored, channels] = layout_of(pixels);
  ChannelType type{ChannelType::floating, 4};
  conversion.first_channel = plane.channel.value_or(0);
  if (kind == kLabels) {
    // PyTorch does little with unsigned integers, so only those stay so that need all their bits.
    type = stored == ChannelType{ChannelType::unsigned_integer, 4}
               ? stored
               : ChannelType{ChannelType::signed_integer, 4};
    if (stored.kind == ChannelType::normalized)
      conversion.encoding.scale = static_cast<float>(texel::top_of(stored));
  } else if (plane.metres) {
    conversion.encoding = std::exchange(*plane.metres, {});
    plane.fill = rule.fill.value_or(0);
  }
  plane.pixels = conversion.pixels = format_of({type, plane.channel ? 1 : channels});
  plane.channel.reset();
  conversion.fill = texel::fill_bits(plane);
}

}  // namespace cupost::offscreen
