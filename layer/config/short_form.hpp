// A chain on one line, such as `cas:sharpness=0.6,lut:file=warm.cube`. Thread safe.
#pragma once

#include <string>
#include <string_view>

#include "common/json.hpp"

namespace cupost {

/// The list that the config's `filters` would hold, with words for values. `none` is the empty list.
/// Throws an Error that starts with `name`.
Json parse_short_form(std::string_view text, const std::string& name);

/// The reverse, with quotes where a value needs them.
std::string short_form_of(const Json& filters);

}  // namespace cupost
