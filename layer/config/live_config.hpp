// The config as the filtering sees it, which changes while the application runs. Thread safe.
#pragma once

#include <memory>

#include "layer/config/config.hpp"

namespace cupost {

class LiveConfig {
 public:
  virtual ~LiveConfig() = default;

  /// The last good one. It takes a lock, so it is not for every frame.
  virtual std::shared_ptr<const LoadedConfig> config() const = 0;
  /// Whether filtering is switched on, without a lock.
  virtual bool is_enabled() const = 0;
};

}  // namespace cupost
