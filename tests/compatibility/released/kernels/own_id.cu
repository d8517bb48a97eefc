#include <cupost/kernel.cuh>

CUPOST_INT(id, 0, 0, 255, "The level of red.");

__device__ float3 shade(const cupost::Frame& frame, int x, int y) {
  const float4 color = frame.input(x, y);
  return {id / 255.0f, color.y, color.z};
}
