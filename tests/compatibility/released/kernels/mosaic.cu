#include <cupost/kernel.cuh>

CUPOST_BLOCK(8, 8);

__global__ void process(cupost::Frame frame) {
  __shared__ float4 colors[64];
  const int x = blockIdx.x * 8 + threadIdx.x;
  const int y = blockIdx.y * 8 + threadIdx.y;
  colors[threadIdx.y * 8 + threadIdx.x] = frame.input(x, y);
  __syncthreads();
  float4 sum{};
  for (const float4 color : colors) sum += color;
  frame.write(x, y, sum / 64);
}
