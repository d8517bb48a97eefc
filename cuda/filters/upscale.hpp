#pragma once

#include "cuda/filters/network.hpp"
#include "cuda/filters/resize.hpp"

namespace cupost::filters::upscale {

/// Edge-adaptive spatial upsampling, by the formulas that Timothy Lottes published for AMD's FSR 1: a window
/// like Lanczos's over the twelve nearest pixels, which is drawn out along the edge that runs through them.
struct Easu : ResampleStage {
  struct Params {
    resize::Side across, down;
  };

  /// The gradient of the brightness, and how far it is a step (2) rather than a thin line or noise (0).
  struct Edge {
    float x, y, strength;
  };

  /// The weight of a pixel by its offset from the new pixel's centre.
  struct Window {
    CUPOST_PORTABLE explicit Window(Edge edge) {
      const float squared = edge.x * edge.x + edge.y * edge.y;
      const bool is_flat = squared < 1.0F / 32768;
      normal_x = is_flat ? 1 : edge.x * inverse_root(squared);
      normal_y = is_flat ? 0 : edge.y * inverse_root(squared);
      const float shaping = 0.25F * edge.strength * edge.strength;
      // Across a diagonal edge, the pixels lie closer together by the root of 2.
      across = mix(1, 1 / greater(absolute(normal_x), absolute(normal_y)), shaping);
      along = mix(1, 0.5F, shaping);
      lobe = mix(0.5F, 0.21F, shaping);
      reach = 1 / lobe;
    }

    CUPOST_PORTABLE float weight(float x, float y) const {
      const float u = (x * normal_x + y * normal_y) * across, v = (y * normal_x - x * normal_y) * along;
      const float squared = lesser(u * u + v * v, reach);
      const float base = 0.4F * squared - 1, fade = lobe * squared - 1;
      return (25.0F / 16 * base * base - 9.0F / 16) * fade * fade;
    }

    float normal_x, normal_y, across, along, lobe, reach;
  };

  /// 1 where three values in a row rise or fall, and 0 where they turn back. The floor keeps rounding noise
  /// in a flat area from counting as a slope.
  static CUPOST_PORTABLE float steadiness(float before, float middle, float after) {
    const float step = greater(greater(absolute(after - middle), absolute(middle - before)), 1.0F / 65536);
    const float share = saturated(absolute(after - before) / step);
    return share * share;
  }

  /// Of the 4 x 4 pixels around the new one, all but the corners count.
  static constexpr int kSide = 4;
  static CUPOST_PORTABLE bool is_corner(int i) { return i % kSide % 3 == 0 && i / kSide % 3 == 0; }

  template <class Source>
  static CUPOST_PORTABLE Texel apply(const Params& params, const Source& source, const Pixel& pixel) {
    const resize::Position x(params.across, pixel.x), y(params.down, pixel.y);
    Texel texels[kSide * kSide];
    float luma[kSide * kSide];
    CUPOST_UNROLL
    for (int i = 0; i < kSide * kSide; ++i) {
      if (is_corner(i)) continue;
      texels[i] = source.texel(clamped(x.first - 1 + i % kSide, 0, params.across.from - 1),
                               clamped(y.first - 1 + i / kSide, 0, params.down.from - 1));
      luma[i] = dot(texels[i].color, {0.5F, 1, 0.5F});
    }

    // The four in the middle give the edge, the alpha, and the range that stops ringing.
    constexpr int kMiddle = kSide + 1;
    Edge edge{};
    Rgb low = texels[kMiddle].color, high = low;
    float alpha = texels[kMiddle].alpha;
    CUPOST_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const int right = corner % 2, lower = corner / 2, i = kMiddle + lower * kSide + right;
      const float share = (right != 0 ? x.share : 1 - x.share) * (lower != 0 ? y.share : 1 - y.share);
      edge.x += share * (luma[i + 1] - luma[i - 1]);
      edge.y += share * (luma[i + kSide] - luma[i - kSide]);
      edge.strength += share * (steadiness(luma[i - 1], luma[i], luma[i + 1]) +
                                steadiness(luma[i - kSide], luma[i], luma[i + kSide]));
      low = lesser(low, texels[i].color);
      high = greater(high, texels[i].color);
      alpha += share * (texels[i].alpha - texels[kMiddle].alpha);
    }

