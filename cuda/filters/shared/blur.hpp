// The separable Gaussian blur behind gaussian, unsharp, sobel and bloom. Up to 5x5 it is a window, and
// beyond that one pass on tensor cores. Frames that half floats are too coarse for take two passes in floats
// instead: unrolled code up to 15x15, and then loops over a table of weights.
#pragma once

#include "cuda/filters/authoring.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/shared/bands.hpp"
#endif

namespace cupost::filters::blur {

constexpr int kWindowRadius = 2;
constexpr int kShortRadius = 7;
constexpr int kNarrowRadius = 8;
constexpr int kMediumRadius = 24;
constexpr int kLongRadius = 64;

/// By distance from the centre.
template <int Radius>
struct Weights {
  float at[Radius + 1];
};

struct Window : TileStage<kWindowRadius, kWindowRadius> {
  struct Params {
    Weights<kWindowRadius> down, across;
    float original;
  };

  /// Pixels that lie side by side share these sums.
  template <class Source>
  static CUPOST_PORTABLE Rgb column(const Params& params, const Source& source, int dx) {
    return source.at(dx, 0) * params.down.at[0] + (source.at(dx, -1) + source.at(dx, 1)) * params.down.at[1] +
           (source.at(dx, -2) + source.at(dx, 2)) * params.down.at[2];
  }

  template <class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& /*pixel*/) {
    return source.at(0, 0) * params.original + column(params, source, 0) * params.across.at[0] +
           (column(params, source, -1) + column(params, source, 1)) * params.across.at[1] +
           (column(params, source, -2) + column(params, source, 2)) * params.across.at[2];
  }
};

template <int Reach>
struct Separable : SeparableStage<Reach> {
  static constexpr bool is_linear = true;
  struct Params {
    Convolution convolution;
    float original;
  };

  static CUPOST_PORTABLE float spread(const Params& /*params*/, float value) { return value; }
  static CUPOST_PORTABLE float own(const Params& params, float value) { return value * params.original; }
};

/// Along the direction (X, Y).
template <int X, int Y, bool AddsOriginal = false>
struct ShortLine : TileStage<X * kShortRadius, Y * kShortRadius> {
  static constexpr bool reads_original = AddsOriginal;
  struct Params {
    Weights<kShortRadius> weights;
    float original;
  };

  template <class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& /*pixel*/) {
    Rgb sum = AddsOriginal ? source.original() * params.original : gray(0);
    // In one sweep, so that a neighbour's register is free again as soon as its pixels have had it.
    CUPOST_UNROLL
    for (int i = -kShortRadius; i <= kShortRadius; ++i) {
      sum = sum + source.at(X * i, Y * i) * params.weights.at[i < 0 ? -i : i];
    }
    return sum;
  }
};

/// Blurs max(colour, floor) and takes `base` off, which for bloom leaves the light above its threshold.
struct LongRow : TileStage<kLongRadius, 0>, SumOfTaps<LongRow> {
  struct Params {
    Table<float> weights;
    int taps;
    float floor, base;
  };

  template <class Source>
  static CUPOST_PORTABLE WeightedSum term(const Params& params, const Source& source, const Pixel& pixel,
                                          int tap) {
    return {greater(source.at(tap - params.taps / 2, 0), gray(params.floor)) * pixel[params.weights][tap], 0};
  }

  template <class Source>
  static CUPOST_PORTABLE Rgb result(const Params& params, const Source& /*source*/, WeightedSum sum) {
    return sum.color - gray(params.base);
  }
};

template <int Reach>
struct LongColumn : TileStage<0, Reach>, SumOfTaps<LongColumn<Reach>> {
  static constexpr bool reads_original = true;
  struct Params {
    Table<float> weights;
    int taps;
    float blurred, original;
  };

  template <class Source>
  static CUPOST_PORTABLE WeightedSum term(const Params& params, const Source& source, const Pixel& pixel,
                                          int tap) {
    return {source.at(0, tap - params.taps / 2) * pixel[params.weights][tap], 0};
  }

  template <class Source>
  static CUPOST_PORTABLE Rgb result(const Params& params, const Source& source, WeightedSum sum) {
    return sum.color * params.blurred + source.original() * params.original;
  }
};

using Stages = StageList<Window, Separable<kNarrowRadius>, Separable<kMediumRadius>, Separable<kLongRadius>,
                         ShortLine<1, 0>, ShortLine<0, 1>, ShortLine<0, 1, true>, LongRow,
                         LongColumn<kMediumRadius>, LongColumn<kLongRadius>>;

