// What the command says: results on standard output, and everything else on standard error.
#pragma once

#include <string>
#include <vector>

#include "cuda/base/text.hpp"
#include "layer/config/config.hpp"

namespace cupost::cli {

/// Throws if it cannot be written, so that a full disk is no success.
void print_text(std::string_view text);
void remark_text(std::string_view text);

template <class... Arguments>
void print(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
  print_text(formatted_from(pattern, fmt::make_format_args(arguments...)) + '\n');
}

template <class... Arguments>
void remark(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
  remark_text("cupost: " + formatted_from(pattern, fmt::make_format_args(arguments...)) + '\n');
}

/// Tells its errors and warnings. False if it has errors.
bool tell_problems(const LoadedConfig& loaded);

/// Aligned columns, each row after `indent`.
std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view indent = "  ");

/// Drawn only where standard error is a terminal, and wiped at the end.
class ProgressBar {
 public:
  explicit ProgressBar(size_t total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { wipe(); }

  void show(size_t done, const std::string& label) const;
  void wipe() const;

 private:
  size_t total_;
  bool visible_;
};

}  // namespace cupost::cli
