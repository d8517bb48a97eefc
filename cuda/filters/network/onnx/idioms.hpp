// Finds the functions that early opsets lack, and that exporters therefore spell out in several nodes. As one
// layer they are faster, and keep their small terms out of half floats.
#pragma once

#include "cuda/filters/network/onnx/model_builder.hpp"

namespace cupost::network::onnx {

/// As ModelBuilder::binary, but makes a Gelu or a Normalize where this operation completes one.
int binary_or_idiom(ModelBuilder& builder, Binary::Function function, int first, int second);

}  // namespace cupost::network::onnx
