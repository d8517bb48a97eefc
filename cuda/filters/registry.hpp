// Every filter there is, and the way from a chain to a graph. Thread safe.
#pragma once

#include "cuda/graph/graph.hpp"

namespace cupost {

/// By name.
const std::vector<FilterType>& filter_types();

/// Null for an unknown name. Letter case does not matter.
const FilterType* find_filter_type(std::string_view name);

/// The kernels of all built-in stages, and those that complete a frame.
const std::shared_ptr<const Module>& built_in_kernels();

/// Reads no file and touches no device. Throws an Error if a filter cannot work at the size that it gets.
Graph make_graph(const Chain& chain, const FrameFormat& input, const GraphOptions& options = {});

}  // namespace cupost
