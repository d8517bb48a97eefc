// The kernels that put a HUD back over the filtered scene.
//
// Blending leaves frame = color + through * scene, so the HUD over the filtered scene is
// frame + through * (filtered - scene). Nothing says what `through` was. But under a translucent panel many
// pixels share it and the colour, so the two can be solved for. Any other changed pixel counts as opaque.
#pragma once

#include "cuda/device/light.hpp"
#include "cuda/filters/texel/access.hpp"

namespace cupost::texel {

/// A pixel before and after the HUD, in the values that were blended.
struct Covered {
  Rgb scene, frame;
  Rgb tolerance;  ///< for the rounding of both

  CUPOST_PORTABLE bool is_changed() const { return !is_same(scene, frame); }
  static CUPOST_PORTABLE bool is_same(Rgb one, Rgb other) {
    return one.r == other.r && one.g == other.g && one.b == other.b;
  }
};

struct Panel {
  Rgb color;
  float through;    ///< 0 where none is known
  float evidence;   ///< how widely the scene varied where it was solved for
  bool is_covered;  ///< the cell has some HUD

  CUPOST_PORTABLE bool fits(const Covered& pixel) const {
    const Rgb error = pixel.frame - color - pixel.scene * through;
    return through > 0 && absolute(error.r) <= pixel.tolerance.r && absolute(error.g) <= pixel.tolerance.g &&
           absolute(error.b) <= pixel.tolerance.b;
  }
};

/// How much of the scene is left in a pixel that the panel covers only in part; 0 if it is no such pixel.
CUPOST_PORTABLE float through_edge_of(const Panel& panel, const Covered& pixel) {
  const Rgb whole = panel.color - pixel.scene * (1 - panel.through);
  const float share = dot(pixel.frame - pixel.scene, whole) / greater(dot(whole, whole), 1e-12F);
  const Panel part{panel.color * share, 1 - share * (1 - panel.through)};
  return panel.through > 0 && share > 0 && share < 1 && part.fits(pixel) ? part.through : 0;
}

/// The frame and its scene, with a Panel for each cell. Those of the last frame are kept too.
struct Covering {
  static constexpr int kCell = 16, kSamples = 16;
  static constexpr float kRounding = 1.5F / 255;

  ImageView frame, scene;
  int width, height;
  Table<Panel> panels;
  int columns, rows;
  bool blends_light;

  CUPOST_PORTABLE Rgb blended(Rgb stored) const {
    if (!blends_light) return stored;
    return {light::srgb_to_linear(stored.r), light::srgb_to_linear(stored.g),
            light::srgb_to_linear(stored.b)};
  }
  CUPOST_PORTABLE Rgb stored(Rgb color) const {
    if (!blends_light) return color;
    return {light::linear_to_srgb(color.r), light::linear_to_srgb(color.g), light::linear_to_srgb(color.b)};
  }

  CUPOST_PORTABLE Covered covered(Rgb before, Rgb after) const {
    // The slope of the sRGB curve, nearly, with room in the dark for the panel's own error.
    const Rgb slope = blends_light ? greater(before, after) * 2.3F + gray(0.35F) : gray(1);
    return {blended(before), blended(after), slope * kRounding};
  }

  CUPOST_PORTABLE Rgb color_at(const ImageView& view, int x, int y) const {
    return sanitized(load(view, clamped(x, 0, width - 1), clamped(y, 0, height - 1)).color);
  }
  CUPOST_PORTABLE Covered covered_at(int x, int y) const {
    return covered(color_at(scene, x, y), color_at(frame, x, y));
  }

  /// One of kSamples, which are spread over a cell.
  CUPOST_PORTABLE Covered sample(int column, int row, int i) const {
    return covered_at(column * kCell + i % 4 * 4 + i / 4, row * kCell + i / 4 * 4 + 2);
  }

  CUPOST_PORTABLE Panel& panel(int column, int row, Word number) const {
    return at(panels, (int(number % 2) * rows + clamped(row, 0, rows - 1)) * columns +
                          clamped(column, 0, columns - 1));
  }
};

/// A thread tries a line through a pair of samples in and around a cell, as Martin Fischler's and Robert
/// Bolles's RANSAC does.
struct GuessPanels {
  static constexpr const char* kKernel = "cupost_guess_panels";
  static constexpr int kNear = Covering::kSamples, kSamples = kNear + 8, kPerCell = 4;

  int width, height;
  Covering covering;
  Table<Panel> guesses;

  using Samples = Covered[kSamples];

  static CUPOST_PORTABLE float square(Rgb way) { return dot(way, way); }

