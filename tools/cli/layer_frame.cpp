#include "tools/cli/layer_frame.hpp"

#include "common/files.hpp"
#include "common/spelling.hpp"
#include "common/text.hpp"
#include "layer/config/locations.hpp"
#include "tools/cli/layers.hpp"

namespace cupost::cli {
namespace {

/// Room for a GPU to compile the kernels from PTX.
constexpr std::chrono::seconds kPatience{300};

std::string words_of(const Outcome& outcome) { return joined(split(trimmed(outcome.errors), '\n'), "; "); }

Outcome probe(std::vector<std::string> arguments, const Variables& variables) {
  arguments.insert(arguments.begin(), installed("libexec/cupost/cupost-probe"));
  Outcome outcome = run_to_end(arguments, variables, kPatience);
  if (!outcome.failure.empty()) fail("a Vulkan test program {}: {}", outcome.failure, words_of(outcome));
  return outcome;
}

}  // namespace

void filter_through_layer(Image& image, const Json& filters, RouteName route, bool fuse) {
  const TemporaryFolder folder;
  const Json config = Json::object({{"route", to_string(route)},
                                    {"fuse", fuse},
                                    {"filters", filters},
                                    {"deadline_ms", 1000.0 * kPatience.count()}});
  write_file_atomically(folder.file("config.json"), config.compact());
  write_file_atomically(folder.file("in.raw"),
                        {reinterpret_cast<const char*>(image.bytes.data()), image.bytes.size()});

  Variables variables = layer_variables(true);
  for (const char* name :
       {"CUPOST_DISABLE", "CUPOST_FILTERS", "CUPOST_ROUTE", "CUPOST_LOG_FILE", "CUPOST_LIST_IMAGES",
        "CUPOST_DISPLAY_SIZE", "CUPOST_DISPLAY_FORMAT", "CUPOST_DISPLAY_COLOR_SPACE", "CUPOST_DISPLAY_FRAME",
        "ENABLE_VKBASALT", "MANGOHUD"}) {
    variables[name] = "";
  }
  variables.insert({{"CUPOST_CONFIG", folder.file("config.json")},
                    {"CUPOST_STATS", folder.file("stats.json")},
                    {"CUPOST_DISPLAY_SAVE", folder.file("out.raw")},
                    {"CUPOST_LOG", "warn"}});
  const Outcome outcome = probe({"show", folder.file("in.raw"), formatted("{}x{}", image.width, image.height),
                                 image.bits == 16 ? "R16G16B16A16_UNORM" : "R8G8B8A8_UNORM"},
                                variables);

  const std::string stats_path = folder.file("stats.json");
  const Json stats =
      exists(stats_path) ? parse_json(read_file(stats_path, kLargestConfig), stats_path) : Json();
  if (stats["frames_filtered"].number() < 1 || stats["route"].text != to_string(route)) {
    fail("the {} route did not filter the frame: {}", to_string(route),
         outcome.errors.empty() ? "the layer was not loaded" : words_of(outcome));
  }
  const std::string shown = read_file(folder.file("out.raw"), image.bytes.size());
  if (shown.size() != image.bytes.size()) fail("the virtual display saved only a part of the frame");
  image.bytes.assign(shown.begin(), shown.end());
}

Json vulkan_devices() {
  const std::string output = probe({"devices"}, {{"CUPOST_DISABLE", "1"}}).output;
  return parse_json(output, "the list of Vulkan devices");
}

}  // namespace cupost::cli
