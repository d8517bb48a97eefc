// Takes a snapshot of a stand-in, into the rows that its chain reads. Like capture.comp, it has no push constants.
#version 450
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_GOOGLE_include_directive : require

#include "rows.glsl"
#include "srgb.glsl"

const int kRows = 4;
layout(local_size_x = 32, local_size_y = 4) in;

layout(set = 0, binding = 0) uniform texture2D source;

void main() {
  const ivec2 first = ivec2(gl_GlobalInvocationID.xy) * ivec2(1, kRows), size = textureSize(source, 0);
  if (first.x >= size.x) return;
  vec4 texels[kRows];
  for (int i = 0; i < kRows; ++i) texels[i] = texelFetch(source, ivec2(first.x, min(first.y + i, size.y - 1)), 0);
  const int pitch = words.length() / size.y;
  for (int i = 0; i < kRows; ++i) {
    if (first.y + i < size.y) write(first + ivec2(0, i), pitch, kFormat >= kSrgbFlag ? as_stored(texels[i]) : texels[i]);
  }
}
