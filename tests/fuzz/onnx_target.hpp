// The target for the ONNX importer.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cupost::fuzz {

bool onnx_model(std::string_view input);

/// Small models that together use each kind of operator.
std::vector<std::string> onnx_seeds();

}  // namespace cupost::fuzz