  /// Through the sample `first`, and that among the first `count` where the scene differs most from it.
  static CUPOST_PORTABLE Panel guess(const Samples& samples, int first, int count) {
    const Covered& one = samples[first];
    Panel best{};
    CUPOST_ROLLED
    for (int i = 0; i < count; ++i) {
      const Covered& other = samples[i];
      const Rgb way = other.scene - one.scene;
      const float span = square(way), through = dot(other.frame - one.frame, way) / greater(span, 1e-12F);
      const Panel line{(one.frame + other.frame - (one.scene + other.scene) * through) * 0.5F, through, span};
      if (span > greater(best.evidence, 6 * square(one.tolerance)) && through > 0.08F && through < 1.02F &&
          other.is_changed() && line.fits(other)) {
        best = line;
      }
    }
    return best.through == 0 ? best : refined(samples, best, one.scene);
  }

  /// By least squares. Two colours fit some line by chance, so it takes a third, or a whole cell.
  static CUPOST_PORTABLE Panel refined(const Samples& samples, const Panel& line, Rgb origin) {
    Rgb scene{}, frame{};
    float count = 0, products = 0, squares = 0, near_span = 0;
    int near_count = 0;
    bool has_third = false;
    CUPOST_ROLLED
    for (int i = 0; i < kSamples; ++i) {
      if (!samples[i].is_changed() || !line.fits(samples[i])) continue;
      const Rgb way = samples[i].scene - origin;
      scene = scene + way;
      frame = frame + samples[i].frame;
      products += dot(way, samples[i].frame);
      squares += square(way);
      ++count;
      has_third = has_third || (square(way) > 0.06F * line.evidence && square(way) < 0.6F * line.evidence);
      near_count += i < kNear ? 1 : 0;
      near_span = i < kNear ? greater(near_span, square(way)) : near_span;
    }
    if (!has_third && (near_count < kNear || near_span < line.evidence)) return {};
    const float spread = squares - square(scene) / count;
    const float through = (products - dot(scene, frame) / count) / spread;
    if (!(through > 0.08F)) return {};
    return {frame * (1 / count) - (scene * (1 / count) + origin) * through, through, spread};
  }

  CUPOST_PORTABLE void run(int x, int row) const {
    constexpr int kCell = Covering::kCell;
    const int column = x / kPerCell, first = x % 2 == 0 ? 5 : 10;
    Panel& found = at(guesses, row * width + x);
    found = {};
    if (!covering.sample(column, row, first).is_changed()) return;
    Samples samples;
    CUPOST_UNROLL
    for (int i = 0; i < kNear; ++i) samples[i] = covering.sample(column, row, i);
    CUPOST_UNROLL
    for (int i = 0; i < kSamples - kNear; ++i) {
      const int way = (i % 2 == 0 ? 1 : -1) * (i < 4 ? 24 : 72);
      samples[kNear + i] = covering.covered_at(column * kCell + 8 + (i % 4 < 2 ? way : 0),
                                               row * kCell + 8 + (i % 4 < 2 ? 0 : way));
    }
    found = guess(samples, first, x % kPerCell < 2 ? kNear : kSamples);
  }
};

/// A thread for each cell tries its guesses, and the panels that cells around it had in the last frame. The
/// best-founded one that fits wins. So one solution spreads over a whole panel, also where the scene is too
/// flat to give any.
struct ChoosePanels {
  static constexpr const char* kKernel = "cupost_choose_panels";
  static constexpr int kGuesses = GuessPanels::kPerCell, kLeastFitting = 5;

  int width, height;
  Covering covering;
  Table<Panel> guesses;
  FrameSlot frame;

  CUPOST_PORTABLE void run(int x, int y) const {
    const Word age = frame.get().age;
    Covered samples[Covering::kSamples];
    bool is_covered = false;
    CUPOST_UNROLL
    for (int i = 0; i < Covering::kSamples; ++i) {
      samples[i] = covering.sample(x, y, i);
      is_covered = is_covered || samples[i].is_changed();
    }
    Panel best{};
    int most = kLeastFitting;
    CUPOST_ROLLED
    for (int i = 0; is_covered && i < (age == 0 ? kGuesses : kGuesses + 9); ++i) {
      const int way = (i % 2 == 0 ? 1 : -1) * (i < 8 ? 1 : i < 12 ? 2 << age % 4 : 0);
      const Panel panel = i < kGuesses
                              ? at(guesses, (y * width + x) * kGuesses + i)
                              : covering.panel(x + (i % 4 < 2 ? way : 0), y + (i % 4 < 2 ? 0 : way), age + 1);
      if (panel.through == 0 || (most == Covering::kSamples && panel.evidence <= best.evidence)) continue;
      int count = 0;
      CUPOST_UNROLL
      for (const Covered& sample : samples) count += sample.is_changed() && panel.fits(sample) ? 1 : 0;
      if (count < most || (count == most && panel.evidence <= best.evidence)) continue;
      best = panel;
      most = count;
    }
    best.is_covered = is_covered;
    covering.panel(x, y, age) = best;
  }
};

/// A thread takes four pixels of the result, which may have another size than the frame.
struct KeepHud {
  static constexpr const char* kKernel = "cupost_keep_hud";

