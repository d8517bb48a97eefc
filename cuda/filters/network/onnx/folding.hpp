// Runs the nodes whose inputs are all constants, such as an exporter's arithmetic on shapes.
#pragma once

#include "cuda/filters/network/onnx/operands.hpp"

namespace cupost::network::onnx {

/// The wanted result of the node. Throws Error, also for an operator that is not supported on constants.
Constant fold(const Operands& operands, Budget& budget);

/// What a Shape node gives for a tensor of that shape.
Constant shape_as_constant(const Node& node, const Integers& shape);

}  // namespace cupost::network::onnx
