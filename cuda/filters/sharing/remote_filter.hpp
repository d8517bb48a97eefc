// The filter `remote`. Thread safe.
#pragma once

#include "cuda/filters/sharing/settings.hpp"

namespace cupost::sharing {

void plan_remote(const Filter& filter, GraphBuilder& builder);

/// Whether a server has asked for results of another size since the last call, so that chains are to be
/// planned again.
bool have_result_sizes_changed();

}  // namespace cupost::sharing
