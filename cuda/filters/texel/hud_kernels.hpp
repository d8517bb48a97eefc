// The kernels that put a HUD back over the filtered scene, with the panels of hud_panels.hpp or by the
// config's outlines.
#pragma once

#include "cuda/filters/texel/hud_panels.hpp"

namespace cupost::texel {

/// How much of the scene is left in a pixel that the panel covers only in part; 0 if it is no such pixel.
CUPOST_PORTABLE float through_edge_of(const Panel& panel, const Covered& pixel) {
  const Rgb whole = panel.color - pixel.scene * (1 - panel.through);
  const float share = dot(pixel.frame - pixel.scene, whole) / greater(dot(whole, whole), 1e-12F);
  const Panel part{panel.color * share, 1 - share * (1 - panel.through)};
  return panel.through > 0 && share > 0 && share < 1 && part.fits(pixel) ? part.through : 0;
}

/// What is drawn over one cell.
struct CellCover {
  static constexpr int kAround = 9;

  const Covering& covering;
  int column, row;
  Panel own;
  Word number;                      ///< of the frame whose panels count for the neighbours
  Word known = (1 << kAround) - 1;  ///< a bit for each of panel() that may be translucent

  /// Of the four pixels at some distance from one.
  struct Around {
    int changed;
    int alike;  ///< changed to the pixel's own colour

    /// Amid the HUD, a pixel may have the scene's colour by chance.
    CUPOST_PORTABLE bool is_amid_hud() const { return changed == 4 || alike != 0; }
  };

  /// Its own, and then its neighbours'.
  CUPOST_PORTABLE Panel panel(int i) const {
    return i == 0 ? own : covering.panel(column + (i + 1) % 3 - 1, row + (i / 3 + 1) % 3 - 1, number);
  }

  template <bool HasBytes>
  CUPOST_PORTABLE Around around(int x, int y, Rgb center, int distance) const {
    Around found{};
    with_loader<HasBytes>(covering.frame.format, [&](auto load) {
      CUPOST_ROLLED
      for (int side = 0; side < 4; ++side) {
        const int step = side % 2 == 0 ? distance : -distance, across = x + (side < 2 ? step : 0),
                  down = y + (side < 2 ? 0 : step);
        const Rgb color = covering.color_at(load, covering.frame, across, down);
        if (Covered::is_same(color, covering.color_at(load, covering.scene, across, down))) continue;
        ++found.changed;
        found.alike += Covered::is_same(color, center) ? 1 : 0;
      }
    });
    return found;
  }

  /// How much of the scene shows through a pixel of the HUD.
  template <bool HasBytes>
  CUPOST_PORTABLE float through_at(int x, int y, const Covered& pixel) const {
    float through_edge = 0;
    for (Word left = known; left != 0; left &= left - 1) {
      const Panel tried = panel(lowest_bit(left));
      if (tried.fits(pixel)) return tried.through;
      if (through_edge == 0) through_edge = through_edge_of(tried, pixel);
    }
    // Opaque text may well have such a colour, but it lies within the panel.
    return through_edge != 0 && around<HasBytes>(x, y, {}, 3).changed < 4 ? through_edge : 0;
  }

  CUPOST_PORTABLE Rgb seen_through(const Covered& pixel, float through, Rgb filtered) const {
    return covering.stored(pixel.frame + (covering.blended(filtered) - pixel.scene) * through);
  }

  /// What this pixel of the frame shows, once its scene has been filtered.
  CUPOST_PORTABLE Texel over(int x, int y, Rgb filtered) const {
    Texel drawn;
    Rgb scene;
    with_loader(covering.frame.format, [&](auto load) {
      drawn = load(covering.frame, x, y);
      scene = covering.color_at(load, covering.scene, x, y);
    });
    const Rgb color = sanitized(drawn.color);
    if (Covered::is_same(scene, color) && !(own.is_covered && around<false>(x, y, color, 1).is_amid_hud()))
      return {filtered, drawn.alpha};
    const Covered pixel = covering.covered(scene, color);
    const float through = through_at<false>(x, y, pixel);
    return through == 0 ? drawn : Texel{seen_through(pixel, through, filtered), drawn.alpha};
  }

