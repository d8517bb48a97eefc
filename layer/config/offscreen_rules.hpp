// The config's `offscreen` list.
#pragma once

#include "layer/config/chain_reader.hpp"

namespace cupost {

std::vector<OffscreenRule> read_offscreen_rules(const Field& list, ChainReader& chains,
                                                ChainReader::Depth depth);

}  // namespace cupost
