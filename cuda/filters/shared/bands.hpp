// A blur's weights, as the tensor cores take them.
#pragma once

#include <span>
#include <vector>

#include "cuda/device/bands.hpp"

namespace cupost::filters::blur {

/// The weights are symmetric, not negative, and at most `2 reach + 1`.
std::vector<BandShare> make_bands(std::span<const float> weights, int reach);

}  // namespace cupost::filters::blur
