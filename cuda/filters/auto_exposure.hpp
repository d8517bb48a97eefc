#pragma once

#include "cuda/filters/authoring.hpp"

namespace cupost::filters::auto_exposure {

constexpr int kBins = HistogramStage::kBins;
constexpr float kBinsPerStop = 12;
constexpr float kDarkestStop = -14;

struct Exposure {
  float stops;
  float gain;
};

struct Count : HistogramStage {
  struct Params {
    Table<Word> counts;
    Rgb luma;
  };
  static CUPOST_PORTABLE int bin(const Params& params, Rgb color, const Pixel& /*pixel*/) {
    const float stops = binary_log(greater(dot(color, params.luma), 1e-20F));
    return static_cast<int>(clamped((stops - kDarkestStop) * kBinsPerStop + 0.5F, 0.0F, kBins - 1.0F));
  }
};

struct Meter : SingleStage {
  struct Params {
    Table<Word> counts;
    Table<Exposure> exposure;
    float low, high;
    float target_stops;
    float most_stops;
    float adaptation;
  };

  /// One thread does all this, so it loads many counts before it waits for any.
  static constexpr int kBatch = 64;
  struct alignas(16) Batch {
    Word counts[kBatch];
  };

  static CUPOST_PORTABLE void run(const Params& params, const Pixel& pixel) {
    Word* const counts = pixel[params.counts];
    const auto lit = static_cast<float>(Word(pixel.width * pixel.height) - counts[0]);
    const float first = lit * params.low;
    const float last = lit * params.high;
    float below = 0;
    float sum = 0;
    counts[0] = 0;
    CUPOST_ROLLED
    for (int start = 0; start < kBins; start += kBatch) {
      Batch& stored = *reinterpret_cast<Batch*>(counts + start);
      const Batch batch = stored;
      stored = {};
      CUPOST_UNROLL
      for (int i = 0; i < kBatch; ++i) {
        const float through = below + static_cast<float>(batch.counts[i]);
        sum += static_cast<float>(start + i) * (clamped(through, first, last) - clamped(below, first, last));
        below = through;
      }
    }

    Exposure& exposure = *pixel[params.exposure];
    float stops = pixel.frame.age == 0 ? 0 : exposure.stops;
    if (last > first) {
      const float mean = sum / (last - first) / kBinsPerStop + kDarkestStop;
      const float wanted = clamped(params.target_stops - mean, -params.most_stops, params.most_stops);
      const bool at_once = pixel.frame.age == 0 || params.adaptation == 0;
      stops =
          mix(wanted, stops, at_once ? 0 : binary_exp(-1.44269504F * pixel.frame.delta / params.adaptation));
    }
    exposure = {stops, binary_exp(stops)};
  }
};

struct Expose : PixelStage {
  struct Params {
    Table<Exposure> exposure;
  };
  static CUPOST_PORTABLE Rgb apply(const Params& params, Rgb color, const Pixel& pixel) {
    return color * pixel[params.exposure]->gain;
  }
};

using Stages = StageList<Count, Meter, Expose>;

#ifdef CUPOST_DECLARE_FILTERS
inline std::shared_ptr<const Asset> load(const Filter& filter) {
  if (filter.number("low") >= filter.number("high")) {
    fail("low ({}) must be less than high ({})", filter.precise("low"), filter.precise("high"));
  }
  return nullptr;
}

inline void plan(const Filter& filter, GraphBuilder& builder) {
  if (filter.number("max_stops") == 0) return;
  const Table<Word> counts = builder.history<Word>("counts", {kBins, 1}, PixelFormat::r32ui);
  const Table<Exposure> exposure = builder.history<Exposure>("exposure", {1, 1}, PixelFormat::rg32f);
  builder.add<Count>({counts, builder.format().luma()});
  builder.add<Meter>({counts, exposure, filter.number("low"), filter.number("high"),
                      std::log2(filter.number("target")), filter.number("max_stops"),
                      filter.number("adaptation")});
  builder.add<Expose>({exposure});
}

inline FilterType declare() {
  return {
      .name = "auto_exposure",
      .summary = "Meters each frame as a camera does, and brightens or darkens it.",
      .details =
          "Each pixel's `log2` of linear luminance is rounded to a twelfth of a stop, from -14 to 7.25. "
          "Those at -14, such as black bars, are left out. With `m` the mean of the rest between the "
          "quantiles `low` and `high`, the wanted exposure is `w = log2(target) - m`, within `max_stops` "
          "either way. The exposure `e` starts at `w`, and `dt` seconds later is "
          "`w + (e - w) exp(-dt / adaptation)`; a black frame leaves it as it was. Linear light is "
          "multiplied by `2^e`. The histogram is made and read on the GPU, within the same frame.",
      .parameters = {Parameter::number("target", 0.18, 0.001, 10, "The linear light that the mean becomes."),
                     Parameter::number("max_stops", 4, 0, 12, "The largest correction."),
                     Parameter::number("adaptation", 0.5, 0, 60, "In seconds; 0 follows at once."),
                     Parameter::number("low", 0.1, 0, 1, "The share of darkest pixels that is ignored."),
                     Parameter::number("high", 0.9, 0, 1, "Pixels above this quantile are ignored.")},
      .light = Light::linear,
      .plan = plan,
      .load = load};
}
#endif

}  // namespace cupost::filters::auto_exposure
