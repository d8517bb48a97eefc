// For compose.comp: the application's frame at another size, mixed bilinearly as the filter `resize` does.

// How the words of a pixel hold its channels, as in composer.cpp. The channels' order does not matter here.
const int kUnstretched = 0, kUnorm8 = 1, kUnorm10 = 2, kUnorm16 = 3, kHalf = 4, kFloat = 5;
layout(constant_id = 0) const int kEncoding = kUnstretched;

const uvec4 kShifts = kEncoding == kUnorm8 ? uvec4(0, 8, 16, 24) : uvec4(0, 10, 20, 30);
const uint kMask = kEncoding == kUnorm8 ? 0xFFu : 0x3FFu;

vec4 decoded(uvec4 pixel) {
  if (kEncoding == kFloat) return uintBitsToFloat(pixel);
  if (kEncoding == kHalf) return vec4(unpackHalf2x16(pixel.x | pixel.y << 16), unpackHalf2x16(pixel.z | pixel.w << 16));
  return vec4(kEncoding == kUnorm16 ? pixel : pixel.xxxx >> kShifts & kMask);
}

uvec4 encoded(vec4 values) {
  if (kEncoding == kFloat) return floatBitsToUint(values);
  if (kEncoding == kHalf) {
    return uvec2(packHalf2x16(values.xy), packHalf2x16(values.zw)).xxyy >> uvec4(0, 16, 0, 16) & 0xFFFFu;
  }
  const uvec4 whole = uvec4(values + 0.5);
  if (kEncoding == kUnorm16) return whole;
  const uvec4 placed = whole << kShifts;
  return uvec4(placed.x | placed.y | placed.z | placed.w);
}

uvec4 stretched(ivec2 at) {
  const ivec2 from = imageSize(source);
  // In whole numbers, since a float would be a thousandth of a pixel off at the far edge.
  const ivec2 halves = (2 * at + 1) * from + size;
  const ivec2 next = halves / (2 * size);
  const vec2 share = vec2(halves - next * 2 * size) / vec2(2 * size);
  const ivec2 low = max(next - 1, 0), high = min(next, from - 1);
  const vec4 upper = mix(decoded(imageLoad(source, low)), decoded(imageLoad(source, ivec2(high.x, low.y))), share.x);
  const vec4 lower = mix(decoded(imageLoad(source, ivec2(low.x, high.y))), decoded(imageLoad(source, high)), share.x);
  return encoded(mix(upper, lower, share.y));
}
