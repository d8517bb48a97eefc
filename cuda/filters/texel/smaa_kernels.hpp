// The first two passes of smaa: edges between pixels, and how much of each pixel the smooth line covers.
#pragma once

#include "cuda/filters/texel/access.hpp"

namespace cupost::texel {

/// A byte for each pixel. Seen transposed, upright lines take the same code as level ones.
struct Edges {
  static constexpr int kLeft = 1, kAbove = 2;

  Table<unsigned char> bytes;
  int width, height;

  CUPOST_PORTABLE int bits(int x, int y) const {
    return at(bytes, clamped(y, 0, height - 1) * width + clamped(x, 0, width - 1));
  }
  CUPOST_PORTABLE int left(int x, int y, bool is_transposed = false) const {
    return is_transposed ? bits(y, x) / kAbove : bits(x, y) & kLeft;
  }
  CUPOST_PORTABLE int above(int x, int y, bool is_transposed = false) const {
    return left(y, x, !is_transposed);
  }
};

struct FindEdges {
  static constexpr const char* kKernel = "cupost_find_edges";

  ImageView input;
  int width, height;
  Table<unsigned char> edges;
  Rgb luma;
  float threshold;
  bool by_color;

  CUPOST_PORTABLE Rgb color_at(int x, int y) const {
    return sanitized(load(input, clamped(x, 0, width - 1), clamped(y, 0, height - 1)).color);
  }
  CUPOST_PORTABLE float contrast(Rgb one, Rgb other) const {
    const Rgb step = one - other;
    return by_color ? greater(greater(absolute(step.r), absolute(step.g)), absolute(step.b))
                    : absolute(dot(step, luma));
  }

  CUPOST_PORTABLE void run(int x, int y) const {
    const Rgb own = color_at(x, y), left = color_at(x - 1, y), above = color_at(x, y - 1);
    const float across = contrast(own, left), down = contrast(own, above);
    // On an even slope the contrasts below are exactly equal, and rounding must not decide.
    constexpr float kMargin = 1e-5F;
    float least = threshold - kMargin;
    if (greater(across, down) >= least) {
      // An edge beside one of twice its contrast is not seen.
      const float after = greater(contrast(own, color_at(x + 1, y)), contrast(own, color_at(x, y + 1)));
      const float before = greater(contrast(by_color ? own : left, color_at(x - 2, y)),
                                   contrast(by_color ? own : above, color_at(x, y - 2)));
      least = greater(threshold, greater(greater(across, down), greater(before, after)) / 2) - kMargin;
    }
    at(edges, y * width + x) = (across >= least ? Edges::kLeft : 0) | (down >= least ? Edges::kAbove : 0);
  }
};

/// Across an edge: the share that a pixel takes of the one before it, and that which it gives to it.
struct Shares {
  float takes, gives;

  CUPOST_PORTABLE Shares operator+(Shares other) const { return {takes + other.takes, gives + other.gives}; }
  CUPOST_PORTABLE Shares operator*(float factor) const { return {takes * factor, gives * factor}; }
  CUPOST_PORTABLE Word bytes() const {
    return Word(nearest_whole(takes * 255)) | Word(nearest_whole(gives * 255)) << 8;
  }
};

/// Writes a word for each pixel: the Shares across its upper edge, then those across its left edge.
struct WeighEdges {
  static constexpr const char* kKernel = "cupost_weigh_edges";
  static constexpr int kLongestDiagonal = 20;

  int width, height;
  Edges edges;
  Table<Word> weights;
  /// Two bytes of Shares, by the crossing edges at each end and then by the distance to each.
  Table<unsigned short> diagonals;
  int reach, diagonal_reach;
  float corner_sharpness;

  /// The smooth line starts half a pixel to one side at an end, and meets the edge at its middle. `side` is
  /// -1 for the pixel's own, 1 for the other, and 0 where the edge just ends.
  static CUPOST_PORTABLE Shares half_line(int side, float distance, float length, bool is_bow) {
    const float run = length / 2, from = lesser(distance, run), to = lesser(distance + 1, run);
    float area = (to - from) * (1 - (from + to) / length) / 2;
    if (is_bow) area = mix(root(2 * area) / 2, area, saturated(length / 32));  // rounder when short
    return {side < 0 ? area : 0, side > 0 ? area : 0};
  }

  /// As the authors' table has it, which holds the distances that are squares.
  static CUPOST_PORTABLE Shares line(int first_side, int last_side, int before, int after) {
    const Cell column(root(static_cast<float>(before))), row(root(static_cast<float>(after)));
    Shares sum{};
    CUPOST_ROLLED
    for (int corner = 0; corner < 4; ++corner) {
      const int i = column.index + corner % 2, j = row.index + corner / 2;
      const auto first = static_cast<float>(i * i), last = static_cast<float>(j * j);
      const float length = first + last + 1;
      const bool is_bow = first_side == last_side;
      sum =
          sum + (half_line(first_side, first, length, is_bow) + half_line(last_side, last, length, is_bow)) *
                    ((corner % 2 != 0 ? column.share : 1 - column.share) *
                     (corner / 2 != 0 ? row.share : 1 - row.share));
    }
    return sum;
  }

