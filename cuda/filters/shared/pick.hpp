// Moves whole pixels without mixing them: the stage behind crop, flip and the nearest method of resize.
#pragma once

#include "cuda/filters/authoring.hpp"

namespace cupost::filters::pick {

/// Pixel i comes from (start + i * step) / kOne.
struct Axis {
  static constexpr int kOne = 1 << 16;
  int start, step;
  int last;  ///< of the input

  CUPOST_PORTABLE int source_of(int i) const { return clamped((start + i * step) >> 16, 0, last); }
};

struct Pick : ResampleStage {
  static constexpr bool only_moves = true;
  struct Params {
    Axis across, down;
  };

  template <class Source>
  static CUPOST_PORTABLE Texel apply(const Params& params, const Source& source, const Pixel& pixel) {
    return source.texel(params.across.source_of(pixel.x), params.down.source_of(pixel.y));
  }
};

using Stages = StageList<Pick>;

}  // namespace cupost::filters::pick
