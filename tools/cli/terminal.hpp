// What the command says: results on standard output, and everything else on standard error.
#pragma once

#include <string>
#include <vector>

#include "common/text.hpp"
#include "layer/config/config.hpp"

namespace cupost::cli {

// These two write the text as it is.

/// Throws if it cannot be written, so that a full disk is no success.
void print_text(std::string_view text);
void remark_text(std::string_view text);

/// Formats with every text among the arguments made printable(), so lines end only where the pattern says.
template <class... Arguments>
std::string printable_line(fmt::string_view pattern, const Arguments&... arguments) {
  [[maybe_unused]] const auto safe = []<class Argument>(const Argument& argument) {
    if constexpr (std::is_convertible_v<const Argument&, std::string_view>) {
      return printable(argument);
    } else {
      return argument;
    }
  };
  return [&](const auto&... values) {
    return formatted_from(pattern, fmt::make_format_args(values...)) + '\n';
  }(safe(arguments)...);
}

template <class... Arguments>
void print(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
  print_text(printable_line(pattern, arguments...));
}

template <class... Arguments>
void remark(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
  remark_text("cupost: " + printable_line(pattern, arguments...));
}

/// Whether someone can see a question and answer it.
bool is_interactive();

/// Asks on the terminal. Anything but yes is no.
bool confirm(const std::string& question);

/// Tells its errors and warnings. False if it has errors.
bool tell_problems(const LoadedConfig& loaded);

/// Aligned columns of printable() cells, each row after `indent`.
std::string table(std::vector<std::vector<std::string>> rows, std::string_view indent = "  ");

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
