#include "tools/cli/manual.hpp"

#include "common/spelling.hpp"
#include "common/text.hpp"

namespace cupost::cli {
namespace {

constexpr const char* kOpening = R"(.SH NAME
cupost \- run CUDA filters on the frames of unmodified Vulkan applications
.SH SYNOPSIS
.B cupost
.I command
.RI [ options ]
.SH DESCRIPTION
cupost is a Vulkan layer, VK_LAYER_CUPOST_filters, that runs a chain of filters on what an application
shows or reads back.
This command starts applications under it, controls running ones, and runs the same chains on picture files.
.PP
A chain comes from a JSON config, or in the short form: filters separated by commas, each with its parameters
after colons, as in
.BR cas:sharpness=0.6,lut:file=warm.cube .
.SH COMMANDS
)";

constexpr const char* kClosing = R"(.SH ENVIRONMENT
.TP
.B CUPOST
1 enables the layer, as does naming it in VK_INSTANCE_LAYERS or VK_LOADER_LAYERS_ENABLE.
.TP
.B CUPOST_DISABLE
1 keeps the layer out, whatever else is set.
.TP
.B CUPOST_CONFIG
The config file.
.TP
.B CUPOST_FILTERS
A chain in the short form, which replaces the config's filters.
.TP
.B CUPOST_ROUTE
auto, fastest, interop, inline or cpu; replaces the config's route.
.TP
.BR CUPOST_LOG ", " CUPOST_LOG_FILE
The log's level (off, error, warn, info or debug), and a file to take it instead of standard error.
.TP
.B CUPOST_STATS
A file that gets the statistics as JSON when the application destroys its device.
.SH FILES
.TP
.I ~/.config/cupost/config.json
The config, unless CUPOST_CONFIG is set.
XDG_CONFIG_HOME is searched, and then XDG_CONFIG_DIRS.
A running application takes up changes when the file is saved.
.TP
.I ~/.config/cupost/presets/
Your own presets.
.TP
.I PREFIX/share/cupost/config.schema.json
The config's JSON Schema, for editors.
.SH EXIT STATUS
0 if done, 1 if failed, 2 for wrong usage.
.B cupost run
gives the application's own.
.SH SEE ALSO
The full manual is in
.IR PREFIX/share/doc/cupost .
)";

std::string roff(std::string_view text) {
  return "\\&" + joined(split(joined(split(text, '\\'), "\\e"), '-'), "\\-");
}

}  // namespace

std::string manual_page(const std::vector<CommandHelp>& commands, const std::string& version) {
  std::string page = formatted(".TH CUPOST 1 \"\" \"cupost {}\" \"User Commands\"\n{}", version, kOpening);
  for (const CommandHelp& command : commands) {
    page += formatted(".SS cupost {}\n{}.\n", command.name, roff(command.summary));
    for (const OptionHelp& option : command.options) {
      const std::string value = option.choices.empty() ? option.value : joined(option.choices, "|");
      page += formatted(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}.\n", roff(joined(option.names, ", ")),
                        option.names.empty() || value.empty() ? "" : " ", roff(value), roff(option.help));
    }
    page += ".PP\n.EX\n";
    for (const std::string& example : split(command.examples, '\n')) page += roff(example) + '\n';
    page += ".EE\n";
  }
  return page + kClosing;
}

}  // namespace cupost::cli
