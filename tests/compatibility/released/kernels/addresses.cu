#include <cupost/kernel.cuh>

CUPOST_FLOAT(red, 1, 0, 1);
CUPOST_FLOAT(green, 1, 0, 1);

__device__ const float* const gains[] = {&red, &green};

__device__ float3 shade(const cupost::Frame& frame, int x, int y) {
  return cupost::rgb(frame.input(x, y)) * *gains[x % 2];
}
