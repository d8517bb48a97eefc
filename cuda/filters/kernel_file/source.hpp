// A kernel file, read together with the headers of its own that it includes. Thread safe.
#pragma once

#include "cuda/filters/kernel_file/declarations.hpp"

namespace cupost::kernel_files {

constexpr size_t kLargestSource = size_t{1} << 20;
constexpr size_t kMostHeaders = 64;

struct SourceFile {
  std::string path;
  std::string text;  ///< with line feeds alone, and without a byte-order mark

  bool operator==(const SourceFile&) const = default;
};

struct Source {
  std::vector<SourceFile> files;  ///< the kernel file comes first
  Declarations declarations;

  const std::string& path() const { return files.front().path; }
  std::string folder() const;
  std::vector<std::string> headers() const;
  /// Of the paths and the texts.
  size_t hash() const;
};

/// `path` is absolute. Throws an Error that names the file and the line.
Source read_source(const std::string& path);

}  // namespace cupost::kernel_files
