#include "cuda/filters/network/model.hpp"

#include <algorithm>
#include <cstdint>

#include "common/pixel_format.hpp"
#include "common/text.hpp"

namespace cupost::network {
namespace {

/// A size that has not been checked yet, and may be negative or huge.
struct Size {
  int64_t width, height;
};

int64_t reach(const Window& window) { return int64_t{window.dilation} * (window.size - 1) + 1; }

/// The number of places that a window takes along an axis.
int64_t steps(const Window& window, int64_t size, bool rounds_up = false) {
  const int64_t room = size + window.before + window.after - reach(window);
  if (room < 0) return 0;
  const int64_t count = room / window.stride + 1;
  // One more, where pixels are left over and that window does not start in the padding.
  const bool has_rest = room % window.stride != 0 && count * window.stride < size + window.before;
  return count + (rounds_up && has_rest ? 1 : 0);
}

int64_t spread(const Window& window, int64_t size) {
  return (size - 1) * window.stride + reach(window) - window.before - window.after;
}

/// In single precision, as ONNX's runtimes have it: 3 * (1 / 3.0F) is then 1.
int64_t scaled(int64_t size, float scale) {
  return static_cast<int64_t>(std::min(static_cast<float>(size) * scale, 1e9F));
}

/// The size of one layer's result.
struct Sizer {
  const Layer& layer;
  const std::vector<Extent>& sizes;

  Size input(size_t index = 0) const {
    const Extent size = sizes[layer.inputs[index]];
    return {size.width, size.height};
  }

  [[noreturn]] void refuse_pair(Size first, Size second) const {
    fail("its inputs of {}x{} and {}x{} do not fit each other", first.width, first.height, second.width,
         second.height);
  }

  template <class Operation>
  Size operator()(const Operation& /*keeps_size*/) const {
    return input();
  }

  Size operator()(const Convolution& convolution) const {
    const auto [width, height] = input();
    if (convolution.is_transposed)
      return {spread(convolution.across, width), spread(convolution.down, height)};
    return {steps(convolution.across, width), steps(convolution.down, height)};
  }

  Size operator()(const Binary& /*binary*/) const {
    const Size first = input(0), second = input(1);
    const auto fit = [](int64_t one, int64_t other) { return one == other || one == 1 || other == 1; };
    if (!fit(first.width, second.width) || !fit(first.height, second.height)) refuse_pair(first, second);
    return {std::max(first.width, second.width), std::max(first.height, second.height)};
  }

  Size operator()(const Gather& /*gather*/) const {
    for (size_t index = 1; index < layer.inputs.size(); ++index) {
      if (sizes[layer.inputs[index]] != sizes[layer.inputs[0]]) refuse_pair(input(), input(index));
    }
    return input();
  }

  Size operator()(const Pad& pad) const {
    const auto [width, height] = input();
    if (pad.mode == Pad::Mode::reflect && (std::max(pad.across.before, pad.across.after) >= width ||
                                           std::max(pad.down.before, pad.down.after) >= height)) {
      fail("its input of {}x{} is too small to be reflected that far", width, height);
    }
    return {steps(pad.across, width), steps(pad.down, height)};
  }

  Size operator()(const DepthToSpace& shuffle) const {
    return {input().width * shuffle.block, input().height * shuffle.block};
  }

  Size operator()(const SpaceToDepth& shuffle) const {
    const auto [width, height] = input();
    if (width % shuffle.block != 0 || height % shuffle.block != 0) {
      fail("the sides of its input of {}x{} are not multiples of {}", width, height, shuffle.block);
    }
    return {width / shuffle.block, height / shuffle.block};
  }

  Size operator()(const Resize& resize) const {
    if (layer.inputs.size() == 2) return input(1);
    return {scaled(input().width, resize.across), scaled(input().height, resize.down)};
  }

  Size operator()(const Pool& pool) const {
    return {steps(pool.across, input().width, pool.rounds_up),
            steps(pool.down, input().height, pool.rounds_up)};
  }

  Size operator()(const Reduce& reduce) const { return reduce.over_channels ? input() : Size{1, 1}; }
};

Extent size_of(const Layer& layer, const std::vector<Extent>& sizes) {
  const Size size = std::visit(Sizer{layer, sizes}, layer.operation);
  if (size.width < 1 || size.height < 1) fail("its result would be empty");
  if (size.width > kLargestSide || size.height > kLargestSide) {
    fail("its result would be {}x{}, and the most is {} a side", size.width, size.height, kLargestSide);
  }
  return {static_cast<uint32_t>(size.width), static_cast<uint32_t>(size.height)};
}

/// The pixels of one layer's result for each pixel of a large input.
struct Density {
  const Layer& layer;
  const std::vector<double>& densities;

  double input() const { return densities[layer.inputs.front()]; }
  double last_input() const { return densities[layer.inputs.back()]; }
  static double area(const auto& windows) {
    return static_cast<double>(windows.across.stride) * windows.down.stride;
  }

  template <class Operation>
  double operator()(const Operation& /*keeps_size*/) const {
    return std::max(input(), last_input());
  }
  double operator()(const Convolution& convolution) const {
    return convolution.is_transposed ? input() * area(convolution) : input() / area(convolution);
  }
  double operator()(const Pad& pad) const { return input() / area(pad); }
  double operator()(const Pool& pool) const { return input() / area(pool); }
  double operator()(const DepthToSpace& shuffle) const { return input() * shuffle.block * shuffle.block; }
  double operator()(const SpaceToDepth& shuffle) const { return input() / shuffle.block / shuffle.block; }
  double operator()(const Resize& resize) const {
    return layer.inputs.size() == 2 ? last_input() : input() * resize.across * resize.down;
  }
  double operator()(const Reduce& reduce) const { return reduce.over_channels ? input() : 0; }
};

}  // namespace

std::vector<Extent> tensor_sizes(const Model& model, Extent input) {
  std::vector<Extent> sizes = {input};
  for (const Layer& layer : model.layers) {
    try {
      sizes.push_back(size_of(layer, sizes));
    } catch (const Error& error) {
      fail("layer \"{}\", on a picture of {}x{}: {}", layer.name, input.width, input.height, error.what());
    }
  }
  return sizes;
}

double operations_per_pixel(const Model& model) {
  std::vector<double> densities = {1};
  double operations = 0;
  for (const Layer& layer : model.layers) {
    const Density density{layer, densities};
    const double result = std::visit(density, layer.operation);
    if (const auto* convolution = std::get_if<Convolution>(&layer.operation)) {
      // A transposed one uses each weight once for each pixel that it reads.
      const double uses = convolution->is_transposed ? density.input() : result;
      operations += 2 * uses * static_cast<double>(convolution->weights.size());
    }
    densities.push_back(result);
  }
  return operations;
}

}  // namespace cupost::network
