#include "cuda/filters/network/onnx/import.hpp"

#include <algorithm>
#include <map>
#include <protozero/exception.hpp>

#include "common/files.hpp"
#include "common/text.hpp"
#include "cuda/filters/network/onnx/graph_reader.hpp"

namespace cupost::network {
namespace {

namespace fs = std::filesystem;

/// Enough to decode the weights of a file of that size, to transpose or cast them, and to copy them into
/// layers.
size_t values_for(size_t bytes) { return bytes + bytes / 2; }

onnx::Budget budget_for(size_t bytes) {
  constexpr size_t kForAnyFile = size_t{1} << 22;
  return {kForAnyFile + values_for(bytes), "the model computes far more constants than its file holds"};
}

Model import_model(std::string_view bytes, const std::string& origin,
                   const onnx::ExternalFiles& external_files, onnx::Budget& budget) {
  try {
    if (bytes.size() > kLargestOnnxFile) fail("is larger than the limit of {} MiB", kLargestOnnxFile >> 20);
    if (bytes.starts_with("PK\3\4"))
      fail("is a ZIP archive, as PyTorch's checkpoints are; export it with torch.onnx.export");
    if (bytes.starts_with("version https://git-lfs")) fail("is a Git LFS pointer, and not the model itself");
    return onnx::read_graph(onnx::parse_file(bytes), external_files, budget);
  } catch (const protozero::exception&) {
    fail("{}: is not an ONNX model, or is damaged or cut short", origin);
  } catch (const Error& error) {
    fail("{}: {}", origin, error.what());
  }
}

/// Symbolic links are followed in both.
bool is_inside(const fs::path& file, const fs::path& folder) {
  std::error_code file_error, folder_error;
  const fs::path inner = fs::weakly_canonical(file, file_error), outer = fs::canonical(folder, folder_error);
  return !file_error && !folder_error && std::ranges::mismatch(outer, inner).in1 == outer.end();
}

/// The external data of one model. Each file is read once.
class DataFiles {
 public:
  DataFiles(const fs::path& model, size_t model_size, std::vector<fs::path>* listed, onnx::Budget& budget)
      : model_(model), bytes_left_(kLargestOnnxFile - model_size), listed_(listed), budget_(budget) {}

  std::string_view read(std::string_view location) {
    if (const auto known = contents_.find(location); known != contents_.end()) return known->second;
    const fs::path path = path_of(location);
    if (listed_ != nullptr) listed_->push_back(path);
    std::string bytes = read_file(path, kLargestOnnxFile);
    if (bytes.size() > bytes_left_)
      fail("the model and its weights are larger than the limit of {} MiB", kLargestOnnxFile >> 20);
    bytes_left_ -= bytes.size();
    budget_.grant(values_for(bytes.size()));
    return contents_[location] = std::move(bytes);
  }

 private:
  fs::path path_of(std::string_view location) const {
    const fs::path relative(location);
    fs::path path = model_.parent_path() / relative;
    const bool is_plain = !location.empty() && onnx::shown(location) == location && relative.is_relative() &&
                          std::ranges::find(relative, "..") == relative.end();
    // A download cache links both the model and its weights to files in another folder.
    std::error_code unused;
    if (!is_plain || !(is_inside(path, model_.parent_path() / ".") ||
                       is_inside(path, fs::canonical(model_, unused).parent_path()))) {
      fail("its weights are in \"{}\", which is not a file in the model's folder", onnx::shown(location));
    }
    return path;
  }

  const fs::path& model_;
  size_t bytes_left_;
  std::vector<fs::path>* listed_;
  onnx::Budget& budget_;
  std::map<std::string_view, std::string> contents_;
};

}  // namespace

Model import_onnx(std::string_view bytes, const std::string& origin) {
  onnx::Budget budget = budget_for(bytes.size());
  return import_model(bytes, origin, {}, budget);
}

Model read_onnx(const fs::path& path, std::vector<fs::path>* further_files) {
  const std::string bytes = read_file(path, kLargestOnnxFile);
  onnx::Budget budget = budget_for(bytes.size());
  DataFiles files(path, bytes.size(), further_files, budget);
  return import_model(
      bytes, path, [&](std::string_view location) { return files.read(location); }, budget);
}

}  // namespace cupost::network
