// cupost import
#include <filesystem>

#include "common/files.hpp"
#include "layer/config/locations.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/cli/vkbasalt.hpp"

namespace cupost::cli {

int import_vkbasalt(const ImportOptions& options) {
  const Translation translation = translate_vkbasalt(read_file(options.input, kLargestConfig), options.input);
  if (!tell_problems({.errors = translation.errors, .warnings = translation.warnings})) return kFailed;
  if (options.output.empty()) {
    print_text(translation.config.pretty());
    return kDone;
  }
  if (exists(options.output) && !options.force) {
    fail("{}: exists already; --force replaces it", options.output);
  }
  std::error_code told_by_writing;
  std::filesystem::create_directories(folder_of(options.output), told_by_writing);
  write_output(options.output, translation.config.pretty());
  remark("wrote {}", options.output);
  return kDone;
}

}  // namespace cupost::cli
