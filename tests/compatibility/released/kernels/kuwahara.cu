// An oil painting: Kuwahara's filter (Kuwahara, Hachimura, Eiho and Kinoshita, 1976). A pixel takes the mean
// of the four squares that have it as a corner, each weighted by how even it is, as Papari, Petkov and
// Campisi proposed (2007); choosing the single most even one flickers in motion.
#include <cupost/kernel.cuh>

CUPOST_INT(radius, 4, 1, 8, "The size of a brush stroke, in pixels.");
CUPOST_BLOCK(32, 16);

constexpr int kMargin = 8;
constexpr int kWidth = 32 + 2 * kMargin;
constexpr int kHeight = 16 + 2 * kMargin;

__global__ void process(cupost::Frame frame) {
  // Each pixel is read by hundreds of threads, so the block fetches it once.
  __shared__ float4 tile[kHeight][kWidth];
  const int left = blockIdx.x * blockDim.x;
  const int top = blockIdx.y * blockDim.y;
  for (int i = threadIdx.y * blockDim.x + threadIdx.x; i < kWidth * kHeight; i += blockDim.x * blockDim.y) {
    tile[i / kWidth][i % kWidth] = frame.input(left + i % kWidth - kMargin, top + i / kWidth - kMargin);
  }
  __syncthreads();

  const int x = threadIdx.x + kMargin;
  const int y = threadIdx.y + kMargin;
  const float count = (radius + 1) * (radius + 1);
  float3 blend{};
  float weights = 0;
  for (int square = 0; square < 4; ++square) {
    const int first_x = square % 2 == 0 ? x - radius : x;
    const int first_y = square / 2 == 0 ? y - radius : y;
    float3 sum{};
    float squares = 0;
    for (int row = first_y; row <= first_y + radius; ++row) {
      for (int column = first_x; column <= first_x + radius; ++column) {
        const float3 color = cupost::rgb(tile[row][column]);
        sum += color;
        squares += cupost::dot(color, color);
      }
    }
    const float3 mean = sum / count;
    const float spread = fmaxf(squares / count - cupost::dot(mean, mean), 0) + 0.001F;
    const float weight = 1 / (spread * spread * spread * spread);
    blend += mean * weight;
    weights += weight;
  }
  frame.write(left + threadIdx.x, top + threadIdx.y, cupost::rgba(blend / weights, tile[y][x].w));
}
