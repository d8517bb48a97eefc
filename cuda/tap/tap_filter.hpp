// The filter `tap`.
#pragma once

#include "cuda/model/filter.hpp"

namespace cupost::tap {

std::shared_ptr<const Asset> load(const Filter& filter);
void plan(const Filter& filter, PlanBuilder& builder);

}  // namespace cupost::tap
