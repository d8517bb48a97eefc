// Which application this is, and whether a profile means it.
#pragma once

#include "layer/config/field.hpp"

namespace cupost {

/// Whether it shows other programs' frames, which are filtered already.
bool is_compositor(const Application& application);

enum class ProfileFit {
  none,
  any,    ///< the profile would take every application
  named,  ///< it has a pattern other than *, which fits
};

/// Checks a profile's `match` for mistakes too.
ProfileFit profile_fit(const Field& match, const Application& application);

}  // namespace cupost
