// Copies a picture into rows of a swapchain's pixel format, from the nearest texel where the sizes differ.
#version 450
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_GOOGLE_include_directive : require

#include "rows.glsl"
#include "srgb.glsl"

const int kRows = 4;
layout(local_size_x = 32, local_size_y = 4) in;

layout(set = 0, binding = 0) uniform texture2D picture;
layout(set = 2, binding = 0) uniform texture2D covered;

// As Snapshots' Constants.
layout(push_constant) uniform Constants {
  ivec2 source_size, size;
  int pitch;
  bool is_srgb, is_covered_srgb;
  bool has_covered;  // only where that differs from the picture is anything written
  bool flips;
};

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
    write(first + ivec2(0, i), pitch, texels[i]);
  }
}
