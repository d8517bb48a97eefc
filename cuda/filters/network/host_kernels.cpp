#include "cuda/filters/network/host_kernels.hpp"

#include <algorithm>
#include <cstring>

#include "cuda/host/rows.hpp"
#include "cuda/host/vectors.hpp"

namespace cupost::network {
namespace {

/// `Body` takes the arguments, an item and the scratch floats.
template <class Arguments, auto Body>
HostKernel vectorized(int items, size_t scratch_floats = 0) {
  const auto run = [](const void* arguments, int item, float* scratch) {
    host::run_vectorized<Body>(*static_cast<const Arguments*>(arguments), item, scratch);
  };
  return {run, items, scratch_floats};
}

template <class Operator>
CUPOST_PORTABLE void operator_row(const Operator& operation, int y, float* /*scratch*/) {
  const Tensor& output = operation.epilogue.output;
  for (int i = 0; i < output.width * output.quads(); ++i) operators::run(operation, i, y);
}

// Pictures.

/// A few rows of the picture, decoded into scratch memory.
class PictureRows {
 public:
  static constexpr int kMost = 3;
  static size_t floats(const Picture& picture) { return size_t{4} * kMost * picture.width; }

  /// It holds `count` rows from `first` on, and may be asked for no others.
  CUPOST_PORTABLE PictureRows(const Picture& picture, int first, int count, float* scratch)
      : first_(clamped(first, 0, picture.height - 1)),
        rows_{scratch, std::ptrdiff_t{kMost} * picture.width},
        width_(picture.width) {
    for (int y = first_; y <= clamped(first + count - 1, 0, picture.height - 1); ++y) {
      const host::Row row = rows_ + std::ptrdiff_t{y - first_} * width_;
      host::decode_row(picture.view, 0, y, width_, row);
      host::sanitize_row(width_, row);
    }
  }

  CUPOST_PORTABLE Texel operator()(int x, int y) const {
    const int i = (y - first_) * width_ + x;
    return {rows_.get(i), sanitized(rows_.alpha()[i])};
  }

