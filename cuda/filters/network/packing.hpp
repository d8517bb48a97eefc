// A network's constants, laid out as its kernels read them.
#pragma once

#include "cuda/filters/network/kernels/operators.hpp"
#include "cuda/filters/network/schedule.hpp"
#include "cuda/graph/pass.hpp"

namespace cupost::network {

/// Where one group's arrays start in the table. Each kind of group has some of them.
struct PackedGroup {
  size_t epilogue = 0, weights = 0, tasks = 0, taps = 0;
  int task_count = 0, blocks = 0;
  size_t steps = 0;  ///< of all tasks together
};

struct Packed {
  static constexpr size_t kMostBytes = size_t{256} << 20;

  Bytes table;
  std::vector<PackedGroup> groups;
};

/// Throws an Error that names the layer where a weight is too large for a half float, or the table for its
/// limit.
Packed pack(const Model& model, const Schedule& schedule);

}  // namespace cupost::network
