// What someone may have meant who names a filter that does not exist. Thread safe.
#pragma once

#include <string>
#include <vector>

namespace cupost {

/// As suggestion(), but it knows the filters' parameters and their names in other programs. `others` are
/// further names that may stand in that place.
std::string filter_suggestion(std::string_view typed, std::vector<std::string> others);

}  // namespace cupost
