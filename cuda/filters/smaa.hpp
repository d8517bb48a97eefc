// Subpixel Morphological Antialiasing, by Jorge Jimenez, Jose Echevarria, Tiago Sousa and Diego Gutierrez.
#pragma once

#include "cuda/filters/authoring.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/texel/planes.hpp"
#endif

namespace cupost::filters::smaa {

/// Mixes a pixel with its neighbours along the axis that has the larger weight.
struct Blend : TileStage<1, 1> {
  static constexpr bool has_pixel_table = true;
  struct Params {
    Table<Word> weights;  ///< as texel::WeighEdges writes them
  };

  template <class Source>
  static CUPOST_PORTABLE Rgb apply(const Params& params, const Source& source, const Pixel& pixel) {
    const auto word = [&](int across, int down) __attribute__((always_inline)) {
      return pixel[params.weights][clamped(pixel.y + down, 0, pixel.height - 1) * pixel.width +
                                   clamped(pixel.x + across, 0, pixel.width - 1)];
    };
    const auto share = [](Word bits) {
      return static_cast<float>(static_cast<int>(bits & 255)) * (1.0F / 255);
    };
    const Word own = word(0, 0);
    const float above = share(own), left = share(own >> 16);
    const float below = share(word(0, 1) >> 8), right = share(word(1, 0) >> 24);
    const float is_level = greater(left, right) > greater(above, below) ? 1 : 0;
    const float across = is_level / (left + right + 1e-9F), down = (1 - is_level) / (above + below + 1e-9F);
    const Rgb color = source.at(0, 0);
    return color + (source.at(-1, 0) - color) * (left * left * across) +
           (source.at(1, 0) - color) * (right * right * across) +
           (source.at(0, -1) - color) * (above * above * down) +
           (source.at(0, 1) - color) * (below * below * down);
  }
};

using Stages = StageList<Blend>;

#ifdef CUPOST_DECLARE_FILTERS
/// A diagonal line begins and ends at one of a pixel's corners.
struct Corner {
  int x, y;
};

/// The share of a pixel that lies beneath a line, counted on the authors' grid of 30 by 30 points.
inline float share_beneath(Corner from, Corner to, Corner pixel) {
  constexpr int kLast = 29;
  const int run = to.x - from.x, rise = to.y - from.y;
  if (run == 0 && rise == 0) return 1;
  int count = 0;
  for (int i = 0; i <= kLast; ++i) {
    const int room = rise * ((pixel.x - from.x) * kLast + i) - run * (pixel.y - from.y) * kLast;
    if (room > 0) count += run == 0 ? kLast + 1 : std::min((room + run - 1) / run, kLast + 1);
  }
  return static_cast<float>(count) / ((kLast + 1) * (kLast + 1));
}

/// The crossing edges at an end leave two corners possible, and the table has the mean of both lines.
inline std::vector<unsigned short> diagonal_table() {
  constexpr int kSide = texel::WeighEdges::kLongestDiagonal;
  constexpr Corner kStarts[4][2] = {{{0, 0}, {1, 0}}, {{1, 0}, {1, 0}}, {{1, 1}, {1, 1}}, {{1, 1}, {1, 0}}};
  constexpr Corner kEnds[4][2] = {{{0, 0}, {1, 0}}, {{1, 1}, {1, 1}}, {{1, 0}, {1, 0}}, {{1, 1}, {1, 0}}};
  std::vector<unsigned short> table(size_t{16} * kSide * kSide);
  for (int i = 0; i < std::ssize(table); ++i) {
    const int pattern = i / (kSide * kSide), before = i / kSide % kSide, length = before + i % kSide + 1;
    texel::Shares sum{};
    for (const int guess : {0, 1}) {
      const Corner from = kStarts[pattern / 4][guess], end = kEnds[pattern % 4][guess];
      const Corner to{end.x + length, end.y + length};
      sum = sum + texel::Shares{1 - share_beneath(from, to, {before + 1, before}),
                                share_beneath(from, to, {before + 1, before + 1})};
    }
    table[i] = (sum * 0.5F).bytes();
  }
  return table;
}

inline void plan(const Filter& filter, GraphBuilder& builder) {
  using namespace texel;
  static const auto* const diagonals = new std::vector(diagonal_table());  // outlives atexit handlers
  const Extent size = builder.format().size();
  const auto width = int(size.width), height = int(size.height);
  const auto edges = builder.transient<unsigned char>(size, PixelFormat::r8);
  const auto weights = builder.transient<Word>(size, PixelFormat::r32ui);
  builder.add_kernel(step_for(FindEdges{{},
                                        width,
                                        height,
                                        edges,
                                        builder.format().luma(),
                                        filter.number("threshold"),
                                        filter.text("edges") == "color"},
                              "edges"));
  builder.add_kernel(step_for(WeighEdges{width,
                                         height,
                                         {edges, width, height},
                                         weights,
                                         builder.constant(*diagonals),
                                         2 * filter.integer("steps"),
                                         filter.integer("diagonal_steps"),
                                         1 - filter.number("corner_rounding") / 100},
                              "weights"));
  builder.add<Blend>({weights});
}

inline FilterType declare() {
  return {
      .name = "smaa",
      .summary = "Smooths jagged edges by their shape, and leaves textures sharper than fxaa does.",
      .details =
          "SMAA 1x, by Jorge Jimenez, Jose Echevarria, Tiago Sousa and Diego Gutierrez. It follows each edge "
          "to its two ends, lays a line through the steps, and mixes each pixel with its neighbour by the "
          "area that the line cuts off. The defaults are vkBasalt's. HDR images are treated in PQ.",
      .parameters = {Parameter::number("threshold", 0.05, 0.001, 0.5, "The least contrast of an edge."),
                     Parameter::choice("edges", {"luma", "color"},
                                       "`color` also finds edges between equally bright colours."),
                     Parameter::integer("steps", 32, 1, 112,
                                        "How far a line is followed, in pairs of pixels."),
                     Parameter::integer("diagonal_steps", 16, 0, 20, "The same for diagonals, in pixels."),
                     Parameter::number("corner_rounding", 25, 0, 100, "In percent; 0 keeps corners sharp.")},
      .light = Light::bounded,
      .plan = plan};
}
#endif

}  // namespace cupost::filters::smaa