  /// The same for four 8-bit pixels in a row, in place. All its loads are under way at once.
  CUPOST_PORTABLE void amend_bytes(const ImageView& output, int x, int y) const {
    constexpr Word kColor = 0xFFFFFF;
    // With one more pixel at either end.
    Word drawn[6], scene[6], drawn_beside[8], scene_beside[8], result[4];
    const auto load_all = [&](const ImageView& view, Word* line, Word* beside) {
      line[0] = load_word(view, clamped(x - 1, 0, covering.width - 1), y);
      load_words(view, x, y, line + 1);
      line[5] = load_word(view, clamped(x + 4, 0, covering.width - 1), y);
      load_words(view, x, clamped(y - 1, 0, covering.height - 1), beside);
      load_words(view, x, clamped(y + 1, 0, covering.height - 1), beside + 4);
    };
    load_all(covering.frame, drawn, drawn_beside);
    load_all(covering.scene, scene, scene_beside);
    load_words(output, x, y, result);

    const auto differ = [](Word one, Word other) { return ((one ^ other) & kColor) != 0; };
    Word kept = 0;
    CUPOST_UNROLL
    for (int i = 0; i < 4; ++i) {
      Around others{};
      const auto count = [&](Word color, Word before) {
        others.changed += differ(color, before) ? 1 : 0;
        others.alike += differ(color, before) && !differ(color, drawn[i + 1]) ? 1 : 0;
      };
      count(drawn[i], scene[i]);
      count(drawn[i + 2], scene[i + 2]);
      count(drawn_beside[i], scene_beside[i]);
      count(drawn_beside[i + 4], scene_beside[i + 4]);
      kept |= Word{differ(drawn[i + 1], scene[i + 1]) || (own.is_covered && others.is_amid_hud())} << i;
    }
    CUPOST_ROLLED
    for (int i = 0; i < 4; ++i) {
      Word color = result[0];
      if ((kept >> i & 1) != 0) {
        color = drawn[1];
        const Covered pixel =
            covering.covered(color_of(output.format, scene[1]), color_of(output.format, color));
        const float through = through_at<true>(x + i, y, pixel);
        if (through != 0)
          color = word_of(output.format, seen_through(pixel, through, color_of(output.format, result[0])));
      }
      color = (color & kColor) | (drawn[1] & ~kColor);
      // Shifting keeps the words in registers, where an index would put them in memory.
      CUPOST_UNROLL
      for (int next = 1; next < 4; ++next) {
        drawn[next] = drawn[next + 1];
        scene[next] = scene[next + 1];
        result[next - 1] = result[next];
      }
      result[3] = color;
    }
    store_words(output, x, y, result);
  }
};

/// Finds the panels and amends the result in one pass, whose arithmetic hides behind its loads. So for a
/// cell's neighbours it has only the last frame's panels. With `HasBytes`, both pictures have 8 bits a
/// channel and a width that is a multiple of four.
template <bool HasBytes>
struct KeepHud {
  static constexpr const char* kKernel = HasBytes ? "cupost_keep_byte_hud" : "cupost_keep_hud";
  static constexpr int kCell = Covering::kCell, kLeastBlocks = 4;

  ImageView output;
  int width, height;
  Covering covering;
  FrameSlot frame;

  CUPOST_PORTABLE void amend(const CellCover& cover, int lane) const {
    constexpr int kWide = HasBytes ? 4 : 1, kInRow = kCell / kWide;
    const int x = cover.column * kCell + lane % kInRow * kWide;
    const int bottom = x < covering.width ? clamped((cover.row + 1) * kCell, 0, covering.height) : 0;
    CUPOST_ROLLED
    for (int y = cover.row * kCell + lane / kInRow; y < bottom; y += kLanes / kInRow) {
      if constexpr (HasBytes) {
        cover.amend_bytes(output, x, y);
      } else {
        store(output, x, y, cover.over(x, y, load(output, x, y).color));
      }
    }
  }

