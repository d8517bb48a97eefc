// A convolution as matrix products. Sixteen results in a line are the sum of a few *bands*, each a 16 x 16
// matrix of weights times the next sixteen inputs. The same bands serve along rows and along columns.
#pragma once

#include "cuda/device/arguments.hpp"

namespace cupost {

constexpr int kBandSize = 16;

/// The pixel, among sixteen, that a band's row or column stands for. A lane of the tensor cores holds the
/// numbers 2t, 2t + 1, 2t + 8 and 2t + 9, which this order makes four neighbours.
CUPOST_PORTABLE int pixel_in_band(int index) { return index % 8 / 2 * 4 + index % 2 + index / 8 * 2; }

/// One lane's eight halves of a band, as the left operand of multiply_add().
struct alignas(16) BandShare {
  unsigned short weights[8];
};

struct Convolution {
  Table<float> weights;    ///< for the host
  Table<BandShare> bands;  ///< for the GPU: by band, and then by lane
  int taps;
  float gain;
};

}  // namespace cupost
