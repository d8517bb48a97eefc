// Finds where a frame differs from its scene, and what translucent panels lie there.
//
// Blending leaves frame = color + through * scene, so the HUD over the filtered scene is
// frame + through * (filtered - scene). Nothing says what `through` was. But under a translucent panel many
// pixels share it and the colour, so the two can be solved for. Any other changed pixel counts as opaque.
#pragma once

#include "cuda/device/light.hpp"
#include "cuda/filters/texel/access.hpp"
#include "cuda/filters/texel/lanes.hpp"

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
  bool is_covered;  ///< the HUD is on one of the cell's samples
  bool is_changed;  ///< it may be on some pixel

  CUPOST_PORTABLE bool fits(const Covered& pixel) const {
    const Rgb error = pixel.frame - color - pixel.scene * through;
    return through > 0 && absolute(error.r) <= pixel.tolerance.r && absolute(error.g) <= pixel.tolerance.g &&
           absolute(error.b) <= pixel.tolerance.b;
  }
};

/// The frame and its scene, with a Panel for each cell. Those of the last frame are kept too.
struct Covering {
  static constexpr int kCell = 16;
  static constexpr float kRounding = 1.5F / 255;

  ImageView frame, scene;
  int width, height;
  Table<Panel> panels;
  int columns, rows;
  int first_row;  ///< to be worked on; the others follow downwards, and then from the top
  int words_per_pixel;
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

  template <class Load>
  CUPOST_PORTABLE Rgb color_at(Load load, const ImageView& view, int x, int y) const {
    return sanitized(load(view, clamped(x, 0, width - 1), clamped(y, 0, height - 1)).color);
  }

  CUPOST_PORTABLE Panel& panel(int column, int row, Word number) const {
    return at(panels, (int(number % 2) * rows + clamped(row, 0, rows - 1)) * columns +
                          clamped(column, 0, columns - 1));
  }
};

/// A warp compares a cell. Where that has changed, it tries lines through pairs of samples in and around the
/// cell, as Martin Fischler's and Robert Bolles's RANSAC does, and the panels that cells around it had in the
/// last frame. The best-founded one that fits wins. So one solution spreads over a whole panel, also where
/// the scene is too flat to give any.
struct PanelFinder {
  static constexpr int kCell = Covering::kCell;
  static constexpr int kNear = 16, kSamples = kNear + 8, kGuesses = 4, kEarlier = 9, kLeastFitting = 5;
  static constexpr Word kAllNear = (1U << kNear) - 1;

  const Covering& covering;
  Word age;

  /// The first kNear are spread over the cell.
  using Samples = Lanes<Covered, kSamples>;

  struct Sums {
    Rgb scene, frame;
    float products, squares;
  };

  static CUPOST_PORTABLE float square(Rgb way) { return dot(way, way); }

  static CUPOST_PORTABLE Word fitting(const Samples& samples, const Panel& panel) {
    return samples.where([&](const Covered& sample) { return sample.is_changed() && panel.fits(sample); });
  }

  /// Through the sample `first`, and that among the first `count` where the scene differs most from it.
  static CUPOST_PORTABLE Panel guess(const Samples& samples, int first, int count) {
    const Covered one = samples[first];
    if (!one.is_changed()) return {};
    const auto lines = samples.map([&](const Covered& other, int i) {
      const Rgb way = other.scene - one.scene;
      const float span = square(way), through = dot(other.frame - one.frame, way) / greater(span, 1e-12F);
      Panel line{(one.frame + other.frame - (one.scene + other.scene) * through) * 0.5F, through};
      if (i < count && span > 6 * square(one.tolerance) && through > 0.08F && through < 1.02F &&
          other.is_changed() && line.fits(other)) {
        line.evidence = span;
      }
      return line;
    });
    if (lines.where([](const Panel& line) { return line.evidence > 0; }) == 0) return {};
    const float widest =
        lines.map([](const Panel& line, int) { return line.evidence; }).fold([](float a, float b) {
          return greater(a, b);
        });
    const Word best = lines.where([widest](const Panel& line) { return line.evidence >= widest; });
    return refined(samples, lines[lowest_bit(best)], one.scene);
  }

  /// By least squares. Two colours fit some line by chance, so it takes a third, or a whole cell.
  static CUPOST_PORTABLE Panel refined(const Samples& samples, const Panel& line, Rgb origin) {
    const Word fits = fitting(samples, line);
    const auto terms = samples.map([&](const Covered& sample, int i) {
      const Rgb way = sample.scene - origin;
      return (fits >> i & 1) != 0 ? Sums{way, sample.frame, dot(way, sample.frame), square(way)} : Sums{};
    });
    const auto between = [&](float low, float high) {
      return terms.where([&](const Sums& term) {
        return term.squares > low * line.evidence && term.squares < high * line.evidence;
      });
    };
    const bool is_whole_cell = (fits & kAllNear) == kAllNear && (between(0.9999F, 1e30F) & kAllNear) != 0;
    if (between(0.06F, 0.6F) == 0 && !is_whole_cell) return {};
    const Sums sums = terms.fold([](const Sums& a, const Sums& b) {
      return Sums{a.scene + b.scene, a.frame + b.frame, a.products + b.products, a.squares + b.squares};
    });
    const float share = 1 / static_cast<float>(count_of_bits(fits));
    const float spread = sums.squares - square(sums.scene) * share;
    const float through = (sums.products - dot(sums.scene, sums.frame) * share) / spread;
    if (!(through > 0.08F)) return {};
    return {sums.frame * share - (sums.scene * share + origin) * through, through, spread};
  }

