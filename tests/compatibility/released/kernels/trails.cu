// Bright things leave a fading trail, like the phosphor of an oscilloscope.
#include <cupost/kernel.cuh>

CUPOST_FLOAT(keep, 0.9, 0, 1, "The share of a trail that is left after a frame.");
CUPOST_INT(rise, 0, -16, 16, "Pixels that a trail drifts upwards in a frame.");

__device__ float3 shade(const cupost::Frame& frame, int x, int y) {
  const float3 now = cupost::rgb(frame.input(x, y));
  if (!frame.has_previous()) return now;
  return cupost::fmax(now, cupost::rgb(frame.previous(x, y + rise)) * keep);
}
