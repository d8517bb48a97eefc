// From a network's groups of layers to passes for one size of picture.
#pragma once

#include "cuda/filters/network/packing.hpp"
#include "cuda/graph/graph_builder.hpp"

namespace cupost::network {

/// The tensors' sizes for the picture, or else for a slightly larger one: a model that halves its tensors
/// needs sides that are multiples of something. Throws what tensor_sizes() throws for the picture itself.
std::vector<Extent> fitting_sizes(const Model& model, Extent picture);

/// `table` is where Packed::table will lie. Throws Error.
void add_passes(const Model& model, const Schedule& schedule, const Packed& packed, Table<char> table,
                GraphBuilder& builder);

}  // namespace cupost::network
