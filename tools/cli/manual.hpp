// The manual page and the shells' completions, written from the command's own description of itself.
#pragma once

#include <string>
#include <vector>

namespace cupost::cli {

struct OptionHelp {
  std::vector<std::string> names;  ///< with their dashes; none for a positional argument
  std::string value;               ///< such as FILE; empty for a flag
  std::vector<std::string> choices;
  std::string help;
};

struct CommandHelp {
  std::string name;
  std::string summary;
  std::string examples;  ///< one a line
  std::vector<OptionHelp> options;
};

std::string manual_page(const std::vector<CommandHelp>& commands, const std::string& version);
std::string bash_completion(const std::vector<CommandHelp>& commands);
std::string zsh_completion(const std::vector<CommandHelp>& commands);
std::string fish_completion(const std::vector<CommandHelp>& commands);

}  // namespace cupost::cli
