// Completion scripts. Each asks `cupost generate names` for filters and presets, so the user's own appear.
#include "common/spelling.hpp"
#include "common/text.hpp"
#include "tools/cli/manual.hpp"

namespace cupost::cli {
namespace {

bool takes_name(const OptionHelp& option) { return option.value == "CHAIN" || option.value == "NAME"; }
bool takes_path(const OptionHelp& option) {
  return option.value.starts_with("FILE") || option.value == "FOLDER";
}
bool takes_assignment(const OptionHelp& option) { return option.value.starts_with("PATH="); }
bool takes_program(const OptionHelp& option) { return option.value.starts_with("APP"); }

/// For use between single quotes.
std::string escaped(std::string_view text) { return joined(split(text, '\''), "'\\''"); }

std::string bash_action(const OptionHelp& option) {
  if (!option.choices.empty()) return formatted("_cupost_offer -W '{}'", joined(option.choices, " "));
  if (takes_name(option)) return "_cupost_names";
  if (takes_assignment(option))
    return R"sh(compopt -o nospace 2>/dev/null; _cupost_offer -W "$(cupost generate paths)")sh";
  if (takes_program(option)) return "_cupost_offer -c";
  return takes_path(option) ? "compopt -o default 2>/dev/null" : "true";
}

std::string zsh_action(const OptionHelp& option) {
  if (!option.choices.empty()) return formatted("({})", joined(option.choices, " "));
  if (takes_name(option)) return "{_sequence compadd - $(cupost generate names)}";
  if (takes_assignment(option)) return R"({compadd -S "" - $(cupost generate paths)})";
  return takes_path(option) ? "_files" : " ";
}

std::string fish_action(const OptionHelp& option) {
  if (!option.choices.empty()) return formatted("-x -a '{}'", joined(option.choices, " "));
  if (takes_name(option)) return "-x -a '(cupost generate names)'";
  if (takes_assignment(option)) return "-x -a '(cupost generate paths)'";
  if (takes_program(option)) return "-x -a '(__fish_complete_subcommand --fcs-skip=2)'";
  if (takes_path(option)) return option.names.empty() ? "-F" : "-r -F";
  return option.value.empty() ? "" : "-x";
}

}  // namespace

std::string bash_completion(const std::vector<CommandHelp>& commands) {
  std::vector<std::string> names = {"--help", "--version"};
  std::string cases;
  for (const CommandHelp& command : commands) {
    names.push_back(command.name);
    std::vector<std::string> flags = {"--help"};
    std::string positional = "true";
    cases += formatted("  {})\n    case $previous,$current in\n", command.name);
    for (const OptionHelp& option : command.options) {
      flags.insert(flags.end(), option.names.begin(), option.names.end());
      if (option.names.empty()) {
        positional = bash_action(option);
      } else if (!option.value.empty()) {
        cases += formatted("    {},*) {} ;;\n", joined(option.names, ",* | "), bash_action(option));
      }
    }
    cases += formatted("    *,-*) _cupost_offer -W '{}' ;;\n    *) {} ;;\n    esac ;;\n", joined(flags, " "),
                       positional);
  }
  return formatted(R"bash(# shellcheck shell=bash
_cupost_offer() {{ mapfile -t COMPREPLY < <(compgen "$@" -- "$current"); }}

_cupost_names() {{
  local before=${{current%"${{current##*,}}"}} current=${{current##*,}}
  _cupost_offer -P "$before" -W "$(cupost generate names)"
}}

_cupost() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}}
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then _cupost_offer -W '{}'; return; fi
  if [[ " ${{COMP_WORDS[*]:0:COMP_CWORD-1}} " == *" -- "* ]]; then compopt -o default 2>/dev/null; return; fi
  case ${{COMP_WORDS[1]}} in
{}  esac
}}
complete -F _cupost cupost
)bash",
                   joined(names, " "), cases);
}

std::string zsh_completion(const std::vector<CommandHelp>& commands) {
  std::string summaries;
  std::string cases;
  for (const CommandHelp& command : commands) {
    summaries += formatted("  '{}:{}'\n", command.name, escaped(command.summary));
    cases += formatted("{}) _arguments -S '--help[Show help]'", command.name);
    for (const OptionHelp& option : command.options) {
      const std::string value =
          option.value.empty() ? "" : formatted(":{}:{}", option.value, zsh_action(option));
      for (const std::string& name : option.names) {
        cases += formatted(" \\\n  '{}[{}]{}'", name, escaped(option.help), value);
      }
      if (!option.names.empty()) continue;
      cases += takes_program(option)
                   ? " \\\n  '*::application:_normal'"
                   : formatted(" \\\n  '{}{}'", option.value.ends_with("...") ? "*" : "", value);
    }
    cases += " ;;\n";
  }
  return formatted(R"(#compdef cupost
local -a subcommands=(
{})
if ((CURRENT == 2)); then
  _describe command subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                   summaries, cases);
}

std::string fish_completion(const std::vector<CommandHelp>& commands) {
  std::string script = "complete -c cupost -f\n";
  for (const CommandHelp& command : commands) {
    script += formatted("complete -c cupost -n __fish_use_subcommand -a {} -d '{}'\n", command.name,
                        escaped(command.summary));
    for (const OptionHelp& option : command.options) {
      script += formatted("complete -c cupost -n '__fish_seen_subcommand_from {}'", command.name);
      for (const std::string& name : option.names) {
        script += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      }
      script += ' ' + fish_action(option) +
                (option.names.empty() ? "\n" : formatted(" -d '{}'\n", escaped(option.help)));
    }
  }
  return script;
}

}  // namespace cupost::cli
