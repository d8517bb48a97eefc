#pragma once

#include "cuda/graph/graph.hpp"

namespace cupost {

/// Sets each transient image's offset, and the graph's `transient_bytes`. Two images share memory only if the
/// last pass that names one comes before the first that names the other.
void place_transient_images(Graph& graph);

}  // namespace cupost
