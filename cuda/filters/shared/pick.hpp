// Moves whole pixels without mixing them: the stage behind crop, flip and the nearest method of resize.
#pragma once

#include "cuda/filters/authoring.hpp"

namespace cupost::filters::pick {

/// Pixel i comes from (start + i * step) / unit.
struct Axis {
  int start, step, unit;
  int last;  ///< of the input

  CUPOST_PORTABLE int source_of(int i) const {
    return clamped(unit == 1 ? start + i * step : (start + i * step) / unit, 0, last);
  }
};

/// The pixel under the output pixel's centre. On a border between two it is the first.
constexpr Axis nearest(int from, int to) { return {from - 1, 2 * from, 2 * to, from - 1}; }

struct Pick : ResampleStage {
  static constexpr bool only_moves = true;
  static constexpr bool is_brief = true;
  static constexpr bool is_batched = true;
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