 private:
  int first_;
  host::Row rows_;
  int width_;
};

CUPOST_PORTABLE void load_row(const LoadArguments& load, int y, float* scratch) {
  const PictureRows source(load.picture, y, 1, scratch);
  for (int x = 0; x < load.output.width; ++x) load.output.write(x, y, 0, load.values(source, x, y));
}

CUPOST_PORTABLE void put(host::Row row, int x, const Texel& texel) {
  row.set(x, texel.color);
  row.alpha()[x] = texel.alpha;
}

/// The row that the luma is added from is one of the two that the chroma is scaled from.
CUPOST_PORTABLE void store_row(const StoreArguments& store, int y, float* scratch) {
  const PictureRows source(
      store.picture, filters::resize::Position({store.picture.height, store.height}, y).first, 2, scratch);
  const host::Row row{scratch + PictureRows::floats(store.picture), store.width};
  for (int x = 0; x < store.width; ++x) put(row, x, store.texel(source, x, y));
  host::encode_row(store.output, 0, y, store.width, row);
}

CUPOST_PORTABLE void store_two_rows(const StoreArguments& store, int y, float* scratch) {
  const PictureRows source(store.picture, y - 1, 3, scratch);
  const int padded = store.width + 2;
  const host::Row rows{scratch + PictureRows::floats(store.picture), std::ptrdiff_t{2} * padded};
  for (int x = 0; x < store.picture.width; x += 2) {
    Texel texels[2][4];
    store.doubled(source, x, y, texels);
    for (int i = 0; i < 8; ++i) put(rows, i / 4 * padded + 2 * x + i % 4, texels[i / 4][i % 4]);
  }
  host::encode_row(store.output, 0, 2 * y, store.width, rows);
  host::encode_row(store.output, 0, 2 * y + 1, store.width, rows + padded);
}

// Convolutions. A pixel's block is sixteen floats, and so is a row of a matrix.

using Floats8 = float __attribute__((vector_size(32), aligned(4), may_alias));
constexpr int kMatrix = kBlock * kBlock;

CUPOST_PORTABLE void widen(const uint16_t* halves, int count, float* floats) {
  for (int i = 0; i < count; ++i) floats[i] = host::HalfChannel::decode(halves[i]);
}

/// To [input][output].
CUPOST_PORTABLE void unpack(const Fragment& fragment, float* matrix) {
  float floats[kMatrix];
  widen(fragment.halves, kMatrix, floats);
  for (int input = 0; input < kBlock; ++input) {
    CUPOST_UNROLL
    for (int output = 0; output < kBlock; ++output)
      matrix[input * kBlock + output] = floats[Fragment::place(output, input)];
  }
}

/// sums += pixels x matrix, for a multiple of four pixels.
CUPOST_PORTABLE void multiply_add(float* sums, const float* pixels, const float* matrix, int count) {
  const auto* const rows = reinterpret_cast<const Floats8*>(matrix);
  for (int first = 0; first < count * kBlock; first += 4 * kBlock) {
    auto* const stored = reinterpret_cast<Floats8*>(sums + first);
    Floats8 held[8];
    CUPOST_UNROLL
    for (int i = 0; i < 8; ++i) held[i] = stored[i];
    CUPOST_UNROLL
    for (int input = 0; input < kBlock; ++input) {
      CUPOST_UNROLL
      for (int i = 0; i < 8; ++i) held[i] += rows[2 * input + i % 2] * pixels[first + i / 2 * kBlock + input];
    }
    CUPOST_UNROLL
    for (int i = 0; i < 8; ++i) stored[i] = held[i];
  }
}

/// Four taps for each of `count` pixels from (left, y) on, with zeros for what lies outside the tensor.
CUPOST_PORTABLE void fetch(const Tensor& tensor, const ConvolutionArguments::Tap* taps, int left, int stride,
                           int y, int count, float* pixels) {
  constexpr int kPiece = 16;
  for (int first = 0; first < count; first += kPiece) {
    uint16_t halves[kPiece * kBlock] = {};
    for (int member = 0; member < 4; ++member) {
      const ConvolutionArguments::Tap tap = taps[member];
      if (!tensor.has_row(y + tap.y)) continue;
      const HalfQuad* const row = &tensor.at(0, y + tap.y, tap.quad);
      for (int i = 0; i < kPiece; ++i) {
        const int x = left + (first + i) * stride + tap.x;
        if (tensor.has_column(x))
          std::memcpy(&halves[i * kBlock + member * kQuad], row + x * tensor.quads_in_block(), sizeof *row);
      }
    }
    widen(halves, kPiece * kBlock, pixels + first * kBlock);
  }
}

CUPOST_PORTABLE FloatQuad quad_at(const float* floats) {
  return {{floats[0], floats[1], floats[2], floats[3]}};
}

constexpr int kRun = 128;  // pixels whose sums stay in the first cache

/// An item is one task's part of a row.
CUPOST_PORTABLE void convolution_row(const ConvolutionArguments& arguments, int item, float* scratch) {
  const Epilogue& epilogue = arguments.epilogue;
  const ConvolutionArguments::Task task = arguments.tasks.get()[item % arguments.task_count];
  const int row = item / arguments.task_count, y = row * arguments.spread_y + task.y;
  if (y >= epilogue.output.height) return;
  const int columns = divided_up(epilogue.output.width - task.x, arguments.spread_x);
  float *const matrix = scratch, *const pixels = matrix + kMatrix, *const sums = pixels + kRun * kBlock;

  for (int left = 0; left < columns; left += kRun) {
    const int count = std::min(kRun, columns - left);
    std::fill_n(sums, arguments.blocks * kRun * kBlock, 0.0F);
    for (int step = task.first_step; step < task.first_step + task.steps; ++step) {
      fetch(arguments.input, arguments.taps.get() + 4 * step, left * arguments.stride_x, arguments.stride_x,
            row * arguments.stride_y, count, pixels);
      for (int block = 0; block < arguments.blocks; ++block) {
        unpack(arguments.weights.get()[step * arguments.blocks + block], matrix);
        multiply_add(sums + block * kRun * kBlock, pixels, matrix, divided_up(count, 4) * 4);
      }
    }
    for (int own = 0; own < 4 * arguments.blocks && 4 * task.first_block + own < epilogue.output.quads();
         ++own) {
      const int quad = 4 * task.first_block + own;
      for (int i = 0; i < count; ++i) {
        epilogue.finish((left + i) * arguments.spread_x + task.x, y, quad, epilogue.constants.get()[quad],
                        quad_at(sums + (own / 4 * kRun + i) * kBlock + own % 4 * kQuad));
      }
    }
  }
}

/// A strip's layers on one tile of the picture, each from one set of planes into the other.
class StripTile {
 public:
  static constexpr int kColumns = 96, kRows = 48;
  static constexpr int kMargin = 8;  ///< more than any strip's
  static constexpr int kStride = kColumns + 2 * kMargin;
  static constexpr int kPlane = kStride * (kRows + 2 * kMargin) * kBlock;
  static constexpr int kFloats = 2 * StripShape::kMostBlocks * kPlane;