  ImageView output;
  int width, height;
  int pixels_across;
  Covering covering;
  FrameSlot frame;

  /// Of the four pixels at some distance from one.
  struct Around {
    int changed;
    int alike;  ///< changed to the pixel's own colour
  };

  CUPOST_PORTABLE Around around(int x, int y, Rgb own, int distance) const {
    Around found{};
    CUPOST_ROLLED
    for (int side = 0; side < 4; ++side) {
      const int step = side % 2 == 0 ? distance : -distance, column = x + (side < 2 ? step : 0),
                row = y + (side < 2 ? 0 : step);
      const Rgb color = covering.color_at(covering.frame, column, row);
      if (Covered::is_same(color, covering.color_at(covering.scene, column, row))) continue;
      ++found.changed;
      found.alike += Covered::is_same(color, own) ? 1 : 0;
    }
    return found;
  }

  /// What this pixel of the frame shows over that filtered scene.
  CUPOST_PORTABLE Texel over(int x, int y, const Texel& filtered, Word age) const {
    constexpr int kCell = Covering::kCell;
    const Texel own = load(covering.frame, x, y);
    const Rgb scene = covering.color_at(covering.scene, x, y), color = sanitized(own.color);
    if (Covered::is_same(scene, color)) {
      // Amid the HUD, it may have the scene's colour by chance.
      const Around others =
          covering.panel(x / kCell, y / kCell, age).is_covered ? around(x, y, color, 1) : Around{};
      if (others.changed < 4 && others.alike == 0) return {filtered.color, own.alpha};
    }
    const Covered pixel = covering.covered(scene, color);
    float through = 0, through_edge = 0;
    CUPOST_ROLLED
    for (int i = 0; i < 9 && through == 0; ++i) {
      const Panel panel = covering.panel(x / kCell + (i + 1) % 3 - 1, y / kCell + (i / 3 + 1) % 3 - 1, age);
      if (panel.through == 0) continue;
      through = panel.fits(pixel) ? panel.through : 0;
      if (through == 0 && through_edge == 0) through_edge = through_edge_of(panel, pixel);
    }
    // Opaque text may well have such a colour, but it lies within the panel.
    if (through == 0 && through_edge != 0 && around(x, y, color, 3).changed < 4) through = through_edge;
    if (through == 0) return own;
    return {covering.stored(pixel.frame + (covering.blended(filtered.color) - pixel.scene) * through),
            own.alpha};
  }

  CUPOST_PORTABLE Texel stretched_over(int x, int y, const Texel& filtered, Word age) const {
    const auto cell = [](int i, int from, int to) {
      return Cell((static_cast<float>(i) + 0.5F) * static_cast<float>(from) / static_cast<float>(to) - 0.5F);
    };
    const Cell column = cell(x, covering.width, pixels_across), row = cell(y, covering.height, height);
    const bool is_stretched = pixels_across != covering.width || height != covering.height;
    Texel sum{};
    CUPOST_ROLLED
    for (int corner = 0; corner < 4; ++corner) {
      const int right = corner % 2, lower = corner / 2;
      const Texel texel =
          over(is_stretched ? clamped(column.index + right, 0, covering.width - 1) : x,
               is_stretched ? clamped(row.index + lower, 0, covering.height - 1) : y, filtered, age);
      if (!is_stretched) return texel;
      const float weight =
          (right != 0 ? column.share : 1 - column.share) * (lower != 0 ? row.share : 1 - row.share);
      sum = {sum.color + texel.color * weight, sum.alpha + texel.alpha * weight};
    }
    return sum;
  }

  CUPOST_PORTABLE void run(int four, int y) const {
    const Word age = frame.get().age;
    const int left = 4 * four;
    if (covering.frame.format <= PixelFormat::bgr10a2 && left + 4 <= pixels_across &&
        pixels_across == covering.width && height == covering.height) {
      Word before[4], after[4];
      load_words(covering.scene, left, y, before);
      load_words(covering.frame, left, y, after);
      const Word changes =
          (before[0] ^ after[0]) | (before[1] ^ after[1]) | (before[2] ^ after[2]) | (before[3] ^ after[3]);
      if (changes == 0 && !covering.panel(left / Covering::kCell, y / Covering::kCell, age).is_covered)
        return;
    }
    CUPOST_ROLLED
    for (int x = left; x < left + 4 && x < pixels_across; ++x)
      store(output, x, y, stretched_over(x, y, load(output, x, y), age));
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
