// The layers that need no tensor cores. Each is a kernel's arguments, and gives one quad of its result.
#pragma once

#include "cuda/filters/network/kernels/epilogue.hpp"

namespace cupost::network::operators {

/// A thread for each quad, in the order that they have in memory. The grid's rows are the tensor's.
constexpr int kThreads = 256;

template <class Operator>
CUPOST_PORTABLE void run(const Operator& operation, int place_in_row, int y) {
  const Epilogue& epilogue = operation.epilogue;
  const Tensor& output = epilogue.output;
  const int pixel = output.is_narrow() ? place_in_row : place_in_row >> 2;
  const int block = static_cast<int>(Word(pixel) / Word(output.width));
  const int x = pixel - block * output.width, quad = 4 * block + (output.is_narrow() ? 0 : place_in_row & 3);
  if (quad >= output.quads()) return;
  if (quad * kQuad >= output.channels) return output.write(x, y, quad, {});
  epilogue.finish(x, y, quad, epilogue.constants.get()[quad], operation(x, y, quad));
}

/// The results of `channel(index)` for a quad. The last channel stands in for those past it.
template <class Channel>
CUPOST_PORTABLE FloatQuad each_channel(const Tensor& output, int quad, Channel channel) {
  FloatQuad result;
  CUPOST_UNROLL
  for (int i = 0; i < kQuad; ++i) result[i] = channel(clamped(quad * kQuad + i, 0, output.channels - 1));
  return result;
}

struct Copy {
  static constexpr const char* kKernel = "cupost_network_copy";
  Epilogue epilogue;
  Tensor input;

  CUPOST_PORTABLE FloatQuad operator()(int x, int y, int quad) const { return input.read(x, y, quad); }
};

struct Combine {
  static constexpr const char* kKernel = "cupost_network_combine";
  enum class Function : int { add, subtract, multiply, divide };
  Epilogue epilogue;
  Tensor first, second;
  Function function;

  CUPOST_PORTABLE FloatQuad operator()(int x, int y, int quad) const {
    FloatQuad a = first.broadcast(x, y, quad);
    const FloatQuad b = second.broadcast(x, y, quad);
    CUPOST_UNROLL
    for (int i = 0; i < kQuad; ++i) {
      const float sum = function == Function::add ? a[i] + b[i] : a[i] - b[i];
      a[i] = function == Function::divide ? a[i] / b[i] : function == Function::multiply ? a[i] * b[i] : sum;
    }
    return a;
  }
};

struct Gather {
  static constexpr const char* kKernel = "cupost_network_gather";
  static constexpr int kMostInputs = 8;
  struct Source {
    short input, channel;
  };
  Epilogue epilogue;
  Tensor inputs[kMostInputs];
  Constants<Source> sources;  ///< for each channel

  CUPOST_PORTABLE FloatQuad operator()(int x, int y, int quad) const {
    return each_channel(epilogue.output, quad, [&](int index) {
      const Source source = sources.get()[index];
      return inputs[source.input].channel(x, y, source.channel);
    });
  }
};

/// DepthToSpace, or its reverse.
struct Shuffle {
  static constexpr const char* kKernel = "cupost_network_shuffle";
  Epilogue epilogue;
  Tensor input;
  int block;
  bool to_space;

  CUPOST_PORTABLE FloatQuad operator()(int x, int y, int quad) const {
    return each_channel(epilogue.output, quad, [&](int index) {
      if (to_space)
        return input.channel(x / block, y / block, (index * block + y % block) * block + x % block);
      return input.channel(x * block + index % block, y * block + index / block % block,
                           index / (block * block));
    });
  }
};

/// Resize and Pad: each column and each row is a weighted sum of a few of the input's.
struct Resample {
  static constexpr const char* kKernel = "cupost_network_resample";
  struct Tap {
    int index;  ///< negative for `outside`
    float weight;
  };
  Epilogue epilogue;
  Tensor input;
  Table<Tap> columns, rows;
  int taps;
  float outside;

  CUPOST_PORTABLE FloatQuad operator()(int x, int y, int quad) const {
    FloatQuad sum{};
    for (int j = 0; j < taps; ++j) {
      const Tap row = pointer_to<const Tap>(rows.address)[y * taps + j];
      for (int k = 0; k < taps; ++k) {
        const Tap column = pointer_to<const Tap>(columns.address)[x * taps + k];
        const FloatQuad found = row.index < 0 || column.index < 0
                                    ? FloatQuad{{outside, outside, outside, outside}}
                                    : input.read(column.index, row.index, quad);
        CUPOST_UNROLL
        for (int i = 0; i < kQuad; ++i) sum[i] += found[i] * (row.weight * column.weight);
      }
    }
    return sum;
  }
};

struct Pool {
  static constexpr const char* kKernel = "cupost_network_pool";
  struct Axis {
    int size, stride, dilation, before;
    int counted_from, counted_to;  ///< the pixels that an average divides by, which may include padding
  };
  Epilogue epilogue;
  Tensor input;
  Axis across, down;
  bool is_maximum;

  CUPOST_PORTABLE FloatQuad operator()(int x, int y, int quad) const {
    const float start = is_maximum ? -65504.0F : 0.0F;
    FloatQuad result{{start, start, start, start}};
    int count = 0;
    for (int j = 0; j < down.size; ++j) {
      const int row = y * down.stride - down.before + j * down.dilation;
      for (int k = 0; k < across.size; ++k) {
        const int column = x * across.stride - across.before + k * across.dilation;
        count += row >= down.counted_from && row < down.counted_to && column >= across.counted_from &&
                 column < across.counted_to;
        if (!input.has_row(row) || !input.has_column(column)) continue;
        const FloatQuad found = input.read(column, row, quad);
        CUPOST_UNROLL
        for (int i = 0; i < kQuad; ++i)
          result[i] = is_maximum ? greater(found[i], result[i]) : found[i] + result[i];
      }
    }
    const float share = is_maximum || count == 0 ? 1 : 1 / static_cast<float>(count);
    return mapped(result, [share](float value) { return value * share; });
  }
};

/// What looks at all the channels of a pixel.
struct Statistics {
  static constexpr const char* kKernel = "cupost_network_statistics";
  enum class Function : int { mean, maximum, normalize };
  Epilogue epilogue;
  Tensor input;
  Function function;
  float epsilon;

  CUPOST_PORTABLE FloatQuad operator()(int x, int y, int quad) const {
    // Taken about the first channel, so that a large mean does not drown the variance.
    const float origin = input.channel(x, y, 0);
    float sum = 0, squares = 0, most = 0;
    for (int other = 0; other * kQuad < input.channels; ++other) {
      const FloatQuad found = input.read(x, y, other);
      CUPOST_UNROLL
      for (int i = 0; i < kQuad; ++i) {
        const float value = other * kQuad + i < input.channels ? found[i] - origin : 0;
        sum += value, squares += value * value, most = greater(value, most);
      }
    }
    const float share = 1 / static_cast<float>(input.channels), mean = sum * share;
    if (function != Function::normalize) return {{origin + (function == Function::mean ? mean : most)}};
    const float gain = inverse_root(greater(squares * share - mean * mean, 0.0F) + epsilon);
    return mapped(input.read(x, y, quad), [=](float value) { return (value - origin - mean) * gain; });
  }
};

}  // namespace cupost::network::operators