  static CUPOST_PORTABLE void run(const StripArguments& arguments, int item, float* scratch) {
    const StripShape shape = arguments.shape;
    StripTile tile(arguments, item, scratch);
    int margin = shape.margin();
    tile.read(margin + int{shape.has_head});
    if (shape.has_head) tile.run_layer(1, 1, shape.blocks, margin);
    for (int layer = 0; layer < shape.middle; ++layer)
      tile.run_layer(3, shape.blocks, shape.blocks, --margin);
    if (shape.has_tail) tile.run_layer(3, shape.blocks, 1, 0);
    tile.write();
  }

 private:
  CUPOST_PORTABLE StripTile(const StripArguments& arguments, int item, float* scratch)
      : arguments_(arguments),
        weights_(arguments.weights.get()),
        left_(item % divided_up(arguments.output.width, kColumns) * kColumns),
        top_(item / divided_up(arguments.output.width, kColumns) * kRows),
        columns_(std::min(kColumns, arguments.output.width - left_)),
        rows_(std::min(kRows, arguments.output.height - top_)),
        from_(scratch),
        to_(scratch + kFloats / 2) {}

  static CUPOST_PORTABLE float* at(float* planes, int block, int x, int y) {
    return planes + block * kPlane + ((y + kMargin) * kStride + x + kMargin) * kBlock;
  }

  /// A head's pixels hold their neighbours to the left and right too.
  CUPOST_PORTABLE void read(int margin) {
    const bool has_head = arguments_.shape.has_head;
    for (int block = 0; block < (has_head ? 1 : arguments_.shape.blocks); ++block) {
      ConvolutionArguments::Tap taps[4];
      for (int i = 0; i < 4; ++i) {
        const bool exists = has_head ? i < 3 : block * kBlock < arguments_.input.channels;
        taps[i] = {!exists    ? ConvolutionArguments::Tap::kNowhere
                   : has_head ? i - 1
                              : 0,
                   0, has_head || !exists ? 0 : 4 * block + i};
      }
      for (int y = -margin; y < rows_ + margin; ++y) {
        fetch(arguments_.input, taps, left_ - kMargin, 1, top_ + y, kStride, at(from_, block, -kMargin, y));
      }
    }
  }

