// What a filter's file includes. Its stages are compiled for the GPU and for the host; its declaration,
// which it puts under CUPOST_DECLARE_FILTERS, only into the registry.
#pragma once

#include "cuda/device/stage.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "common/text.hpp"
#include "cuda/graph/graph_builder.hpp"

namespace cupost::filters {

/// A triple parameter as a colour.
inline Rgb rgb_of(const Filter& filter, std::string_view name) {
  const auto [red, green, blue] = filter.triple(name);
  return {red, green, blue};
}

}  // namespace cupost::filters
#endif
