#include "cuda/compiler/fx/files.hpp"

#include <algorithm>
#include <filesystem>

#include "common/files.hpp"
#include "common/paths.hpp"
#include "common/text.hpp"
#include "common/windows_paths.hpp"
#include "cuda/filters/compiling/cache.hpp"

namespace cupost::fx {
namespace {

std::optional<std::string> look_for(const std::string& name, const std::vector<std::string>& plain,
                                    const std::vector<std::string>& trees) {
  const auto is_file = [](const std::optional<std::string>& found) {
    return found && std::filesystem::is_regular_file(*found);
  };
  for (const std::string& folder : plain) {
    if (auto found = find_in_any_case(folder, name); is_file(found)) return found;
  }
  for (const std::string& tree : trees) {
    if (auto found = find_below(tree, name); is_file(found)) return found;
  }
  return std::nullopt;
}

}  // namespace

void Files::search(const std::string& effect, std::vector<std::string> folders) {
  folders_ = std::move(folders);
  own_ = {folder_of(effect)};
  std::vector<std::string> above = own_;
  for (int level = 0; level < 3; ++level) {
    const bool is_top = lowered(name_of(above.back())) == "shaders";
    above.push_back(folder_of(above.back()));
    if (is_top) own_ = above;
  }
}

void Files::note(const std::string& path) {
  if (std::ranges::count(stamps_, path) == 0)
    stamps_.insert(stamps_.end(), {path, compiling::stamp_of(path)});
}

std::string Files::read(const std::string& path, size_t limit) {
  note(path);
  return read_file(path, limit);
}

std::optional<std::string> Files::find_include(const std::string& name, const std::string& includer) {
  std::vector<std::string> plain = own_;
  plain.insert(plain.begin(), folder_of(includer));
  const std::optional<std::string> found = look_for(name, plain, folders_);
  // One spelling, for #pragma once.
  return found ? std::optional(std::filesystem::weakly_canonical(*found).string()) : std::nullopt;
}

std::optional<std::string> Files::find_picture(const std::string& name) {
  std::vector<std::string> beside = own_, trees;
  for (const std::string& folder : folders_) beside.push_back(folder_of(folder));
  for (const std::string& folder : beside) {
    if (const auto textures = find_in_any_case(folder, "Textures")) trees.push_back(*textures);
  }
  trees.insert(trees.end(), folders_.begin(), folders_.end());
  std::optional<std::string> found = look_for(name, {own_.front()}, trees);
  if (found) note(*found);
  return found;
}

}  // namespace cupost::fx
