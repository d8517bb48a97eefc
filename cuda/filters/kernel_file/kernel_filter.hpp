// The filter `kernel`.
#pragma once

#include "cuda/graph/filter.hpp"

namespace cupost::kernel_files {

std::vector<Parameter> parameters(const Filter& filter);
std::shared_ptr<const Asset> load(const Filter& filter);
void plan(const Filter& filter, GraphBuilder& builder);

}  // namespace cupost::kernel_files
