#pragma once

#include <type_traits>

#include "cuda/filters/shared/extremes.hpp"

namespace cupost::filters::temporal {

/// A colour of the history, for frames of up to 10 bits: 21 bits a channel, from -8 to 8. Half floats would
/// be too coarse for an average that moves by a fiftieth of each change.
struct alignas(8) Packed {
  static constexpr PixelFormat kPixels = PixelFormat::rgba16;
  static constexpr Word kMask = (1U << 21) - 1;
  static constexpr float kStep = 0x1p-17F;
  /// Its last bit is worth kStep.
  static constexpr float kBase = 64;

  Word low, high;

  static CUPOST_PORTABLE Packed of(Rgb color) {
    const auto bits = [](float value) {
      return bits_of(clamped(value, -8.0F, 8 - kStep) + (kBase + 8)) & kMask;
    };
    return {bits(color.r) | bits(color.g) << 21, bits(color.g) >> 11 | bits(color.b) << 10};
  }
  CUPOST_PORTABLE Rgb color() const {
    const auto value = [](Word bits) { return from_bits((bits & kMask) | bits_of(kBase)) - (kBase + 8); };
    return {value(low), value(low >> 21 | high << 11), value(high >> 10)};
  }
};

struct alignas(16) Floats {
  static constexpr PixelFormat kPixels = PixelFormat::rgba32f;

  Rgb value;
  float unused;

  static CUPOST_PORTABLE Floats of(Rgb color) { return {color, 0}; }
  CUPOST_PORTABLE Rgb color() const { return value; }
};

/// Past the stores of the thread's other pixels, which the compiler could not otherwise tell apart.
template <class Entry>
CUPOST_PORTABLE Entry read_early(const Entry* entry) {
#ifdef __CUDACC__
  using Vector = std::conditional_t<sizeof(Entry) == sizeof(uint2), uint2, uint4>;
  return __builtin_bit_cast(Entry, __ldg(reinterpret_cast<const Vector*>(entry)));
#else
  return *entry;
#endif
}

/// A GPU's threads lie four pixels apart, so there each row is kept as four planes, in which they are
/// neighbours.
CUPOST_PORTABLE int place_in_history(const Pixel& pixel) {
#ifdef __CUDACC__
  return (pixel.y * 4 + (pixel.x & 3)) * ((pixel.width + 3) >> 2) + (pixel.x >> 2);
#else
  return pixel.y * pixel.width + pixel.x;
#endif
}

template <class Entry>
struct Accumulate : TileStage<1, 1> {
  static constexpr bool has_pixel_table = true;
  struct Params {
    Table<Entry> history;
    float strength;
    float inverse_threshold;
  };

  template <class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& pixel) {
    const Rgb color = source.at(0, 0);
    const auto of_box = [&](auto pick) __attribute__((always_inline)) {
      // By rows, which a pixel shares with the one below.
      const auto of_row = [&](int dy) __attribute__((always_inline)) {
        return pick(source.at(-1, dy), source.at(0, dy), source.at(1, dy));
      };
      return pick(of_row(-1), of_row(0), of_row(1));
    };
    const Rgb low = of_box([](Rgb a, Rgb b, Rgb c) { return least<kIsInUnitRange<Source>>(a, b, c); });
    const Rgb high = of_box([](Rgb a, Rgb b, Rgb c) { return most<kIsInUnitRange<Source>>(a, b, c); });
    Entry* const history = pixel[params.history] + (pixel.inside ? place_in_history(pixel) : 0);
    const Rgb past = read_early(history).color();
    const Rgb change = color - past;
    const float motion = greater(greater(absolute(change.r), absolute(change.g)), absolute(change.b));
    const float strength = pixel.frame.age == 0 ? 0 : params.strength;
    const Rgb result = mix(color, lesser(greater(past, low), high),
                           strength * saturated(2 - 2 * motion * params.inverse_threshold));
    if (pixel.inside) *history = Entry::of(result);
    return result;
  }
};

using Stages = StageList<Accumulate<Packed>, Accumulate<Floats>>;

#ifdef CUPOST_DECLARE_FILTERS
template <class Entry>
void add(const Filter& filter, GraphBuilder& builder) {
  const auto [width, height] = builder.format().size();
  const Extent size{static_cast<uint32_t>(whole_quads(static_cast<int>(width))), height};
  const auto average =
      builder.history<Entry>(formatted("average of {} columns", width), size, Entry::kPixels);
  builder.add<Accumulate<Entry>>({average, filter.number("strength"), 1 / filter.number("threshold")});
}

inline void plan(const Filter& filter, GraphBuilder& builder) {
  if (filter.number("strength") == 0) return;
  if (bytes_per_pixel(builder.format().pixels) == 4) return add<Packed>(filter, builder);
  add<Floats>(filter, builder);
}

inline FilterType declare() {
  return {
      .name = "temporal",
      .summary = "Averages noise away over frames, and lets go where the picture moves.",
      .details =
          "Let `c` be the display-encoded pixel, `h` its result in the frame before, and `d` the largest "
          "difference between their channels. The result is "
          "`c + strength * clamp(2 - 2 d / threshold, 0, 1) * (h' - c)`, where `h'` is `h` clamped to the "
          "range of the 3x3 pixels around `c`. That clamp, from Timothy Lottes's and Brian Karis's temporal "
          "anti-aliasing, keeps even faint objects from leaving a trail. The history takes 8 bytes a "
          "pixel, or 16 on frames of more than 10 bits, and starts anew on a resize or a toggle; new values "
          "keep it.",
      .parameters = {Parameter::number("strength", 0.8, 0, 0.98, "The history's share where nothing moves."),
                     Parameter::number("threshold", 0.15, 0.001, 2, "A larger change counts as motion.")},
      .light = Light::display,
      .plan = plan};
}
#endif

}  // namespace cupost::filters::temporal
