// Says so when an application has run without the layer ever being loaded.
#pragma once

#include "tools/cli/process.hpp"

namespace cupost::cli {

/// For a process that is about to become the application. A process that is no child of it waits for the
/// layer's notice, and ends when that comes. It holds no descriptor but standard error, and remarks there if
/// the application, and all that it started, have ended without one.
class LoadWatcher {
 public:
  /// Adds to `variables` what the layer needs. Where nothing can watch, it does nothing.
  LoadWatcher(const std::string& program, Variables& variables);
  LoadWatcher(const LoadWatcher&) = delete;
  LoadWatcher& operator=(const LoadWatcher&) = delete;
  /// Runs only if the application could not be started, and calls the watch off.
  ~LoadWatcher();

 private:
  std::string token_;
};

}  // namespace cupost::cli
