// The box's colour, times a pattern, or with SAMPLES times an image.
#version 450
#extension GL_EXT_samplerless_texture_functions : require

layout(push_constant) uniform Box {
  vec4 place;
  vec4 color;
  vec2 depths;
  uint pattern;  // 1 is smooth, and from 2 on it is noise with that seed
};

#if SAMPLES
layout(binding = 0) uniform texture2D source;
#endif
layout(location = 0) in vec2 share;
layout(location = 0) out vec4 result;

void main() {
  result = color;
  uint bits = (uint(gl_FragCoord.x) * 0x9E3779B9u ^ uint(gl_FragCoord.y) * 0x85EBCA6Bu) + pattern * 0xC2B2AE35u;
  bits = (bits ^ bits >> 15) * 0x2C1B3C6Du;
  if (pattern == 1) result.rgb *= vec3(share, 1 - share.x * share.y);
  if (pattern >= 2) result.rgb *= unpackUnorm4x8(bits ^ bits >> 13).rgb;
#if SAMPLES
  result *= texelFetch(source, ivec2(share * textureSize(source, 0)), 0);
#endif
}
