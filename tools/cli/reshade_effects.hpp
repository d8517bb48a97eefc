// The ReShade effects that a built-in filter reproduces.
#pragma once

#include <functional>
#include <optional>

#include "layer/config/field.hpp"

namespace cupost::cli {

/// The value that the user gave a uniform of this name.
using FindUniform = std::function<std::optional<Field>(const std::string&)>;

/// The filter's entry for the effect whose file has this name, without folder and ending. Throws an Error
/// that says why there is none.
Json built_in_for(std::string_view effect, const FindUniform& find);

}  // namespace cupost::cli