  CUPOST_PORTABLE void run_layer(int kernel_columns, int inputs, int outputs, int margin) {
    const int steps = 3 * kernel_columns * inputs, count = divided_up(columns_ + 2 * margin, 4) * 4;
    for (int block = 0; block < outputs; ++block) {
      float matrices[9 * StripShape::kMostBlocks][kMatrix], constants[4][2 * kQuad], bias[kBlock],
          bend[kBlock];
      for (int step = 0; step < steps; ++step) unpack(weights_[(1 + step) * outputs + block], matrices[step]);
      widen(weights_[block].halves, 2 * kBlock, constants[0]);
      for (int i = 0; i < kBlock; ++i)
        bias[i] = constants[i / kQuad][i % kQuad], bend[i] = constants[i / kQuad][kQuad + i % kQuad];

      for (int y = -margin; y < rows_ + margin; ++y) {
        float* const sums = at(to_, block, -margin, y);
        std::fill_n(sums, count * kBlock, 0.0F);
        if (!arguments_.input.has_row(top_ + y)) continue;
        for (int step = 0; step < steps; ++step) {
          const int tap = step / inputs, x = tap % kernel_columns - kernel_columns / 2;
          multiply_add(sums, at(from_, step % inputs, x - margin, y + tap / kernel_columns - 1),
                       matrices[step], count);
        }
        for (int x = 0; x < count; ++x) {
          const bool is_inside = arguments_.input.has_column(left_ - margin + x);
          CUPOST_INDEPENDENT
          for (int i = 0; i < kBlock; ++i) {
            const float value = sums[x * kBlock + i] + bias[i];
            sums[x * kBlock + i] = is_inside ? value + bend[i] * (absolute(value) - value) : 0;
          }
        }
      }
    }
    weights_ += (1 + steps) * outputs;
    std::swap(from_, to_);
  }

  CUPOST_PORTABLE void write() const {
    const Tensor& output = arguments_.output;
    for (int y = 0; y < rows_; ++y) {
      for (int quad = 0; quad < output.quads(); ++quad) {
        for (int x = 0; x < columns_; ++x) {
          const float* const pixel = at(from_, quad / 4, x, y);
          FloatQuad values;
          for (int i = 0; i < kQuad; ++i)
            values[i] = pixel[output.is_narrow() ? StripShape::tail_output(i) : quad % 4 * kQuad + i];
          output.write(left_ + x, top_ + y, quad, values);
        }
      }
    }
  }

  const StripArguments& arguments_;
  const Fragment* weights_;
  const int left_, top_, columns_, rows_;
  float *from_, *to_;
};

}  // namespace

HostKernel host_kernel(const LoadArguments& arguments) {
  return vectorized<LoadArguments, load_row>(arguments.output.height, PictureRows::floats(arguments.picture));
}

HostKernel host_kernel(const StoreArguments& arguments) {
  const size_t floats = PictureRows::floats(arguments.picture) + size_t{8} * (arguments.width + 2);
  return arguments.doubles_luma()
             ? vectorized<StoreArguments, store_two_rows>(arguments.picture.height, floats)
             : vectorized<StoreArguments, store_row>(arguments.height, floats);
}

HostKernel host_kernel(const ConvolutionArguments& arguments) {
  const int rows = divided_up(arguments.epilogue.output.height, arguments.spread_y);
  return vectorized<ConvolutionArguments, convolution_row>(rows * arguments.task_count,
                                                           kMatrix + (1 + arguments.blocks) * kRun * kBlock);
}

HostKernel host_kernel(const StripArguments& arguments) {
  const Tensor& output = arguments.output;
  const int tiles =
      divided_up(output.width, StripTile::kColumns) * divided_up(output.height, StripTile::kRows);
  return vectorized<StripArguments, StripTile::run>(tiles, StripTile::kFloats);
}

template <class Operator>
HostKernel host_operator(const Operator& operation) {
  return vectorized<Operator, operator_row<Operator>>(operation.epilogue.output.height);
}

template HostKernel host_operator(const operators::Copy&);
template HostKernel host_operator(const operators::Combine&);
template HostKernel host_operator(const operators::Gather&);
template HostKernel host_operator(const operators::Shuffle&);
template HostKernel host_operator(const operators::Resample&);
template HostKernel host_operator(const operators::Pool&);
template HostKernel host_operator(const operators::Statistics&);

}  // namespace cupost::network
