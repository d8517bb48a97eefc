#pragma once

#include "cuda/filters/authoring.hpp"
#include "cuda/filters/lut/packed_entry.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/lut/lut_tables.hpp"
#endif

namespace cupost::filters::lut {

/// Maps a table's domain to [0, 1].
struct Domain {
  Rgb scale;
  Rgb offset;
};

/// A place among `size` entries. The last entry may come out as a cell of its own, with no share of the next,
/// so tables are padded.
struct Cell {
  /// Adding 1.5 * 2^23 leaves a whole number in the mantissa, several times faster on a GPU than a
  /// conversion.
  static constexpr float kRounder = 12582912;

  CUPOST_PORTABLE Cell(float unit, float last) {
#ifdef __CUDACC__
    const float rounded = __fmaf_rd(unit, last, kRounder);
    share = fmaf(unit, last, kRounder - rounded);
#else
    const float rounded = (unit * last - 0.5F) + kRounder;
    share = unit * last - (rounded - kRounder);
#endif
    index = static_cast<int>(bits_of(rounded) - bits_of(kRounder));
  }

  int index;
  float share;
};

template <class Entry>
struct Grid {
  Table<Entry> entries;
  Domain domain;
  float last;  ///< size - 1
  int size;
};

struct Cells {
  template <class Entry>
  CUPOST_PORTABLE Cells(const Grid<Entry>& grid, Rgb color)
      : r(saturated(color.r * grid.domain.scale.r + grid.domain.offset.r), grid.last),
        g(saturated(color.g * grid.domain.scale.g + grid.domain.offset.g), grid.last),
        b(saturated(color.b * grid.domain.scale.b + grid.domain.offset.b), grid.last) {}

