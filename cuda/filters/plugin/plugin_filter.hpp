// The filter `plugin`.
#pragma once

#include "cuda/graph/filter.hpp"

namespace cupost::plugins {

std::shared_ptr<const Asset> load(const Filter& filter);
void plan(const Filter& filter, GraphBuilder& builder);

}  // namespace cupost::plugins
