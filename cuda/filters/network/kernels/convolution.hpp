// The arguments of the two kernels that run convolutions on tensor cores, and the order of their weights.
#pragma once

#include "cuda/filters/network/kernels/epilogue.hpp"

namespace cupost::network {

constexpr int kLanes = 32;

/// The weights from a block of inputs to a block of outputs, as a warp holds them for mma.sync: two matrices
/// of eight outputs. Channels are dealt out so that a lane's part of an operand, and of a result, is a quad.
struct alignas(16) Fragment {
  unsigned short halves[kLanes * 8];

  static constexpr int place(int output, int input) {
    const int matrix = output / 2 % 2, column = output / kQuad * 2 + output % 2;
    return (column * 4 + input / kQuad) * 8 + matrix * kQuad + input % kQuad;
  }
};

/// Any convolution, as a product of matrices whose columns are fetched from where a list of taps says.
struct ConvolutionArguments {
  static constexpr int kMostBlocks = 4;
  static constexpr int kWarps = 4, kColumns = 16, kRowsOfWarp = 4;

  /// A quad of an input pixel. Four of them are a step.
  struct alignas(16) Tap {
    static constexpr int kNowhere = 1 << 28;  ///< as `x`, for one that only fills a step
    int x, y, quad;
  };

  /// Some blocks of the output, in every `spread`th column and row from (x, y) on. A group's task lists only
  /// its own inputs, and a transposed convolution has tasks for each place between its input's pixels.
  struct Task {
    int x, y, first_block;
    int first_step, steps;
  };

  Epilogue epilogue;
  Tensor input;
  Constants<Task> tasks;
  Constants<Tap> taps;          ///< with one step more at the end, which is fetched ahead and not used
  Constants<Fragment> weights;  ///< `blocks` for each step
  int task_count, blocks;
  int stride_x, stride_y, spread_x, spread_y;
};

/// A run of 3x3 convolutions and their rectifiers, whose inner tensors never leave the registers. A warp
/// walks down a strip of the picture. Each row that a layer is given adds to three rows of its result, and
/// finishes one of them for the next layer.
struct StripShape {
  int blocks;     ///< of the widest layer
  bool has_head;  ///< a first layer that reads a narrow tensor
  int middle;     ///< layers from blocks to blocks
  bool has_tail;  ///< a last layer that makes a narrow tensor

  // These fill the 255 registers of a thread.
  static constexpr int kMostBlocks = 2;
  CUPOST_ANYWHERE constexpr int most_middle() const { return blocks == 1 ? 5 : 3; }
  CUPOST_ANYWHERE constexpr int tiles() const { return blocks == 1 ? 4 : 3; }

  /// The pixels on each side that a strip computes only for its neighbours' sake. A head needs none.
  CUPOST_ANYWHERE constexpr int margin() const { return middle + (has_tail ? 1 : 0); }
  CUPOST_ANYWHERE constexpr int useful_columns() const { return 16 * tiles() - 2 * margin(); }

  /// A tail's outputs take these places in their block, which all lie in the first matrix.
  static constexpr int tail_output(int channel) { return channel / 2 * kQuad + channel % 2; }
};

/// What a lane adds to its quad, and how it rectifies: x + bend * (|x| - x).
struct alignas(16) StripConstants {
  HalfQuad bias, bend;
};

struct StripArguments {
  static constexpr int kWarps = 4;

  Tensor input, output;
  /// For each layer: [output block] of a StripConstants for each lane, then the weights as
  /// [row][column][input block][output block]. A head has [row][output block], with a quad for each column.
  Constants<Fragment> weights;
  StripShape shape;
  int strips, rows;  ///< across the picture; in one warp's piece of a strip
};

}  // namespace cupost::network
