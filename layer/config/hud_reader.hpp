// The config's `hud`.
#pragma once

#include "layer/config/field.hpp"

namespace cupost {

/// The mask is read only with `opens_files`.
std::optional<Hud> read_hud(const Field& field, bool opens_files);

}  // namespace cupost