  /// Which of a cell's halves have changed.
  struct Changes {
    bool left, right, top, bottom;
  };

  CUPOST_PORTABLE Changes changes_in(int column, int row) const {
    if ((column + 1) * kCell > covering.width) return {true, true, true, true};
    struct Differing {
      Word top, bottom;
    };
    const int parts = covering.words_per_pixel;
    const Lanes<Differing> quads([&](int lane) {
      Differing found{};
      CUPOST_ROLLED
      for (int part = 0; part < parts; ++part) {
        const int word = (column * kCell + lane % 4 * 4) * parts + 4 * part;
        Word before[8], after[8];
        CUPOST_UNROLL
        for (int i = 0; i < 8; i += 4) {
          const int y = clamped(row * kCell + lane / 4 + 2 * i, 0, covering.height - 1);
          load_words(covering.scene, word, y, before + i);
          load_words(covering.frame, word, y, after + i);
        }
        CUPOST_UNROLL
        for (int i = 0; i < 8; ++i) (i < 4 ? found.top : found.bottom) |= before[i] ^ after[i];
      }
      return found;
    });
    const Word top = quads.where([](Differing quad) { return quad.top != 0; });
    const Word bottom = quads.where([](Differing quad) { return quad.bottom != 0; });
    return {((top | bottom) & 0x33333333) != 0, ((top | bottom) & 0xCCCCCCCC) != 0, top != 0, bottom != 0};
  }

  template <bool HasBytes>
  CUPOST_PORTABLE Covered sample(int column, int row, int i) const {
    const int way = (i % 2 == 0 ? 1 : -1) * (i < kNear + 4 ? 24 : 72);
    const int x = column * kCell + (i < kNear ? i % 4 * 4 + i / 4 : 8 + (i % 4 < 2 ? way : 0));
    const int y = row * kCell + (i < kNear ? i / 4 * 4 + 2 : 8 + (i % 4 < 2 ? 0 : way));
    Rgb before, after;
    with_loader<HasBytes>(covering.frame.format, [&](auto load) {
      before = covering.color_at(load, covering.scene, x, y);
      after = covering.color_at(load, covering.frame, x, y);
    });
    return covering.covered(before, after);
  }

  static CUPOST_PORTABLE int changed_among(const Samples& samples) {
    return count_of_bits(samples.where([](const Covered& one) { return one.is_changed(); }) & kAllNear);
  }

  /// Of the last frame's panels and some guesses, the one that fits most of the `changed` samples.
  CUPOST_PORTABLE Panel choose(const Samples& samples, int changed,
                               const Lanes<Panel, kEarlier>& earlier) const {
    Panel best{};
    int most = kLeastFitting;
    const auto consider = [&](const Panel& panel) {
      if (panel.through == 0 || (most == changed && panel.evidence <= best.evidence)) return;
      const int count = count_of_bits(fitting(samples, panel) & kAllNear);
      if (count < most || (count == most && panel.evidence <= best.evidence)) return;
      best = panel;
      most = count;
    };
    CUPOST_ROLLED
    for (int i = 0; age != 0 && i < kEarlier; ++i) consider(earlier[i]);
    CUPOST_ROLLED
    for (int turn = 0; turn < kGuesses; ++turn) {
      // Once a panel fits every sample, the guesses take turns from frame to frame.
      const bool is_settled = age != 0 && most == changed && best.through != 0;
      if (is_settled && Word(turn) != age % kGuesses) continue;
      consider(guess(samples, turn % 2 == 0 ? 5 : 10, turn < 2 ? kNear : kSamples));
    }
    return best;
  }

  template <bool HasBytes>
  CUPOST_PORTABLE Panel solve(int column, int row, Changes changes) const {
    const Lanes<Panel, kEarlier> earlier([&](int i) {
      const int way = (i % 2 == 0 ? 1 : -1) * (i < 4 ? 1 : i < 8 ? 2 << age % 4 : 0);
      return covering.panel(column + (i % 4 < 2 ? way : 0), row + (i % 4 < 2 ? 0 : way), age + 1);
    });
    Samples samples([&](int i) { return sample<HasBytes>(column, row, i); });
    int changed = changed_among(samples);
    const bool is_covered = changed != 0;
    // A panel that reaches only just into the cell is solved for in the next one.
    const int across = int{changes.right} - int{changes.left}, down = int{changes.bottom} - int{changes.top};
    if (changed < kLeastFitting && (across != 0 || down != 0)) {
      samples = Samples([&](int i) { return sample<HasBytes>(column + across, row + down, i); });
      changed = changed_among(samples);
    }
    const Panel best = changed >= kLeastFitting ? choose(samples, changed, earlier) : Panel{};
    return {best.color, best.through, best.evidence, is_covered, true};
  }

  /// A block has kWarpsInBlock cells of one row. Calls then(column, row, panel) if the warp's cell has
  /// changed.
  template <bool HasBytes, class Then>
  CUPOST_PORTABLE void run(int x, int y, Then then) const {
    const int column = x / kLanes * kWarpsInBlock + y % kWarpsInBlock;
    if (!takes_part(x) || column >= covering.columns) return;
    const int turned = y / kWarpsInBlock + covering.first_row;
    const int row = turned < covering.rows ? turned : turned - covering.rows;
    const Changes changes = changes_in(column, row);
    const Panel found = changes.top || changes.bottom ? solve<HasBytes>(column, row, changes) : Panel{};
    if (x % kLanes == 0) covering.panel(column, row, age) = found;
    if (found.is_changed) then(column, row, found);
  }
};

}  // namespace cupost::texel
