// The config's `offscreen` list, and its `depth`, which matches images as a rule does.
#pragma once

#include "layer/config/chain_reader.hpp"

namespace cupost {

std::optional<PlaneRule> read_window_depth(const Field& field);

std::vector<OffscreenRule> read_offscreen_rules(const Field& list, ChainReader& chains,
                                                ChainReader::Depth depth);

}  // namespace cupost
