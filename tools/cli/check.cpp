// cupost check
#include "cuda/device/geometry.hpp"
#include "cuda/filters/registry.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/terminal.hpp"

namespace cupost::cli {
namespace {

/// What the layer would find out only once an application runs.
void note_what_cannot_run(const Config& config, const std::string& origin, std::vector<std::string>& errors) {
  if (config.route != RouteName::in_line) return;
  Chain stream_steps = config.filters;
  std::erase_if(stream_steps, [](const Filter& filter) { return !filter.type->needs_stream; });
  std::vector<std::string> parts = make_graph(stream_steps, {1, 1}).externals();
  for (const Filter& filter : config.filters) {
    const std::shared_ptr<const Module> module =
        filter.enabled && filter.asset ? filter.asset->module() : nullptr;
    if (module && module->code([] { return 90; }).shared_bytes > kMostSharedBytesInline) {
      parts.push_back(formatted("{}, with more than {} KiB of shared memory,", module->description(),
                                kMostSharedBytesInline / 1024));
    }
  }
  if (!config.offscreen.empty()) parts.emplace_back("offscreen rules");
  for (const std::string& part : parts) {
    errors.push_back(formatted("{}: {} cannot run on the inline route; use interop", origin, part));
  }
}

bool check_one(ConfigSource source) {
  source.files = ConfigSource::Files::all;
  LoadedConfig loaded = load_config(source, {});
  if (loaded.errors.empty()) {
    note_what_cannot_run(loaded.config, loaded.origin, loaded.errors);
    for (const auto& [line, profile] : loaded.other_profiles) {
      note_what_cannot_run(profile, formatted("{}, the profile at line {}", loaded.origin, line),
                           loaded.errors);
    }
  }
  if (!loaded.idle_reason.empty()) fail("nothing to check: {}", loaded.idle_reason);
  if (!tell_problems(loaded)) {
    remark("{} {} in {}", loaded.errors.size(), loaded.errors.size() == 1 ? "error" : "errors",
           loaded.origin);
    return false;
  }
  const Config& config = loaded.config;
  print("{}: ok; route {}, chain: {}{}", loaded.origin, to_string(config.route), describe(config.filters),
        config.offscreen.empty() ? "" : formatted("; offscreen rules: {}", config.offscreen.size()));
  return true;
}

}  // namespace

int check(const CheckOptions& options) {
  bool all_good = true;
  if (options.files.empty() || !options.chain.config.empty()) {
    all_good = check_one(options.chain.own_source());
  }
  for (const std::string& file : options.files) {
    ChainOptions chain = options.chain;
    chain.config = file;
    all_good = check_one(chain.own_source()) && all_good;
  }
  return all_good ? kDone : kFailed;
}

}  // namespace cupost::cli
