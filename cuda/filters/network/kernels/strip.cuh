// A run of 3x3 convolutions in one kernel, as StripShape describes it.
//
// Pixels are the rows of the matrices, so one layer's result is the next one's operand as it stands. Four
// lanes share 2 * tiles neighbouring pixels, of which tile i holds pixels i and i + tiles. The taps to the
// left and right are then the tiles before and after, and only the two at the ends need a shuffle.
#pragma once

#include "cuda/filters/network/kernels/tensor_cores.cuh"

namespace cupost::network {

template <int Blocks, bool HasHead, int Middle, bool HasTail>
class Strip {
 public:
  static CUPOST_PORTABLE void run(const StripArguments& arguments) {
    const int warp = blockIdx.x * StripArguments::kWarps + threadIdx.x / kLanes;
    const int top = warp / arguments.strips * arguments.rows;
    if (top >= arguments.output.height) return;
    Strip(arguments, warp % arguments.strips).walk(top, min(top + arguments.rows, arguments.output.height));
  }

 private:
  static constexpr int kTiles = StripShape{Blocks}.tiles(), kPixels = 2 * kTiles;
  static constexpr int kMargin = StripShape{Blocks, HasHead, Middle, HasTail}.margin();
  static constexpr int kUseful = StripShape{Blocks, HasHead, Middle, HasTail}.useful_columns();

  template <int Outputs>
  struct Row {
    Tile tiles[Outputs][kTiles];
  };

  /// A layer's two unfinished rows, which have had two rows of its input and one.
  template <int Outputs>
  struct Unfinished {
    Row<Outputs> older, newer;
  };

  /// A row with one tile more at each end.
  struct Operand {
    Tile tiles[Blocks][kTiles + 2];
  };

  CUPOST_PORTABLE Strip(const StripArguments& arguments, int strip)
      : input_(arguments.input),
        output_(arguments.output),
        weights_(reinterpret_cast<Address>(arguments.weights.get()) + threadIdx.x % kLanes * sizeof(uint4)),
        left_(strip * kUseful - kMargin + threadIdx.x % kLanes / 4 * kPixels) {
    // One register for three sets of this lane's pixels.
    CUPOST_UNROLL
    for (int i = 0; i < kPixels; ++i) {
      const bool is_inside = input_.has_column(left_ + i);
      const bool is_read = HasHead ? member() < 3 && input_.has_column(left_ + i + member() - 1) : is_inside;
      const bool is_stored =
          is_inside && Word(left_ + i - strip * kUseful) < kUseful && (!HasTail || member() < 2);
      masks_ |= (Word{is_inside} << kInside | Word{is_read} << kRead | Word{is_stored} << kStored) << i;
    }
  }

  static CUPOST_PORTABLE int member() { return threadIdx.x % 4; }

  CUPOST_PORTABLE Word zero() const { return input_.channels >> 16; }

  /// A bit for each of this lane's pixels in row y.
  CUPOST_PORTABLE Word mask(int set, int y) const { return input_.has_row(y) ? masks_ >> set : 0; }

  CUPOST_PORTABLE void walk(int top, int bottom) const {
    Unfinished<Blocks> middle[Middle] = {};
    Unfinished<1> tail = {};
    CUPOST_ROLLED
    for (int y = top - kMargin; y < bottom + kMargin; ++y) {
      Address weights = weights_;
      Row<Blocks> row = HasHead ? run_head(weights, y) : read_row(y);
      const auto run_middle = [&] {
        CUPOST_UNROLL
        for (int layer = 0; layer < Middle; ++layer) {
          // Each layer starts two rows later than the one before it: the rows above cannot reach the piece.
          if (layer > 0 && y < top - kMargin + 2 * layer) return false;
          row = run_layer<Blocks, 2>(weights, row, middle[layer], mask(kInside, y - layer - 1));
        }
        return true;
      };
      if (!run_middle()) continue;
      const Word stored = y - kMargin >= top ? masks_ >> kStored : 0;
      if constexpr (HasTail) {
        write_narrow(run_layer<1, 1>(weights, row, tail, ~0U), y - kMargin, stored);
      } else {
        write_row(row, y - kMargin, stored);
      }
    }
  }

  CUPOST_PORTABLE void read_tiles(Tile (&tiles)[kTiles], Address address, int pixel_bytes,
                                  Word inside) const {
    const auto pixel = [=](int i) { return read_or_zeros(address + i * pixel_bytes, inside >> i & 1); };
    CUPOST_UNROLL
    for (int i = 0; i < kTiles; ++i) tiles[i] = Tile::of(pixel(i), pixel(i + kTiles)).pinned(zero());
  }

  CUPOST_PORTABLE Row<Blocks> read_row(int y) const {
    Row<Blocks> row;
    CUPOST_UNROLL
    for (int block = 0; block < Blocks; ++block) {
      read_tiles(row.tiles[block], input_.address_of(left_, y, 4 * block + member()), 4 * sizeof(HalfQuad),
                 block * kBlock < input_.channels ? mask(kRead, y) : 0);
    }
    return row;
  }

  CUPOST_PORTABLE void write_row(const Row<Blocks>& row, int y, Word stored) const {
    CUPOST_UNROLL
    for (int block = 0; block < Blocks; ++block) {
      if (block * kBlock >= output_.channels) break;
      HalfQuad* const quads = &output_.at(left_, y, 4 * block + member());
      CUPOST_UNROLL
      for (int i = 0; i < kPixels; ++i) {
        if (stored >> i & 1) quads[4 * i] = row.tiles[block][i % kTiles].pixel(i / kTiles);
      }
    }
  }

