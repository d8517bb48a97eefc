// The filter `tap`.
#pragma once

#include "cuda/filters/sharing/settings.hpp"

namespace cupost::sharing {

void plan_tap(const Filter& filter, GraphBuilder& builder);

}  // namespace cupost::sharing
