// Copies one layer of an image of any format into rows of 32-bit channels, taking the nearest texel where the sizes
// differ. TEXTURE is the image's type, and a multisampled one gives its first sample.
#version 450
#extension GL_EXT_samplerless_texture_functions : require

const int kRows = 4;
layout(local_size_x = 32, local_size_y = 4) in;

layout(set = 0, binding = 0) uniform TEXTURE source;
layout(set = 1, binding = 0, std430) writeonly buffer Rows { uint words[]; };

// As TexelReader's Constants.
layout(push_constant) uniform Constants {
  ivec2 source_size, size;
  int offset, pitch;  // in words
  int first_channel, channels;
  bool gives_integers;
  uint fill;
  float scale, inverse_far, inverse_span;
  bool is_reversed, flips;
};

uint converted(float stored) {
  if (gives_integers) return uint(int(round(stored * scale)));
  if (inverse_span == 0) return floatBitsToUint(is_reversed ? 1 - stored : stored * scale);
  const float nearness = is_reversed ? stored : 1 - stored;
  return nearness <= 0 ? fill : floatBitsToUint(1 / (inverse_far + nearness * inverse_span));
}
uint converted(uint stored) { return gives_integers ? stored : converted(float(stored)); }
uint converted(int stored) { return gives_integers ? uint(stored) : converted(float(stored)); }

void main() {
  // From the bottom up, as the cache still has the rows that were written last.
  const uint down = gl_NumWorkGroups.y * gl_WorkGroupSize.y - 1 - gl_GlobalInvocationID.y;
  const ivec2 first = ivec2(gl_GlobalInvocationID.x, down * kRows);
  if (first.x >= size.x) return;
  TEXEL texels[kRows];
  for (int row = 0; row < kRows; ++row) {
    ivec2 at = ivec2(first.x, min(first.y + row, size.y - 1));
    if (flips) at.y = size.y - 1 - at.y;
    texels[row] = texelFetch(source, source_size == size ? at : (2 * at + 1) * source_size / (2 * size), 0);
  }
  if (channels == 1 && first_channel == 0) {  // depth, which this keeps in registers
    for (int row = 0; row < kRows; ++row) {
      if (first.y + row < size.y) words[offset + (first.y + row) * pitch + first.x] = converted(texels[row].x);
    }
    return;
  }
  for (int row = 0; row < kRows && first.y + row < size.y; ++row) {
    for (int i = 0; i < channels; ++i) {
      words[offset + (first.y + row) * pitch + first.x * channels + i] = converted(texels[row][first_channel + i]);
    }
  }
}
