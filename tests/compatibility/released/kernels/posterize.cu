#include <cupost/kernel.cuh>

CUPOST_INT(levels, 4, 2, 64, "Steps in each channel.");

__device__ float4 shade(const cupost::Frame& frame, int x, int y) {
  const float4 color = frame.input(x, y);
  const auto step = [](float value) { return roundf(value * (levels - 1)) / (levels - 1); };
  return {step(color.x), step(color.y), step(color.z), color.w};
}
