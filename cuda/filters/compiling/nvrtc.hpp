// NVIDIA's run-time compiler, opened with dlopen when a kernel first has to be compiled. Thread safe.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cupost::nvrtc {

struct Job {
  std::string name;  ///< the source's path
  std::string text;
  std::vector<std::string> options;  ///< beside the usual ones
  std::string expression;            ///< a kernel whose symbol is wanted, or nothing
  int architecture = 0;
  bool has_many_kernels = false;  ///< which four cores then optimise at once
};

struct Result {
  std::optional<std::string> code;  ///< nothing if the source has errors
  std::string ptx;
  std::string symbol;
  std::string log;
  std::string library;  ///< the compiler's own path
};

/// Throws an Error that says what to install if there is no compiler.
Result compile(const Job& job);

}  // namespace cupost::nvrtc
