// Translates vkBasalt's config.
#pragma once

#include "common/json.hpp"

namespace cupost::cli {

struct Translation {
  Json config;
  /// What has no equivalent, or only a rough one.
  std::vector<std::string> warnings;
  /// With any of these, the config is not to be used.
  std::vector<std::string> errors;
};

/// `path` names the file in messages, and relative paths start at its folder. Throws Error if it is no text.
Translation translate_vkbasalt(std::string_view bytes, const std::string& path);

}  // namespace cupost::cli
