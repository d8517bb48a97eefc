// Takes a snapshot of depth or of 8-bit colour. It runs in the application's command buffers, so it has no push
// constants, which would disturb theirs. TEXTURE is the image's type, and FORMAT the snapshot's.
#version 450
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_GOOGLE_include_directive : require

#include "srgb.glsl"

const int kRows = 4;
layout(local_size_x = 32, local_size_y = 4) in;
layout(constant_id = 0) const bool kIsSrgb = false;

layout(set = 0, binding = 0) uniform TEXTURE source;
layout(set = 1, binding = 0, FORMAT) uniform writeonly image2D snapshot;

void main() {
  const ivec2 first = ivec2(gl_GlobalInvocationID.xy) * ivec2(1, kRows), size = imageSize(snapshot);
  if (first.x >= size.x) return;
  vec4 texels[kRows];
  for (int i = 0; i < kRows; ++i) texels[i] = texelFetch(source, ivec2(first.x, min(first.y + i, size.y - 1)), 0);
  for (int i = 0; i < kRows; ++i) {
    if (first.y + i < size.y) imageStore(snapshot, first + ivec2(0, i), kIsSrgb ? as_stored(texels[i]) : texels[i]);
  }
}
