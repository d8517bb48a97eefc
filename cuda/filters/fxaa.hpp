#pragma once

#include "cuda/device/light.hpp"
#include "cuda/filters/authoring.hpp"

namespace cupost::filters::fxaa {

/// The algorithm's comparisons often tie exactly. This margin settles them as exact arithmetic would, and so
/// alike on every route.
constexpr float kTie = 1e-6F;

/// The stage decodes what it reads by itself: most pixels need two values in linear light, and a pass to
/// convert the whole picture would cost more than the filter.
template <class Source>
CUPOST_PORTABLE float luma_at(const Source& source, int dx, int dy) {
  if constexpr (kKeepsMeasures<Source>)
    return source.measure(dx, dy);
  else
    return light::srgb_to_linear(source.at(dx, dy).g);
}

template <class Source>
CUPOST_PORTABLE float linear(const Source& source, float channel) {
  if constexpr (kKeepsMeasures<Source>)
    return source.measure_of(channel);
  else
    return light::srgb_to_linear(channel);
}

template <class Source>
CUPOST_PORTABLE Rgb own_color(const Source& source) {
  if constexpr (kKeepsMeasures<Source>)
    return source.color;
  else
    return source.at(0, 0);
}

struct Smooth : NearStage<20> {
  struct Params {
    float subpixel;
    float edge_threshold;
    float edge_threshold_min;
  };

  static CUPOST_PORTABLE float measure(float channel) { return light::srgb_to_linear(channel); }

  /// The edge lies between this pixel and its neighbour at (side_x, side_y).
  struct Edge {
    int side_x, side_y;
    float luma;
    float tolerance;
  };

  struct End {
    float distance;
    float step;  ///< from the edge's luma to the luma there
  };

  /// Walks along the edge until its luma changes: to 1, 2, 3, 4, 5, 6.5, 8.5, ... 14.5, 18.5 and 26.5 pixels.
  template <class Source>
  static CUPOST_PORTABLE End find_end(const Source& source, const Edge& edge, int direction) {
    const int along_x = edge.side_x == 0 ? 1 : 0, along_y = 1 - along_x;
    const auto luma_from = [&](int dx, int dy, int count) {
      if constexpr (kKeepsMeasures<Source>)
        return source.measure(dx, dy, along_x, along_y, count);
      else
        return luma_at(source, dx + along_x * count, dy + along_y * count);
    };
    const auto pair_at = [&](int distance) {
      return luma_from(0, 0, direction * distance) +
             luma_from(edge.side_x, edge.side_y, direction * distance);
    };
    const auto ends = [&](float step) { return absolute(step) >= edge.tolerance; };
    // Some lane of a warp nearly always takes these steps, so a GPU takes them without branches, last first.
    constexpr int kAtOnce = kKeepsMeasures<Source> ? 4 : 0;
    End end{};
    CUPOST_UNROLL
    for (int whole = kAtOnce; whole >= 1; --whole) {
      const float step = pair_at(whole) / 2 - edge.luma;
      if (ends(step)) end = {static_cast<float>(whole), step};
    }
    if (end.distance != 0) return end;
    float step = 0;
    CUPOST_UNROLL
    for (int whole = kAtOnce + 1; whole <= 5; ++whole) {
      step = pair_at(whole) / 2 - edge.luma;
      if (ends(step)) return {static_cast<float>(whole), step};
    }
    CUPOST_ROLLED
    for (int whole = 6; whole <= 18; whole += whole < 14 ? 2 : 4) {
      step = (pair_at(whole) + pair_at(whole + 1)) / 4 - edge.luma;
      if (ends(step)) return {static_cast<float>(whole) + 0.5F, step};
    }
    return {26.5F, step};
  }

  /// How far the pixel lies from the middle of the edge's stair step, if it is on the step's outer side.
  template <class Source>
  static CUPOST_PORTABLE float stair_share(const Source& source, const Edge& edge, float middle) {
    const End back = find_end(source, edge, -1), ahead = find_end(source, edge, 1);
    const End nearer = back.distance < ahead.distance ? back : ahead;
    if ((nearer.step < 0) == (middle < edge.luma)) return 0;
    return 0.5F - nearer.distance / (back.distance + ahead.distance);
  }

