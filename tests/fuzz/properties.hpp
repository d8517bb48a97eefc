// How a target states what must hold for any input.
#pragma once

#include <stdexcept>
#include <string_view>

#include "common/text.hpp"

namespace cupost::fuzz {

inline void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

/// False if `parse` throws an Error, whose message must start with `name`.
template <class Parse>
bool accepts(std::string_view name, Parse parse) {
  try {
    parse();
    return true;
  } catch (const Error& error) {
    require(std::string_view(error.what()).starts_with(name), "a refusal names its source");
    return false;
  }
}

}  // namespace cupost::fuzz
