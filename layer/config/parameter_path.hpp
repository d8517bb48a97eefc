// How a value in a config is named from outside: ID.PARAMETER, or RULE/ID.PARAMETER. Thread safe.
#pragma once

#include "layer/config/field.hpp"

namespace cupost {

/// Whether a path can spell this as a filter's id or a rule's name.
bool is_path_name(std::string_view text);
/// The same for a key of the config. Notes an error if not.
std::optional<std::string> read_path_name(const Field& field);

/// The place of the rule with this name or number. Throws Error.
size_t find_rule(const Config& config, std::string_view typed);

struct ParameterPlace {
  Filter* filter;         ///< within the config that was searched
  std::string parameter;  ///< as typed: the filter may have none of that name
};

/// RULE is a rule's name or number. Without it, the top-level chain is searched, and then all rules. Throws
/// an Error, which does not repeat the path, unless exactly one filter fits.
ParameterPlace follow_path(std::string_view path, Config& config);

}  // namespace cupost
