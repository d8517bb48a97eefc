// Changing values in a config that is in use, as `cupost set` does. Thread safe.
#pragma once

#include "common/json.hpp"
#include "layer/config/config.hpp"

namespace cupost {

struct NewValues {
  /// An object whose keys are parameters' paths. Text takes the type that its parameter wants.
  Json values = Json::object();
  /// Where a relative file starts; if empty, at the folder that the application started in.
  std::string folder;
  /// For a program that sets values in every step: the log has them only at its level debug.
  bool is_quiet = false;
};

/// A copy of `loaded` with those values, and with a budget of its own as after a reload. Filters that change
/// are loaded again, which may take time. Bad input never throws: the result then has errors, each naming its
/// path, and is not fit to run.
LoadedConfig with_new_values(const LoadedConfig& loaded, const NewValues& request);

}  // namespace cupost
