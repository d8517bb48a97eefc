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
  return light::srgb_to_linear(source.at(dx, dy).g);
}

/// The same, within Smooth::near.
template <class Source>
CUPOST_PORTABLE float near_luma_at(const Source& source, int dx, int dy) {
  if constexpr (kKeepsMeasures<Source>)
    return source.measure(dx, dy);
  else
    return luma_at(source, dx, dy);
}

struct Smooth : NearStage<8> {
  struct Params {
    float subpixel;
    float edge_threshold;
    float edge_threshold_min;
  };

  static CUPOST_PORTABLE float measure(Rgb color) { return light::srgb_to_linear(color.g); }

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
    const int along_x = edge.side_x == 0 ? direction : 0;
    const int along_y = direction - along_x;
    const auto pair_at = [&](int distance, bool is_near) {
      const int dx = along_x * distance;
      const int dy = along_y * distance;
      if (is_near)
        return near_luma_at(source, dx, dy) + near_luma_at(source, dx + edge.side_x, dy + edge.side_y);
      return luma_at(source, dx, dy) + luma_at(source, dx + edge.side_x, dy + edge.side_y);
    };
    const auto ends = [&](float step) { return absolute(step) + kTie >= edge.tolerance; };
    float step = 0;
    CUPOST_UNROLL
    for (int whole = 1; whole <= 6; ++whole) {
      const float pair = pair_at(whole, true);
      step = (whole < 6 ? pair / 2 : (pair + pair_at(whole + 1, true)) / 4) - edge.luma;
      if (ends(step)) return {static_cast<float>(whole) + (whole < 6 ? 0 : 0.5F), step};
    }
    CUPOST_ROLLED
    for (int whole = 8; whole <= 18; whole += whole < 14 ? 2 : 4) {
      step = (pair_at(whole, false) + pair_at(whole + 1, false)) / 4 - edge.luma;
      if (ends(step)) return {static_cast<float>(whole) + 0.5F, step};
    }
    return {26.5F, step};
  }

  /// How far the pixel lies from the middle of the edge's stair step, if it is on the step's outer side.
  template <class Source>
  static CUPOST_PORTABLE float stair_share(const Source& source, const Edge& edge, float middle) {
    End back{}, ahead{};
    CUPOST_ROLLED
    for (int direction = -1; direction <= 1; direction += 2) {
      back = ahead;
      ahead = find_end(source, edge, direction);
    }
    const End nearer = back.distance < ahead.distance ? back : ahead;
    if ((nearer.step < 0) == (middle < edge.luma)) return 0;
    return 0.5F - nearer.distance / (back.distance + ahead.distance);
  }

  template <class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& pixel) {
    const Rgb color = source.at(0, 0);
    // Green has the order of the luma, so without measures it takes only two conversions to find a flat
    // place.
    const auto rank_at = [&](int dx, int dy) {
      return kKeepsMeasures<Source> ? near_luma_at(source, dx, dy) : source.at(dx, dy).g;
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
    const float up_left = near_luma_at(source, -1, -1), up_right = near_luma_at(source, 1, -1);
    const float down_left = near_luma_at(source, -1, 1), down_right = near_luma_at(source, 1, 1);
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
                    absolute(across - middle) / 4};

    const Rgb beside = source.at(edge.side_x, edge.side_y);
    const float contrast = saturated(absolute(around - middle) / range);
    const float speck = contrast * contrast * (3 - 2 * contrast);
    const float share = greater(stair_share(source, edge, middle), speck * speck * params.subpixel);
    const Rgb own{light::srgb_to_linear(color.r), middle, light::srgb_to_linear(color.b)};
    const Rgb other{light::srgb_to_linear(beside.r), across, light::srgb_to_linear(beside.b)};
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