  template <class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& pixel) {
    const Rgb color = own_color(source);
    // Green has the order of the luma, so without measures it takes only two conversions to find a flat
    // place.
    const auto rank_at = [&](int dx, int dy) {
      return kKeepsMeasures<Source> ? luma_at(source, dx, dy) : source.at(dx, dy).g;
    };
    const auto luma_of = [](float rank) {
      return kKeepsMeasures<Source> ? rank : light::srgb_to_linear(rank);
    };
    const float cross[] = {rank_at(0, -1), rank_at(0, 1), rank_at(-1, 0), rank_at(1, 0), rank_at(0, 0)};
    const float high =
        luma_of(greater(greater(greater(cross[0], cross[1]), greater(cross[2], cross[3])), cross[4]));
    const float low =
        luma_of(lesser(lesser(lesser(cross[0], cross[1]), lesser(cross[2], cross[3])), cross[4]));
    const float range = high - low;
    const float threshold = greater(params.edge_threshold_min, high * params.edge_threshold);
    if (range < greater(threshold, kTie)) return color;

    const float middle = luma_of(cross[4]);
    const float up = luma_of(cross[0]), down = luma_of(cross[1]);
    const float left = luma_of(cross[2]), right = luma_of(cross[3]);
    const float up_left = luma_at(source, -1, -1), up_right = luma_at(source, 1, -1);
    const float down_left = luma_at(source, -1, 1), down_right = luma_at(source, 1, 1);
    const auto bend = [](float a, float b, float c) { return absolute(a + c - 2 * b); };
    const float around = (2 * (up + down + left + right) + up_left + up_right + down_left + down_right) / 12;
    const float level =
        bend(up_left, left, down_left) + 2 * bend(up, middle, down) + bend(up_right, right, down_right);
    const float upright =
        bend(up_left, up, up_right) + 2 * bend(left, middle, right) + bend(down_left, down, down_right);
    const bool is_level = level + 4 * kTie * (absolute(around) + absolute(high)) >= upright;
    const float before = is_level ? up : left;
    const float after = is_level ? down : right;
    const int side = absolute(before - middle) + kTie >= absolute(after - middle) ? -1 : 1;
    const float across = side < 0 ? before : after;
    const Edge edge{is_level ? 0 : side, is_level ? side : 0, (middle + across) / 2,
                    absolute(across - middle) / 4 - kTie};

    const Rgb beside = source.at(edge.side_x, edge.side_y);
    const float contrast = saturated(absolute(around - middle) / range);
    const float speck = contrast * contrast * (3 - 2 * contrast);
    const float share = greater(stair_share(source, edge, middle), speck * speck * params.subpixel);
    const Rgb own{linear(source, color.r), middle, linear(source, color.b)};
    const Rgb other{linear(source, beside.r), across, linear(source, beside.b)};
    return light::LinearToSrgb::apply({}, mix(own, other, share), pixel);
  }
};

using Stages = StageList<Smooth>;

#ifdef CUPOST_DECLARE_FILTERS
inline void plan(const Filter& filter, GraphBuilder& builder) {
  builder.add<Smooth>(
      {filter.number("subpixel"), filter.number("edge_threshold"), filter.number("edge_threshold_min")});
}

inline FilterType declare() {
  return {
      .name = "fxaa",
      .summary = "Fast approximate anti-aliasing: smooths jagged edges.",
      .details =
          "FXAA 3.11 by Timothy Lottes (NVIDIA), as vkBasalt runs it: at its highest quality, in linear "
          "light, with green as the luma. It finds each edge's direction and ends, and blends the pixel with "
          "its neighbour across the edge.",
      .parameters = {Parameter::number("subpixel", 0.75, 0, 1, "How much single-pixel detail is softened."),
                     Parameter::number("edge_threshold", 0.125, 0, 1,
                                       "The least contrast of an edge, as a share of its brighter side."),
                     Parameter::number("edge_threshold_min", 0.0312, 0, 1,
                                       "The least contrast in the dark.")},
      .light = Light::display,
      .plan = plan};
}
#endif

}  // namespace cupost::filters::fxaa
