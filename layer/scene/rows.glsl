// Writes texels into rows of a swapchain's pixel format.

// The constant is a PixelFormat, with a flag for a picture that is sampled as sRGB.
const int kRgba8 = 0, kBgra8 = 1, kRgb10 = 2, kBgr10 = 3, kUnorm16 = 4, kHalf = 5, kSrgbFlag = 16;
layout(constant_id = 0) const int kFormat = kRgba8;
const int kPixels = kFormat % kSrgbFlag;

layout(set = 1, binding = 0, std430) writeonly buffer Rows { uint words[]; };

// The pitch is in words.
void write(ivec2 at, int pitch, vec4 texel) {
  const int row = at.y * pitch;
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