  CUPOST_PORTABLE void run(int x, int y) const {
    const Word age = frame.get().age;
    PanelFinder{covering, age}.run<HasBytes>(x, y, [&](int column, int row, const Panel& found) {
      CellCover cover{covering, column, row, found, age + 1};
      const Lanes<float, CellCover::kAround> throughs([&](int i) { return cover.panel(i).through; });
      cover.known = throughs.where([](float through) { return through != 0; }) & (age == 0 ? 1 : ~0U);
      for_each_lane([&](int lane) { amend(cover, lane); });
    });
  }
};

/// Ahead of KeepStretchedHud.
struct FindPanels {
  static constexpr const char* kKernel = "cupost_find_panels";

  int width, height;
  Covering covering;
  FrameSlot frame;

  CUPOST_PORTABLE void run(int x, int y) const {
    PanelFinder{covering, frame.get().age}.run<false>(x, y, [](int, int, const Panel&) {});
  }
};

/// For a result that has another size than the frame.
struct KeepStretchedHud {
  static constexpr const char* kKernel = "cupost_keep_stretched_hud";

  ImageView output;
  int width, height;
  Covering covering;
  FrameSlot frame;

  CUPOST_PORTABLE void run(int x, int y) const {
    const auto between = [](int i, int from, int to) {
      return Cell((static_cast<float>(i) + 0.5F) * static_cast<float>(from) / static_cast<float>(to) - 0.5F);
    };
    const Cell column = between(x, covering.width, width), row = between(y, covering.height, height);
    const auto across = [&](int corner) { return clamped(column.index + corner % 2, 0, covering.width - 1); };
    const auto down = [&](int corner) { return clamped(row.index + corner / 2, 0, covering.height - 1); };
    const Word age = frame.get().age;
    constexpr int kCell = Covering::kCell;
    const auto panel_at = [&](int corner) -> const Panel& {
      return covering.panel(across(corner) / kCell, down(corner) / kCell, age);
    };
    bool is_changed = false;
    CUPOST_UNROLL
    for (int corner = 0; corner < 4; ++corner) is_changed |= panel_at(corner).is_changed;
    if (!is_changed) return;

    const Rgb filtered = load(output, x, y).color;
    Texel sum{};
    CUPOST_ROLLED
    for (int corner = 0; corner < 4; ++corner) {
      const int left = across(corner), top = down(corner);
      const Texel texel =
          CellCover{covering, left / kCell, top / kCell, panel_at(corner), age}.over(left, top, filtered);
      const float weight =
          (corner % 2 != 0 ? column.share : 1 - column.share) * (corner / 2 != 0 ? row.share : 1 - row.share);
      sum = {sum.color + texel.color * weight, sum.alpha + texel.alpha * weight};
    }
    store(output, x, y, sum);
  }
};

/// For a HUD that the config outlines.
struct KeepRegions {
  static constexpr const char* kKernel = "cupost_keep_regions";

  struct Region {
    int left, top, right, bottom;
  };

  ImageView output;
  int width, height;
  ImageView drawn;  ///< the application's frame
  int frame_width, frame_height;
  Table<Region> regions;
  Table<unsigned char> mask;
  int region_count, mask_width, mask_height;

  CUPOST_PORTABLE void run(int x, int y) const {
    const auto place = [](int i, int from, int to) {
      return int((2 * Word(i) + 1) * Word(from) / (2 * Word(to)));
    };
    int level = mask_width == 0
                    ? 0
                    : at(mask, place(y, mask_height, height) * mask_width + place(x, mask_width, width));
    for (int i = 0; i < region_count; ++i) {
      const Region region = at(regions, i);
      if (x >= region.left && x < region.right && y >= region.top && y < region.bottom) level = 255;
    }
    if (level == 0) return;
    Texel own = load(drawn, place(x, frame_width, width), place(y, frame_height, height));
    if (level != 255) own.color = mix(load(output, x, y).color, own.color, static_cast<float>(level) / 255);
    store(output, x, y, own);
  }
};

}  // namespace cupost::texel
