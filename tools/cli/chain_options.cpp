#include "common/spelling.hpp"
#include "tools/cli/commands.hpp"

namespace cupost::cli {

ConfigSource ChainOptions::source() const {
  ConfigSource source = ConfigSource::from_environment();
  if (!config.empty()) {
    source.file = config;
    source.filters = {};
  }
  if (filters) source.filters = {trimmed(*filters).empty() ? "none" : *filters, "--filters"};
  if (!route.empty()) source.route = {route, "--route"};
  return source;
}

ConfigSource ChainOptions::own_source() const {
  ConfigSource own = source();
  if (filters) own.file = config;
  return own;
}

}  // namespace cupost::cli