    const Window window(edge);
    WeightedSum sum{};
    CUPOST_UNROLL
    for (int i = 0; i < kSide * kSide; ++i) {
      if (is_corner(i)) continue;
      const int column = i % kSide - 1, row = i / kSide - 1;
      const float weight =
          window.weight(static_cast<float>(column) - x.share, static_cast<float>(row) - y.share);
      sum = {sum.color + texels[i].color * weight, sum.weight + weight};
    }
    return {lesser(greater(sum.color * (1 / sum.weight), low), high), alpha};
  }
};

using Stages = StageList<Easu>;

#ifdef CUPOST_DECLARE_FILTERS
/// What `scale` is taken for when it is left out and there is no screen.
constexpr double kScaleWithoutScreen = 2;

inline std::shared_ptr<const Asset> load(const Filter& filter) {
  const double scale = filter.precise("scale");
  if (scale != 0 && scale < 1) {
    fail("scale {} would shrink the picture; give 1 to 4. To have a game draw less, set render_scale", scale);
  }
  return filter.text("method") == "network" ? network::Network::upscale() : nullptr;
}

/// No side gets shorter.
inline Extent size_after(const Filter& filter, const GraphBuilder& builder) {
  const Extent from = builder.format().size();
  const double given = filter.precise("scale");
  if (const std::optional<Extent> screen = builder.screen(); screen && given == 0) {
    return {std::max(from.width, screen->width), std::max(from.height, screen->height)};
  }
  const double scale = given != 0 ? given : kScaleWithoutScreen;
  const auto length = [scale](uint32_t side) { return static_cast<uint32_t>(std::nearbyint(side * scale)); };
  return {length(from.width), length(from.height)};
}

inline void plan(const Filter& filter, GraphBuilder& builder) {
  const Extent from = builder.format().size(), to = size_after(filter, builder);
  if (to == from) {
    if (filter.precise("scale") != 0 || from != builder.input_size()) return;
    return builder.skip("the picture fills the screen already, as no render_scale is in effect");
  }
  if (filter.text("method") == "network") {
    network::plan(filter, builder);
    return resize::add(builder, to, to.width < 2 * from.width ? "area" : "lanczos");
  }
  if (filter.text("method") == "lanczos") return resize::add(builder, to, "lanczos");
  builder.add<Easu>({resize::side(from.width, to.width), resize::side(from.height, to.height)}, to);
}

inline FilterType declare() {
  return {
      .name = "upscale",
      .summary = "Enlarges the picture, and keeps its edges sharp.",
      .details =
          "Without `scale` it goes to the size of the screen, or of the offscreen image. Where there is "
          "neither, as in `cupost apply`, it doubles both sides. [`render_scale`](upscaling.md#render_scale) "
          "has an application draw a smaller picture for it.\n\n"
          "| Method | What it is |\n|---|---|\n"
          "| `network` | cupost's [own network](upscaling.md#the-network) doubles the luma, on tensor cores, "
          "and smooths jagged edges as it does. For another scale, `resize` takes its result the rest of "
          "the way. |\n"
          "| `easu` | The edge-adaptive upsampling of AMD's FSR 1, from Timothy Lottes's formulas. It takes "
          "12 pixels, smooths along edges, and does not ring. FSR follows it with sharpening: add `cas`. |\n"
          "| `lanczos` | As in [`resize`](#resize): 8x8 pixels, with faint ringing beside hard edges. |\n\n"
          "It works on display-encoded values, and on PQ for HDR. Alpha is scaled too, edges repeat, and "
          "pixel centres lie as in `resize`.",
      .parameters = {Parameter::number("scale", 0, 0, 4,
                                       "From 1 to 4: multiplies both sides, which are then rounded. 0 fills "
                                       "the screen."),
                     Parameter::choice("method", {"network", "easu", "lanczos"},
                                       "How the new pixels are made.")},
      .light = Light::bounded,
      .plan = plan,
      .load = load};
}
#endif

}  // namespace cupost::filters::upscale