  CUPOST_PORTABLE Shares straight(int x, int y, bool turned) const {
    const auto crossing = [&](int column) {
      return edges.left(column, y, turned) + 2 * edges.left(column, y - 1, turned);
    };
    int first = x, past = x + 1;
    while (x - first < reach - 1 && crossing(first) == 0 && edges.above(first - 1, y, turned) != 0) --first;
    while (past - x <= reach && crossing(past) == 0 && edges.above(past, y, turned) != 0) ++past;
    // An end that is crossed on both sides continues the other's slope.
    const auto side = [](int own, int other) { return own == 3 ? other % 2 - other / 2 : own / 2 - own % 2; };
    const int start = crossing(first), end = crossing(past), before = x - first, after = past - 1 - x;
    const Shares shares = line(side(start, end), side(end, start), before, after);

    // At a real corner the crossing edge goes on. The nearer end counts.
    const float of_start = corner_sharpness * (before < after ? 1 : before == after ? 0.5F : 0);
    const auto kept = [&](int row) {
      return 1 - of_start * static_cast<float>(edges.left(first, row, turned)) -
             (corner_sharpness - of_start) * static_cast<float>(edges.left(past, row, turned));
    };
    return {shares.takes * kept(y + 1), shares.gives * kept(y - 2)};
  }

  struct Stairs {
    int steps = 0;
    bool has_end = true;
  };

  /// `riser` is 0 where each step's upright edge is on its left, and 1 where it is on its right.
  CUPOST_PORTABLE Stairs climb(int x, int y, int across, int down, int riser) const {
    for (int steps = 0; steps < diagonal_reach; ++steps) {
      x += across;
      y += down;
      const int tread = edges.above(x, y);
      if (tread == 0 || edges.left(x + riser, y) == 0) return {steps + (down > 0 ? tread : 0), true};
    }
    return {diagonal_reach - (down > 0 ? 0 : 1), false};
  }

  CUPOST_PORTABLE Shares diagonal(Stairs left, int start, Stairs right, int end) const {
    if (left.steps + right.steps <= 2) return {};
    constexpr int kSide = kLongestDiagonal;
    const int pattern = (left.has_end ? 4 * start : 0) + (right.has_end ? end : 0);
    const int bytes = at(diagonals, (pattern * kSide + clamped(left.steps, 0, kSide - 1)) * kSide +
                                        clamped(right.steps, 0, kSide - 1));
    return Shares{static_cast<float>(bytes & 255), static_cast<float>(bytes >> 8)} * (1.0F / 255);
  }

  CUPOST_PORTABLE Shares rising(int x, int y) const {
    const Stairs left = edges.left(x, y) != 0 ? climb(x, y, -1, 1, 0) : Stairs{},
                 right = climb(x, y, 1, -1, 0);
    const int l = left.steps, r = right.steps;
    return diagonal(left, 2 * edges.above(x - l - 1, y + l) + edges.left(x - l, y + l), right,
                    2 * edges.above(x + r + 1, y - r) + edges.left(x + r + 1, y - r - 1));
  }

  CUPOST_PORTABLE Shares falling(int x, int y) const {
    const Stairs left = climb(x, y, -1, -1, 1),
                 right = edges.left(x + 1, y) != 0 ? climb(x, y, 1, 1, 1) : Stairs{};
    const int l = left.steps, r = right.steps;
    const Shares mirrored = diagonal(left, 2 * edges.above(x - l - 1, y - l) + edges.left(x - l, y - l - 1),
                                     right, 2 * edges.above(x + r + 1, y + r) + edges.left(x + r + 1, y + r));
    return {mirrored.gives, mirrored.takes};
  }

  CUPOST_PORTABLE void run(int x, int y) const {
    const int own = edges.bits(x, y);
    Word word = 0;
    if ((own & Edges::kAbove) != 0 && diagonal_reach != 0) {
      const Shares shares = rising(x, y) + falling(x, y);
      word = Shares{saturated(shares.takes), saturated(shares.gives)}.bytes();
    }
    const bool is_diagonal = word != 0;
    if (!is_diagonal && (own & Edges::kAbove) != 0) word = straight(x, y, false).bytes();
    if (!is_diagonal && (own & Edges::kLeft) != 0) word |= straight(y, x, true).bytes() << 16;
    at(weights, y * width + x) = word;
  }
};

}  // namespace cupost::texel
