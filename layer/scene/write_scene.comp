// Copies a picture into rows of a swapchain's pixel format, from the nearest texel where the sizes differ.
#version 450
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_GOOGLE_include_directive : require

#include "srgb.glsl"

const int kRows = 4;
layout(local_size_x = 32, local_size_y = 4) in;

// As PixelFormat.
const int kRgba8 = 0, kBgra8 = 1, kRgb10 = 2, kBgr10 = 3, kUnorm16 = 4, kHalf = 5;
layout(constant_id = 0) const int kPixels = kRgba8;

layout(set = 0, binding = 0) uniform texture2D picture;
layout(set = 1, binding = 0, std430) writeonly buffer Rows { uint words[]; };
layout(set = 2, binding = 0) uniform texture2D covered;

// As Snapshots' Constants.
layout(push_constant) uniform Constants {
  ivec2 source_size, size;
  int offset, pitch;  // in words
  bool is_srgb, is_covered_srgb;
  bool has_covered;  // only where that differs from the picture is anything written
  bool flips;
};

void write(ivec2 at, vec4 texel) {
  const int row = offset + at.y * pitch;
  if (kPixels == kBgra8 || kPixels == kBgr10) texel = texel.bgra;
  if (kPixels <= kBgra8) {
    words[row + at.x] = packUnorm4x8(texel);
  } else if (kPixels <= kBgr10) {
    const uvec4 placed = uvec4(clamp(texel, 0, 1) * vec4(1023, 1023, 1023, 3) + 0.5) << uvec4(0, 10, 20, 30);
    words[row + at.x] = placed.x | placed.y | placed.z | placed.w;
  } else if (kPixels <= kHalf) {
    words[row + 2 * at.x] = kPixels == kHalf ? packHalf2x16(texel.xy) : packUnorm2x16(texel.xy);
    words[row + 2 * at.x + 1] = kPixels == kHalf ? packHalf2x16(texel.zw) : packUnorm2x16(texel.zw);
  } else {
    for (int i = 0; i < 4; ++i) words[row + 4 * at.x + i] = floatBitsToUint(texel[i]);
  }
}

ivec2 place_of(ivec2 at) {
  at.y = min(at.y, size.y - 1);
  if (flips) at.y = size.y - 1 - at.y;
  return source_size == size ? at : (2 * at + 1) * source_size / (2 * size);
}

void main() {
  const ivec2 first = ivec2(gl_GlobalInvocationID.xy) * ivec2(1, kRows);
  if (first.x >= size.x) return;
  vec4 texels[kRows];
  for (int i = 0; i < kRows; ++i) texels[i] = texelFetch(picture, place_of(first + ivec2(0, i)), 0);
  for (int i = 0; i < kRows; ++i) {
    if (first.y + i >= size.y) continue;
    if (is_srgb) texels[i] = as_stored(texels[i]);
    if (has_covered) {
      vec4 later = texelFetch(covered, place_of(first + ivec2(0, i)), 0);
      if (is_covered_srgb) later = as_stored(later);
      if (all(lessThan(abs(later.rgb - texels[i].rgb), vec3(0.5 / 255)))) continue;
    }
    write(first + ivec2(0, i), texels[i]);
  }
}