#ifdef CUPOST_DECLARE_FILTERS
inline Parameter sigma_parameter(double default_value) {
  return Parameter::number("sigma", default_value, 0, kLongRadius,
                           "The blur's standard deviation, in pixels.");
}

inline Parameter radius_parameter() {
  return Parameter::integer("radius", 0, 0, kLongRadius,
                            "How far the blur reaches; 0 takes three times sigma, rounded up, at most 64.");
}

/// The weights that a filter's `sigma` and `radius` ask for, which add up to 1.
class Kernel {
 public:
  explicit Kernel(const Filter& filter) : radius_(filter.integer("radius")) {
    const double sigma = filter.precise("sigma");
    if (radius_ == 0) radius_ = std::min(static_cast<int>(std::ceil(3 * sigma)), kLongRadius);
    // Below this, a neighbour's weight is lost in the rounding of a float.
    if (sigma < 0.15) radius_ = 0;
    const auto bell = [&](int i) { return i == 0 ? 1 : std::exp(-i * i / (2 * sigma * sigma)); };
    double sum = 0;
    for (int i = -radius_; i <= radius_; ++i) sum += bell(i);
    for (int i = -radius_; i <= radius_; ++i) weights_.push_back(static_cast<float>(bell(i) / sum));
  }

  int radius() const { return radius_; }
  const std::vector<float>& weights() const { return weights_; }

  template <int Radius>
  Weights<Radius> padded(float factor = 1) const {
    Weights<Radius> result{};
    for (int i = 0; i <= radius_; ++i) result.at[i] = weights_[radius_ + i] * factor;
    return result;
  }

 private:
  int radius_;
  std::vector<float> weights_;
};

/// The shares of the blurred picture and of the original in the result.
struct Blend {
  float blurred = 1;
  float original = 0;
};

inline bool halves_suffice(const FrameFormat& format) {
  return format.pixels != PixelFormat::rgba16 && format.pixels != PixelFormat::rgba32f;
}

/// `second` is the stage's parameter after its Convolution.
template <class Stage>
void add_separable(GraphBuilder& builder, const Kernel& kernel, float gain, float second) {
  const Convolution convolution{builder.constant(kernel.weights()),
                                builder.constant(make_bands(kernel.weights(), Stage::reach_x)),
                                2 * kernel.radius() + 1, gain};
  builder.add<Stage>({convolution, second});
}

/// With a threshold, only what lies above it is blurred.
inline void add_long(GraphBuilder& builder, const Kernel& kernel, Blend blend,
                     std::optional<float> threshold = std::nullopt) {
  const Table<float> weights = builder.constant(kernel.weights());
  const int taps = 2 * kernel.radius() + 1;
  builder.add<LongRow>({weights, taps, threshold.value_or(-INFINITY), threshold.value_or(0)});
  if (kernel.radius() <= kMediumRadius) {
    builder.add<LongColumn<kMediumRadius>>({weights, taps, blend.blurred, blend.original});
  } else {
    builder.add<LongColumn<kLongRadius>>({weights, taps, blend.blurred, blend.original});
  }
}

inline void add(GraphBuilder& builder, const Kernel& kernel, Blend blend = {}) {
  if (kernel.radius() == 0 || blend.blurred == 0) return;
  if (kernel.radius() <= kWindowRadius) {
    return builder.add<Window>(
        {kernel.padded<kWindowRadius>(), kernel.padded<kWindowRadius>(blend.blurred), blend.original});
  }
  if (halves_suffice(builder.format())) {
    const auto add = kernel.radius() <= kNarrowRadius   ? add_separable<Separable<kNarrowRadius>>
                     : kernel.radius() <= kMediumRadius ? add_separable<Separable<kMediumRadius>>
                                                        : add_separable<Separable<kLongRadius>>;
    return add(builder, kernel, blend.blurred, blend.original);
  }
  if (kernel.radius() > kShortRadius) return add_long(builder, kernel, blend);
  builder.add<ShortLine<1, 0>>({kernel.padded<kShortRadius>()});
  if (blend.original == 0) {
    builder.add<ShortLine<0, 1>>({kernel.padded<kShortRadius>(blend.blurred)});
  } else {
    builder.add<ShortLine<0, 1, true>>({kernel.padded<kShortRadius>(blend.blurred), blend.original});
  }
}
#endif

}  // namespace cupost::filters::blur
