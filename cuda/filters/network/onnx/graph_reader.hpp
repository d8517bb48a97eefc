// Walks a file's nodes in order. Those on constants and sizes are computed, and the others become layers.
#pragma once

#include "cuda/filters/network/model.hpp"
#include "cuda/filters/network/onnx/file.hpp"
#include "cuda/filters/network/onnx/tensor_decoder.hpp"

namespace cupost::network::onnx {

/// Throws an Error that names the node but not the file, or protozero::exception.
Model read_graph(const File& file, const ExternalFiles& external_files, Budget& budget);

}  // namespace cupost::network::onnx
