// Prints the picture with three inks, each on a screen of dots at its own angle.
#include <cupost/kernel.cuh>

CUPOST_FLOAT(spacing, 8, 2, 64, "Pixels from dot to dot.");
CUPOST_FLOAT(angle, 15, 0, 90, "Of the cyan screen, in degrees; magenta and yellow are 30 and 60 further.");

// The light that one ink lets through, where the picture asks for `value`.
__device__ float screen(float value, int x, int y, float degrees) {
  const float radians = degrees * (3.14159265F / 180);
  const float u = (x * cosf(radians) + y * sinf(radians)) / spacing;
  const float v = (y * cosf(radians) - x * sinf(radians)) / spacing;
  const float threshold = 0.5F + 0.25F * (cospif(2 * u) + cospif(2 * v));
  // An edge about a pixel wide, placed so that black and white stay pure.
  const float edge = 1.5F / spacing;
  return cupost::clamp((value * (1 + edge) - threshold) / edge, 0, 1);
}

__device__ float3 shade(const cupost::Frame& frame, int x, int y) {
  const float4 color = frame.input(x, y);
  return {screen(color.x, x, y, angle), screen(color.y, x, y, angle + 30), screen(color.z, x, y, angle + 60)};
}
