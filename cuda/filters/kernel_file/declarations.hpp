// What a kernel file says about itself, found without a compiler. Thread safe.
#pragma once

#include <optional>

#include "cuda/graph/filter.hpp"
#include "cuda/graph/frame_format.hpp"

namespace cupost::kernel_files {

constexpr size_t kMostParameters = 64;

struct Declarations {
  std::vector<Parameter> parameters;
  std::optional<Light> light;
  std::optional<Extent> block;
  std::optional<Extent> tile;
  bool has_shade = false;
  bool has_process = false;
  bool reads_previous = false;
  bool reads_depth = false;
  /// An #include names a macro, so the headers are not all known.
  bool has_unknown_include = false;
};

/// Adds what one file declares to `declarations`, and returns the names that it includes. Conditions of the
/// preprocessor are not evaluated, but for `#if 0`. Throws an Error that starts with `name` and the line.
std::vector<std::string> parse_declarations(std::string_view text, const std::string& name,
                                            Declarations& declarations);

}  // namespace cupost::kernel_files
