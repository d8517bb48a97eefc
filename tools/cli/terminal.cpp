#include "tools/cli/terminal.hpp"

#include <unistd.h>

#include <cerrno>

#include "common/files.hpp"
#include "common/spelling.hpp"

namespace cupost::cli {

void print_text(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) fail("cannot write to standard output: {}", system_message(errno));
}

void remark_text(std::string_view text) { write_all(STDERR_FILENO, text); }

bool is_interactive() { return isatty(STDIN_FILENO) != 0 && isatty(STDERR_FILENO) != 0; }

bool confirm(const std::string& question) {
  remark_text(formatted("cupost: {} [y/N] ", printable(question)));
  std::string line;
  char letter = 0;
  while (read(STDIN_FILENO, &letter, 1) == 1 && letter != '\n') line += letter;
  if (letter != '\n') remark_text("\n");
  const std::string answer = lowered(trimmed(line));
  return answer == "y" || answer == "yes";
}

bool tell_problems(const LoadedConfig& loaded) {
  for (const std::string& warning : loaded.warnings) remark_text("warning: " + printable(warning) + '\n');
  for (const std::string& error : loaded.errors) remark_text(printable(error) + '\n');
  return loaded.errors.empty();
}

std::string table(std::vector<std::vector<std::string>> rows, std::string_view indent) {
  std::vector<size_t> widths;
  for (auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column) {
      row[column] = printable(row[column]);
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const auto& row : rows) {
    text += indent;
    for (size_t column = 0; column < row.size(); ++column) {
      text += row[column];
      if (column + 1 < row.size()) text.append(widths[column] + 2 - row[column].size(), ' ');
    }
    text += '\n';
  }
  return text;
}

ProgressBar::ProgressBar(size_t total) : total_(total), visible_(total > 1 && isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(size_t done, const std::string& label) const {
  constexpr size_t kWidth = 24;
  if (!visible_) return;
  // Wrapping is off while the line is drawn, so that a narrow terminal still holds it in one row.
  remark_text(formatted("\r\033[K\033[?7l[{:<{}}] {}/{} {}\033[?7h", std::string(kWidth * done / total_, '#'),
                        kWidth, done, total_, printable(abridged(label))));
}

void ProgressBar::wipe() const {
  if (visible_) remark_text("\r\033[K");
}

}  // namespace cupost::cli
