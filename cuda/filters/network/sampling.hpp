// Where each column or row of a Resize or a Pad comes from, as ONNX defines them.
#pragma once

#include "cuda/filters/network/kernels/operators.hpp"
#include "cuda/filters/network/model.hpp"

namespace cupost::network {

using Taps = std::vector<operators::Resample::Tap>;

/// The same number of taps for each of `to` pixels. Without a `scale`, the sizes give it.
Taps resize_taps(const Resize& resize, std::optional<float> scale, int from, int to);

/// One tap for each.
Taps pad_taps(Pad::Mode mode, const Window& window, int from, int to);

}  // namespace cupost::network
