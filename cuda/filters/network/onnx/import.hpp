// Reads an ONNX file as a Model. Thread safe.
//
// The file is not trusted: time and memory are bounded by its size and by the limits below. Every refusal is
// an Error that starts with the file's name, and names the node where there is one.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "cuda/filters/network/model.hpp"

namespace cupost::network {

/// Of a model together with its external data.
constexpr size_t kLargestOnnxFile = size_t{64} << 20;
/// Counts the nodes that work on the picture, and not those that only compute constants or shapes.
constexpr int kMostOnnxNodes = 512;

/// Refuses a model whose weights are in other files.
Model import_onnx(std::string_view bytes, const std::string& origin);

/// Also reads external data, from files within the model's folder. Each is added to `further_files` before it
/// is opened, so the list also tells what to watch after a failure.
Model read_onnx(const std::filesystem::path& path,
                std::vector<std::filesystem::path>* further_files = nullptr);

}  // namespace cupost::network
