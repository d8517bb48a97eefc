// Decodes a TensorProto, whose values may be in it or in another file.
#pragma once

#include <functional>
#include <string_view>

#include "cuda/filters/network/onnx/constant.hpp"

namespace cupost::network::onnx {

/// All the bytes of the file that a tensor names. They must outlive the import. Throws Error.
using ExternalFiles = std::function<std::string_view(std::string_view location)>;

/// `external_files` may be empty. Throws Error, or protozero::exception.
Constant decode_tensor(std::string_view tensor, const ExternalFiles& external_files, Budget& budget);

}  // namespace cupost::network::onnx
