// The formula of the filter `cas` at sharpness 0.4, as an engine would have it in a compute shader. A thread
// makes 2 x 2 pixels from 4 x 4 loads.
#version 450

layout(local_size_x = 16, local_size_y = 8) in;
layout(binding = 1, rgba8) uniform readonly image2D source;
layout(binding = 2, rgba8) uniform writeonly image2D destination;

const float kPeak = 8.0 - 3.0 * 0.4;

void main() {
  const ivec2 first = ivec2(gl_GlobalInvocationID.xy) * 2;
  const ivec2 last = imageSize(source) - 1;
  vec4 p[4][4];
  for (int y = 0; y < 4; ++y) {
    for (int x = 0; x < 4; ++x) p[y][x] = imageLoad(source, clamp(first + ivec2(x, y) - 1, ivec2(0), last));
  }
  for (int y = 0; y < 2; ++y) {
    for (int x = 0; x < 2; ++x) {
      const vec3 a = p[y][x].rgb, b = p[y][x + 1].rgb, c = p[y][x + 2].rgb;
      const vec3 d = p[y + 1][x].rgb, e = p[y + 1][x + 1].rgb, f = p[y + 1][x + 2].rgb;
      const vec3 g = p[y + 2][x].rgb, h = p[y + 2][x + 1].rgb, i = p[y + 2][x + 2].rgb;
      const vec3 cross_low = min(min(min(b, d), min(f, h)), e);
      const vec3 cross_high = max(max(max(b, d), max(f, h)), e);
      const vec3 low = cross_low + min(min(min(a, c), min(g, i)), cross_low);
      const vec3 high = cross_high + max(max(max(a, c), max(g, i)), cross_high);
      const vec3 room = min(low, 2.0 - high);
      const vec3 amount = room * inversesqrt(room * high + 1e-20);
      const vec3 sharp = (e * kPeak - (b + d + f + h) * amount) / (kPeak - 4.0 * amount);
      const ivec2 at = first + ivec2(x, y);
      if (all(lessThanEqual(at, last))) imageStore(destination, at, vec4(sharp, p[y + 1][x + 1].a));
    }
  }
}
