#pragma once

#include "cuda/filters/authoring.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/texel/planes.hpp"
#endif

namespace cupost::filters::jpeg {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
/// Tables K.1 and K.2 of the standard, scaled as the Independent JPEG Group's library does.
inline std::vector<float> quantizers(int quality) {
  // clang-format off
  constexpr std::array kLuma{
      16, 11, 10, 16, 24, 40, 51, 61,      12, 12, 14, 19, 26, 58, 60, 55,
      14, 13, 16, 24, 40, 57, 69, 56,      14, 17, 22, 29, 51, 87, 80, 62,
      18, 22, 37, 56, 68, 109, 103, 77,    24, 35, 55, 64, 81, 104, 113, 92,
      49, 64, 78, 87, 103, 121, 120, 101,  72, 92, 95, 98, 112, 100, 103, 99};
  constexpr std::array kChromaCorner{17, 18, 24, 47,  18, 21, 26, 66,  24, 26, 56, 99,  47, 66, 99, 99};
  // clang-format on
  const int percent = quality < 50 ? 5000 / quality : 200 - 2 * quality;
  std::vector<float> steps;
  const auto add = [&](int step) {
    steps.push_back(static_cast<float>(std::clamp((step * percent + 50) / 100, 1, 255)));
  };
  for (const int step : kLuma) add(step);
  for (size_t i = 0; i < 64; ++i) add(i % 8 < 4 && i < 32 ? kChromaCorner.at(i / 8 * 4 + i % 8) : 99);
  return steps;
}

inline void plan(const Filter& filter, GraphBuilder& builder) {
  if (builder.format().is_hdr())
    return builder.skip("JPEG has no HDR; if the values are display-encoded, set color_space");
  const auto width = static_cast<int>(builder.format().width),
             height = static_cast<int>(builder.format().height);
  texel::JpegPlanes planes{{}, width, height, filter.text("chroma") == "420" ? 2 : 1};
  const int across = (width + 7) / 8, down = planes.blocks_down(0) + 2 * planes.blocks_down(1);
  const FrameFormat samples{Word(8 * across), Word(8 * down), PixelFormat::r8};
  planes.rows = {builder.transient<void>(samples.size(), samples.pixels).address, samples.pitch()};
  builder.add_kernel(texel::step_for(
      texel::JpegBlocks{{}, across, down, planes, builder.constant(quantizers(filter.integer("quality")))},
      "blocks"));
  builder.add_kernel(texel::step_for(texel::JpegMerge{{}, {}, width, height, planes}, "merge"));
}

inline FilterType declare() {
  return {.name = "jpeg",
          .summary = "The blocks and ringing of a camera that sends compressed frames.",
          .details =
              "What baseline JPEG (ITU-T T.81) loses: the picture goes to JFIF's YCbCr, through the cosine "
              "transform in blocks of 8x8, the standard's example quantisers, and back. `quality` scales "
              "those as libjpeg does, so the result is that of saving and loading the frame, but for "
              "rounding.",
          .parameters = {Parameter::integer("quality", 75, 1, 100, "As in libjpeg."),
                         Parameter::choice("chroma", {"420", "444"},
                                           "Colour at half the size, or at the full one.")},
          .handles_hdr = false,
          .plan = plan};
}
#endif

}  // namespace cupost::filters::jpeg
