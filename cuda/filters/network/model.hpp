// A convolutional image-to-image network, free of any file format and of any picture size. Immutable.
//
// Every tensor is one picture of channels x height x width. Tensor 0 is the input, and layer i makes tensor
// i + 1 from earlier ones. The last tensor is the output, and depends on every layer.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cuda/graph/frame_format.hpp"

namespace cupost::network {

/// How a kernel slides along one axis. A transposed convolution spreads its input by `stride`, and its
/// `before` and `after` are cut from the output; they are negative where that is extended.
struct Window {
  int size = 1, stride = 1, dilation = 1;
  int before = 0, after = 0;  ///< padding
};

/// Pads with zeros.
struct Convolution {
  Window across, down;
  int groups = 1;
  bool is_transposed = false;
  /// [output][input within its group][row][column], for a transposed one too, and not flipped.
  std::vector<float> weights;
  std::vector<float> bias;  ///< for each output channel
};

/// x * scale + bias, each for every channel.
struct Affine {
  std::vector<float> scale, bias;
};

/// x where that is positive, else x * slope for every channel: Relu, LeakyRelu and PRelu.
struct Rectifier {
  std::vector<float> slope;
};

struct Unary {
  enum class Function { sigmoid, tanh, gelu, gelu_tanh, erf, exp, abs, clip, power };
  Function function;
  float a = 0, b = 0;  ///< clip's bounds, which may be infinite; power's exponent in `a`
};

/// Of two inputs. One channel, or a width or height of 1, is repeated to fit the other's.
struct Binary {
  enum class Function { add, subtract, multiply, divide };
  Function function;
};

/// Picks from the channels of all its inputs laid end to end: Concat, and Slice and Split on channels.
struct Gather {
  std::vector<int> channels;
};

/// Pad, and Slice on rows and columns. An axis is extended by `before` and `after`, or cut where they are
/// negative, and then every `stride`th pixel is kept, from the first. Size and dilation are 1.
struct Pad {
  enum class Mode { constant, reflect, edge, wrap };
  Window across, down;
  Mode mode = Mode::constant;
  float value = 0;
};

/// In PyTorch's order, ONNX's CRD: channel (c * block + row) * block + column. Another order is a Gather
/// more.
struct DepthToSpace {
  int block;
};

/// The reverse of DepthToSpace, in the same order.
struct SpaceToDepth {
  int block;
};

/// To floor(size * scale), or to the size of a second input, of which it reads nothing. With a second input,
/// and under `align_corners`, coordinates follow from the sizes and not from the scales.
struct Resize {
  enum class Mode { nearest, linear, cubic };
  enum class Coordinates { half_pixel, pytorch_half_pixel, align_corners, asymmetric };
  enum class Rounding { prefer_floor, prefer_ceil, floor, ceil };
  float across = 1, down = 1;
  Mode mode = Mode::nearest;
  Coordinates coordinates = Coordinates::half_pixel;
  Rounding rounding = Rounding::prefer_floor;
  float cubic_a = -0.75F;
};

struct Pool {
  enum class Function { maximum, average, average_with_padding };
  Function function;
  Window across, down;
  bool rounds_up = false;  ///< ONNX's ceil_mode
};

/// Leaves one channel, or else one pixel.
struct Reduce {
  enum class Function { mean, maximum };
  Function function;
  bool over_channels;
};

/// (x - mean) / sqrt(variance + epsilon), over the channels of each pixel.
struct Normalize {
  float epsilon;
};

struct Layer {
  std::string name;  ///< of the node that it came from, for messages
  std::vector<int> inputs;
  int channels;  ///< of its result
  std::variant<Convolution, Affine, Rectifier, Unary, Binary, Gather, Pad, DepthToSpace, SpaceToDepth, Resize,
               Pool, Reduce, Normalize>
      operation;
};

struct Model {
  static constexpr int kMostChannels = 4096;

  int input_channels;         ///< 1 or 3, as the output has
  std::vector<Layer> layers;  ///< at least one

  int channels(int tensor) const { return tensor == 0 ? input_channels : layers[tensor - 1].channels; }
};

/// The size of each tensor. Throws an Error that names the layer where sizes do not fit one another, or one
/// is empty or has more than kLargestSide pixels a side.
std::vector<Extent> tensor_sizes(const Model& model, Extent input);

/// Multiplications and additions in the convolutions, for each pixel of a large input.
double operations_per_pixel(const Model& model);

}  // namespace cupost::network
