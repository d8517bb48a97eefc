#pragma once

#include "cuda/filters/shared/pick.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/texel/planes.hpp"
#endif

namespace cupost::filters::crop {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  const Extent whole = builder.format().size();
  const auto cut = [&](const char* start_name, const char* size_name, uint32_t side) {
    const int start = filter.integer(start_name);
    const int last = static_cast<int>(side) - 1;
    const int size = filter.integer(size_name) != 0 ? filter.integer(size_name) : last + 1 - start;
    if (start > last || start + size - 1 > last) {
      fail("filter crop: {} {} and {} {} reach past the edge of a {}x{} picture", start_name, start,
           size_name, filter.integer(size_name), whole.width, whole.height);
    }
    return std::pair(pick::Axis{start, 1, 1, last}, static_cast<uint32_t>(size));
  };
  const auto [across, width] = cut("x", "width", whole.width);
  const auto [down, height] = cut("y", "height", whole.height);
  if (Extent{width, height} == whole) return;
  builder.add<pick::Pick>({across, down}, {width, height});
  texel::move_planes(builder, across, down);
}

inline FilterType declare() {
  return {
      .name = "crop",
      .summary = "Keeps a rectangle of the picture.",
      .details =
          "The filters after it see the smaller picture; see [Sizes](#sizes). A rectangle that reaches past "
          "the picture's edge is an error.",
      .parameters = {Parameter::integer("x", 0, 0, kLargestSide - 1, "The first column that is kept."),
                     Parameter::integer("y", 0, 0, kLargestSide - 1, "The first row that is kept."),
                     Parameter::integer("width", 0, 0, kLargestSide, "In pixels; 0 goes to the right edge."),
                     Parameter::integer("height", 0, 0, kLargestSide, "In pixels; 0 goes to the bottom.")},
      .plan = plan};
}
#endif

}  // namespace cupost::filters::crop
