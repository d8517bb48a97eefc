// The filter `tap`.
#pragma once

#include "cuda/graph/filter.hpp"

namespace cupost::tap {

std::shared_ptr<const Asset> load(const Filter& filter);
void plan(const Filter& filter, GraphBuilder& builder);

/// For a reload, with all filters of the old config and of the new: ends the waits of each tap that is no
/// longer there in mode every. Call it before preparing the new chains, which may wait for a stream that a
/// tap holds.
void end_obsolete_waits(const Chain& before, const Chain& after);

}  // namespace cupost::tap