  CUPOST_PORTABLE void write_narrow(const Row<1>& row, int y, Word stored) const {
    Word* const pairs = pointer_to<Word>(output_.address_of(left_, y, 0)) + member();
    CUPOST_UNROLL
    for (int i = 0; i < kPixels; ++i) {
      if (stored >> i & 1) pairs[2 * i] = row.tiles[0][i % kTiles].words[i / kTiles];
    }
  }

  /// Of the layer whose constants lie at `constants`.
  template <int Outputs>
  static CUPOST_PORTABLE Row<Outputs> biases(Address constants) {
    Row<Outputs> row;
    CUPOST_UNROLL
    for (int block = 0; block < Outputs; ++block) {
      const uint4 share = read_share(constants + block * sizeof(Fragment));
      CUPOST_UNROLL
      for (int i = 0; i < kTiles; ++i) row.tiles[block][i] = {{share.x, share.x, share.y, share.y}};
    }
    return row;
  }

  /// Pixels outside the picture become zeros, which is the next layer's padding.
  template <int Outputs>
  static CUPOST_PORTABLE void rectify(Row<Outputs>& row, Address constants, Word inside) {
    CUPOST_UNROLL
    for (int block = 0; block < Outputs; ++block) {
      const uint4 share = read_share(constants + block * sizeof(Fragment));
      CUPOST_UNROLL
      for (int i = 0; i < 4 * kTiles; ++i) {
        const int tile = i / 4, lower = i % 2;
        Word& word = row.tiles[block][tile].words[i % 4];
        word = rectified(word, i % 4 < 2 ? share.z : share.w);
        word = inside >> (tile + lower * kTiles) & 1 ? word : 0;
      }
    }
  }

  /// Adds `pixels` times the `Outputs` fragments at `weights`.
  template <int Outputs, int Matrices>
  static CUPOST_PORTABLE void accumulate(Row<Outputs>& sums, const Tile* pixels, Address weights) {
    CUPOST_UNROLL
    for (int block = 0; block < Outputs; ++block) {
      const uint4 share = read_share(weights + block * sizeof(Fragment));
      CUPOST_UNROLL
      for (int i = 0; i < kTiles; ++i) {
        Word(&words)[4] = sums.tiles[block][i].words;
        multiply_add(words[0], words[1], pixels[i].words, share.x, share.y);
        if (Matrices == 2) multiply_add(words[2], words[3], pixels[i].words, share.z, share.w);
      }
    }
  }

  /// Like run_layer(), it leaves `weights` at the next layer's.
  CUPOST_PORTABLE Row<Blocks> run_head(Address& weights, int y) const {
    constexpr int kStep = Blocks * sizeof(Fragment);
    Row<Blocks> row = biases<Blocks>(weights);
    CUPOST_UNROLL
    for (int tap = 0; tap < 3; ++tap) {
      Tile pixels[kTiles];
      read_tiles(pixels, input_.address_of(left_ + member() - 1, y + tap - 1, 0), sizeof(HalfQuad),
                 mask(kRead, y + tap - 1));
      accumulate<Blocks, 2>(row, pixels, weights + (1 + tap) * kStep);
    }
    rectify(row, weights, mask(kInside, y));
    weights += 4 * kStep;
    return row;
  }

  CUPOST_PORTABLE Operand with_neighbours(const Row<Blocks>& row) const {
    Operand operand;
    CUPOST_UNROLL
    for (int block = 0; block < Blocks; ++block) {
      const Tile &first = row.tiles[block][0], &last = row.tiles[block][kTiles - 1];
      const HalfQuad before{__shfl_up_sync(~0U, last.words[1], 4), __shfl_up_sync(~0U, last.words[3], 4)};
      const HalfQuad after{__shfl_down_sync(~0U, first.words[0], 4),
                           __shfl_down_sync(~0U, first.words[2], 4)};
      operand.tiles[block][0] = Tile::of(before, last.pixel(0)).pinned(zero());
      CUPOST_UNROLL
      for (int i = 0; i < kTiles; ++i) operand.tiles[block][1 + i] = row.tiles[block][i];
      operand.tiles[block][kTiles + 1] = Tile::of(first.pixel(1), after).pinned(zero());
    }
    return operand;
  }

  /// Takes row y of the layer's input, and returns row y - 1 of its result.
  template <int Outputs, int Matrices>
  CUPOST_PORTABLE Row<Outputs> run_layer(Address& weights, const Row<Blocks>& row,
                                         Unfinished<Outputs>& unfinished, Word inside) const {
    constexpr int kStep = Outputs * sizeof(Fragment);
    const Operand operand = with_neighbours(row);
    const auto plus_kernel_row = [&](Row<Outputs> sums, int kernel_row) {
      CUPOST_UNROLL
      for (int i = 0; i < 3 * Blocks; ++i) {
        // The middle column comes first, since it need not wait for the shuffles.
        const int column = (i / Blocks + 1) % 3, block = i % Blocks;
        accumulate<Outputs, Matrices>(sums, operand.tiles[block] + column,
                                      weights + (1 + (kernel_row * 3 + column) * Blocks + block) * kStep);
      }
      return sums;
    };
    Row<Outputs> finished = plus_kernel_row(unfinished.older, 2);
    unfinished.older = plus_kernel_row(unfinished.newer, 1);
    rectify(finished, weights, inside);
    unfinished.newer = plus_kernel_row(biases<Outputs>(weights), 0);
    weights += (1 + 9 * Blocks) * kStep;
    return finished;
  }

  static constexpr int kInside = 0, kRead = 8, kStored = 16;

  const Tensor &input_, &output_;
  const Address weights_;
  const int left_;
  Word masks_ = 0;
};

}  // namespace cupost::network
