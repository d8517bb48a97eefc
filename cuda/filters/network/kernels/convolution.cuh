// One convolution of any shape. It reads through L1 and uses no shared memory, which is scarce inline.
#pragma once

#include "cuda/filters/network/kernels/tensor_cores.cuh"

namespace cupost::network {

template <int Blocks>
CUPOST_PORTABLE void run_convolution(const ConvolutionArguments& arguments) {
  using Arguments = ConvolutionArguments;
  constexpr int kRows = Arguments::kRowsOfWarp;
  const Tensor& input = arguments.input;
  const Epilogue& epilogue = arguments.epilogue;

  // The tasks of one place are neighbours in the grid, and so find their input in the cache.
  const Arguments::Task task = arguments.tasks.get()[blockIdx.x % arguments.task_count];
  const int lane = threadIdx.x % kLanes, member = lane % 4;
  const int column = blockIdx.x / arguments.task_count * Arguments::kColumns + lane / 4;
  const int top = (blockIdx.y * Arguments::kWarps + threadIdx.x / kLanes) * kRows;
  if (top * arguments.spread_y + task.y >= epilogue.output.height) return;

  const Arguments::Tap* taps = arguments.taps.get() + task.first_step * 4 + member;
  const auto read_tap = [&] {
    const int4 words = __ldg(reinterpret_cast<const int4*>(taps));
    taps += 4;
    return Arguments::Tap{words.x, words.y, words.z};
  };
  Arguments::Tap next = read_tap();
  int taps_left = task.steps;
  const auto fetch = [&](Tile(&tiles)[kRows]) {
    const Arguments::Tap tap = next;
    // Without a condition, the compiler would put this read off until it is needed.
    if (taps_left-- > 0) next = read_tap();
    const int x = column * arguments.stride_x + tap.x, y = top * arguments.stride_y + tap.y;
    const bool has_upper = input.has_column(x), has_lower = input.has_column(x + 8 * arguments.stride_x);
    const Word to_lower = 8 * arguments.stride_x * input.quads_in_block() * sizeof(HalfQuad);
    Address address = input.address_of(x, y, tap.quad);
    CUPOST_UNROLL
    for (int row = 0; row < kRows; ++row) {
      const bool has_row = input.has_row(y + row * arguments.stride_y);
      tiles[row] = Tile::of(read_or_zeros(address, has_row && has_upper),
                            read_or_zeros(address + to_lower, has_row && has_lower));
      address += Address{input.pitch} * arguments.stride_y;
    }
  };

  float sums[Blocks][kRows][2][4] = {};
  Address weights =
      reinterpret_cast<Address>(arguments.weights.get() + task.first_step * Blocks) + lane * sizeof(uint4);
  const auto multiply = [&](const Tile(&fetched)[kRows]) {
    Tile tiles[kRows];
    CUPOST_UNROLL
    for (int row = 0; row < kRows; ++row) tiles[row] = fetched[row].pinned(arguments.blocks >> 16);
    CUPOST_UNROLL
    for (int block = 0; block < Blocks; ++block) {
      const uint4 share = read_share(weights + block * sizeof(Fragment));
      CUPOST_UNROLL
      for (int row = 0; row < kRows; ++row) {
        multiply_add(sums[block][row][0], tiles[row].words, share.x, share.y);
        multiply_add(sums[block][row][1], tiles[row].words, share.z, share.w);
      }
    }
    weights += Blocks * sizeof(Fragment);
  };

  // While a step is multiplied, the next one's pixels are on their way, and the taps of the one after.
  Tile even[kRows], odd[kRows];
  fetch(even);
  CUPOST_ROLLED
  for (int left = task.steps; left > 0; left -= 2) {
    fetch(odd);
    multiply(even);
    if (left == 1) break;
    fetch(even);
    multiply(odd);
  }

  const Tensor& output = epilogue.output;
  const int left = column * arguments.spread_x + task.x, upper = top * arguments.spread_y + task.y;
  // Calls store(x, y, quad, address, constants, sums).
  const auto for_each_result = [&](auto store) {
    const Word to_lower = 8 * arguments.spread_x * output.quads_in_block() * sizeof(HalfQuad);
    CUPOST_UNROLL
    for (int block = 0; block < Blocks; ++block) {
      const int quad = (task.first_block + block) * 4 + member;
      if (quad >= output.quads()) break;
      const QuadConstants constants = epilogue.constants.get()[quad];
      const Address first = output.address_of(left, upper, quad);
      CUPOST_UNROLL
      for (int pixel = 0; pixel < 2 * kRows; ++pixel) {
        const int row = pixel / 2, lower = pixel % 2;
        const int x = left + 8 * lower * arguments.spread_x, y = upper + row * arguments.spread_y;
        const float(&sum)[2][4] = sums[block][row];
        store(
            x, y, quad, first + Word(row * arguments.spread_y) * Address{output.pitch} + lower * to_lower,
            constants,
            FloatQuad{{sum[0][2 * lower], sum[0][2 * lower + 1], sum[1][2 * lower], sum[1][2 * lower + 1]}});
      }
    }
  };
  if (epilogue.residual.channels != 0 || epilogue.activation.function != Activation::Function::none) {
    for_each_result([&](int x, int y, int quad, Address, const QuadConstants& constants, FloatQuad values) {
      if (x < output.width && y < output.height) epilogue.finish(x, y, quad, constants, values);
    });
  } else {
    // The usual case, without branches. Channels past the last have constants of zero, and so become zeros.
    for_each_result(
        [&](int x, int y, int, Address address, const QuadConstants& constants, FloatQuad values) {
          values = constants.applied(values);
          const uint2 halves{to_halves(values[0], values[1]), to_halves(values[2], values[3])};
          if (x < output.width && y < output.height) __stwb(pointer_to<uint2>(address), halves);
        });
  }
}

}  // namespace cupost::network
