#pragma once

#include "cuda/filters/authoring.hpp"

namespace cupost::filters::invert {

struct Invert : PixelStage {
  struct Params {};
  static CUPOST_PORTABLE Rgb apply(const Params& /*params*/, Rgb color, const Pixel& /*pixel*/) {
    return gray(1) - color;
  }
};

using Stages = StageList<Invert>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& /*filter*/, GraphBuilder& builder) {
  if (builder.format().color_space == ColorSpace::hdr10) {
    builder.skip("on HDR10 it would turn black into 10,000 nits");
  } else {
    builder.add<Invert>({});
  }
}

inline FilterType declare() {
  return {.name = "invert",
          .summary = "The negative of the picture.",
          .details =
              "Each stored channel `v` becomes `1 - v`. On scRGB the result is not clipped. "
              "On HDR10 the filter is skipped.",
          .handles_hdr = false,
          .plan = plan};
}
#endif

}  // namespace cupost::filters::invert
