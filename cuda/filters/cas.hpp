// Contrast Adaptive Sharpening, by Timothy Lottes at AMD.
#pragma once

#include "cuda/filters/shared/extremes.hpp"

namespace cupost::filters::cas {

/// One channel of three pixels in a row. Rows are shared between a pixel and the one below.
template <bool InRange>
struct Row {
  float left, middle, right;
  CUPOST_PORTABLE float low() const { return least<InRange>(left, middle, right); }
  CUPOST_PORTABLE float high() const { return most<InRange>(left, middle, right); }
};

template <bool Hdr>
struct Sharpen : TileStage<1, 1> {
  struct Params {
    float peak;
  };

  template <bool InRange>
  static CUPOST_PORTABLE float channel(float peak, Row<InRange> above, Row<InRange> row, Row<InRange> below) {
    const float box_low = least<InRange>(above.low(), row.low(), below.low());
    const float box_high = most<InRange>(above.high(), row.high(), below.high());
    const float low = box_low + least<InRange>(above.middle, below.middle, row.low());
    const float high = box_high + most<InRange>(above.middle, below.middle, row.high());
    const float room = lesser(saturated(low), saturated(2 - high));
    const float amount = room * inverse_root(room * high + 1e-20F);  // sqrt(room / high)
    const float ring = (above.middle + below.middle) + (row.left + row.right);
    const float sharp = (row.middle * peak - ring * amount) / (peak - 4 * amount);
    if constexpr (Hdr) return clamped(sharp, box_low, box_high);
    if constexpr (InRange) return saturated(sharp);
    // The overshoot is clipped; a value that came in outside 0 to 1 is not.
    return saturated(sharp) + (row.middle - saturated(row.middle));
  }

  template <class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& /*pixel*/) {
    constexpr bool kInRange = kIsInUnitRange<Source>;
    const Rgb a = source.at(-1, -1), b = source.at(0, -1), c = source.at(1, -1);
    const Rgb d = source.at(-1, 0), e = source.at(0, 0), f = source.at(1, 0);
    const Rgb g = source.at(-1, 1), h = source.at(0, 1), i = source.at(1, 1);
    return {channel<kInRange>(params.peak, {a.r, b.r, c.r}, {d.r, e.r, f.r}, {g.r, h.r, i.r}),
            channel<kInRange>(params.peak, {a.g, b.g, c.g}, {d.g, e.g, f.g}, {g.g, h.g, i.g}),
            channel<kInRange>(params.peak, {a.b, b.b, c.b}, {d.b, e.b, f.b}, {g.b, h.b, i.b})};
  }
};

using Stages = StageList<Sharpen<false>, Sharpen<true>>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  const float peak = 8 - 3 * filter.number("sharpness");
  if (builder.format().is_hdr()) {
    builder.add<Sharpen<true>>({peak});
  } else {
    builder.add<Sharpen<false>>({peak});
  }
}

inline FilterType declare() {
  return {.name = "cas",
          .summary = "Contrast Adaptive Sharpening: sharpens soft detail and spares hard edges.",
          .details =
              "By Timothy Lottes (AMD). For each channel, `low` is the least value of the five-pixel cross "
              "plus the least of the 3x3 box, and `high` the same of the greatest. With "
              "`w = -sqrt(min(low, 2 - high) / high) / (8 - 3 sharpness)`, the result is "
              "`(centre + w * (sum of the four neighbours)) / (1 + 4 w)`. HDR images are sharpened in PQ, "
              "and the result stays within the range of the box, so that highlights get no halo.",
          .parameters = {Parameter::number("sharpness", 0.4, 0, 1, "From mild to strong, as in vkBasalt.")},
          .light = Light::bounded,
          .plan = plan};
}
#endif

}  // namespace cupost::filters::cas