  Cell r, g, b;
};

CUPOST_PORTABLE Rgb entry(const Texel* entries, int index) {
#ifdef __CUDACC__
  const float4 whole = __ldg(reinterpret_cast<const float4*>(entries) + Word(index));
  return {whole.x, whole.y, whole.z};
#else
  return {entries[index].color.r, entries[index].color.g, entries[index].color.b};
#endif
}

CUPOST_PORTABLE Rgb entry(const PackedEntry* entries, int index) {
#ifdef __CUDACC__
  const uint2 words = __ldg(reinterpret_cast<const uint2*>(entries) + Word(index));
  return {from_bits(words.x), from_bits(words.y), from_bits(__byte_perm(words.x, words.y, 0x3043))};
#else
  const Word red = entries[index].red, green = entries[index].green;
  return {from_bits(red), from_bits(green), from_bits(0x40000040 | (red & 0xFF) << 16 | (green & 0xFF) << 8)};
#endif
}

CUPOST_PORTABLE Rgb along_curves(const Grid<Texel>& grid, Rgb color, const Pixel& pixel) {
  const Cells cells(grid, color);
  const Texel* const at = pixel[grid.entries];
  return {mix(at[cells.r.index].color.r, at[cells.r.index + 1].color.r, cells.r.share),
          mix(at[cells.g.index].color.g, at[cells.g.index + 1].color.g, cells.g.share),
          mix(at[cells.b.index].color.b, at[cells.b.index + 1].color.b, cells.b.share)};
}

/// Walks from the cell's first corner to its last, along the axes in the order of their shares.
template <class Entry>
CUPOST_PORTABLE Rgb tetrahedral(const Grid<Entry>& grid, Rgb color, const Pixel& pixel, float bias = 0) {
  const Cells cells(grid, color);
  const float r = cells.r.share, g = cells.g.share, b = cells.b.share;
  const float high = greater_unsigned(greater_unsigned(r, g), b);
  const float low = lesser_unsigned(lesser_unsigned(r, g), b);
  const float middle = r + g + b - high - low;
  const int row = grid.size;
  const int slice = row * row;
  const int first = cells.r.index + cells.g.index * row + cells.b.index * slice;
  const int last = first + (1 + row + slice);
  const int second = first + (r == high ? 1 : g == high ? row : slice);
  const int third = last - (b == low ? slice : g == low ? row : 1);
  const Entry* const entries = pixel[grid.entries];
  return entry(entries, first) * (1 - high) - gray(bias) + entry(entries, second) * (high - middle) +
         entry(entries, third) * (middle - low) + entry(entries, last) * low;
}

CUPOST_PORTABLE Rgb trilinear(const Grid<Texel>& grid, Rgb color, const Pixel& pixel) {
  const Cells cells(grid, color);
  const Texel* const entries = pixel[grid.entries];
  Rgb sum = gray(0);
  CUPOST_ROLLED
  for (int edge = 0; edge < 4; ++edge) {
    const int first =
        cells.r.index + (cells.g.index + (edge & 1) + (cells.b.index + edge / 2) * grid.size) * grid.size;
    const float weight = ((edge & 1) != 0 ? cells.g.share : 1 - cells.g.share) *
                         (edge >= 2 ? cells.b.share : 1 - cells.b.share);
    sum = sum + mix(entry(entries, first), entry(entries, first + 1), cells.r.share) * weight;
  }
  return sum;
}

/// The usual case: a cube alone, tetrahedral, at full strength, on an image of up to 10 bits.
struct Plain : PixelStage {
  using Params = Grid<PackedEntry>;
  static CUPOST_PORTABLE Rgb apply(const Params& cube, Rgb color, const Pixel& pixel) {
    return tetrahedral(cube, color, pixel, PackedEntry::kBias);
  }
};

struct General : PixelStage {
  static constexpr bool is_bulky = true;
  struct Params {
    Grid<Texel> curves, cube;  ///< of size 0 where absent
    float strength;
    bool is_trilinear;
  };
  static CUPOST_PORTABLE Rgb apply(const Params& params, Rgb color, const Pixel& pixel) {
    Rgb result = color;
    if (params.curves.size != 0) result = along_curves(params.curves, result, pixel);
    if (params.cube.size != 0) {
      result = params.is_trilinear ? trilinear(params.cube, result, pixel)
                                   : tetrahedral(params.cube, result, pixel);
    }
    return result * params.strength + color * (1 - params.strength);
  }
};

using Stages = StageList<Plain, General>;

#ifdef CUPOST_DECLARE_FILTERS
inline std::shared_ptr<const Asset> load(const Filter& filter) {
  std::shared_ptr<const LutTables> tables = LutTables::load(filter.text("file"));
  tables->table(filter.integer("table"));
  return tables;
}

template <class Entry>
Grid<Entry> add_grid(GraphBuilder& builder, const LutTable& table,
                     std::shared_ptr<const SharedTable> entries) {
  if (table.size == 0) return {};
  const Rgb width = table.high - table.low;
  const Rgb scale{1 / width.r, 1 / width.g, 1 / width.b};
  return {builder.shared<Entry>(std::move(entries)),
          {scale, gray(0) - table.low * scale},
          static_cast<float>(table.size - 1),
          table.size};
}

inline void plan(const Filter& filter, GraphBuilder& builder) {
  const float strength = filter.number("strength");
  if (strength == 0) return;
  if (builder.format().is_hdr() && !filter.boolean("hdr")) {
    return builder.skip("a table made for SDR would clip this HDR image; set \"hdr\" if it was made for HDR");
  }
  if (!filter.asset) fail("{}: has not been read", filter.text("file"));
  const auto& tables = static_cast<const LutTables&>(*filter.asset).table(filter.integer("table"));
  const Lut& lut = tables.lut();
  const bool is_trilinear = filter.text("interpolation") == "trilinear";
  if (lut.curves.size == 0 && !is_trilinear && strength == 1 && !builder.format().is_hdr() &&
      bytes_per_pixel(builder.format().pixels) == 4 && tables.packed_cube()) {
    return builder.add<Plain>(add_grid<PackedEntry>(builder, lut.cube, tables.packed_cube()));
  }
  builder.add<General>({add_grid<Texel>(builder, lut.curves, tables.curves()),
                        add_grid<Texel>(builder, lut.cube, tables.cube()), strength, is_trilinear});
}

inline FilterType declare() {
  return {
      .name = "lut",
      .summary = "Applies a colour look-up table from a .cube, .3dl or PNG file.",
      .details =
          "The table maps stored values. Input outside its domain is clamped; its output is not.\n\n"
          "| File | Forms |\n|---|---|\n"
          "| `.cube` | 1D (up to 65,536 entries), 3D (up to 256 a side), or a 1D shaper and then 3D. Ranges "
          "by Adobe's `DOMAIN_MIN` and `DOMAIN_MAX`, or Resolve's `LUT_1D_INPUT_RANGE`, "
          "`LUT_3D_INPUT_RANGE`, `LUT_IN_VIDEO_RANGE` and `LUT_OUT_VIDEO_RANGE`. |\n"
          "| `.3dl` | Flame's, Lustre's and Photoshop's, up to 64 MiB, with an evenly spaced mesh. Without a "
          "`Mesh` line, the largest value tells whether it has 8, 10, 12 or 16 bits. |\n"
          "| PNG, atlas | Strips one below the other, as for ReShade's MultiLUT. `table` picks one. |\n"
          "| PNG, square | A HALD picture, as from `convert hald:8`, or a square of blue slices, as OBS has "
          "them. The two have the same sizes; the reading that gives the smoother table is taken. |\n"
          "| PNG, strip | Blue slices side by side (such as 1024x32, as vkBasalt and ReShade have them) or "
          "one below the other, with red running right and green down. Green that runs up, as in Unity's "
          "strips, is told by the colours and read that way, with a warning. |\n\n"
          "PNG files may have 8 or 16 bits.",
      .parameters = {Parameter::file("file", "The table."),
                     Parameter::choice("interpolation", {"tetrahedral", "trilinear"},
                                       "Between the entries of a 3D table."),
                     Parameter::number("strength", 1, 0, 1,
                                       "Blends from the original to the table's result."),
                     Parameter::boolean("hdr", false,
                                        "The table was made for HDR values; otherwise HDR images skip it."),
                     Parameter::integer("table", 0, 0, kMostTables - 1, "Which of an atlas, from the top.")},
      .handles_hdr = false,
      .plan = plan,
      .load = load,
      .bytes_to_load = LutTables::bytes_needed};
}
#endif

}  // namespace cupost::filters::lut
