#include "tests/fuzz/onnx_target.hpp"

#include <algorithm>
#include <cmath>

#include "common/pixel_format.hpp"
#include "cuda/filters/network/onnx/import.hpp"
#include "tests/fuzz/properties.hpp"

namespace cupost::fuzz {
namespace {

/// What the kernels take for granted about a layer.
struct LayerCheck {
  const network::Model& model;
  const network::Layer& layer;

  int inputs(size_t index = 0) const { return model.channels(layer.inputs.at(index)); }

  void each_channel(const std::vector<float>& values, int64_t count = 1) const {
    require(std::ssize(values) == layer.channels * count, "a layer has values for each channel");
    require(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }),
            "a weight is finite");
  }

  void operator()(const auto& /*keeps_channels*/) const {
    require(layer.channels == inputs(), "a layer keeps its channels");
  }
  void operator()(const network::Convolution& convolution) const {
    const int groups = convolution.groups;
    require(inputs() % groups == 0 && layer.channels % groups == 0, "groups divide the channels");
    each_channel(convolution.weights,
                 int64_t{inputs() / groups} * convolution.across.size * convolution.down.size);
    each_channel(convolution.bias);
  }
  void operator()(const network::Affine& affine) const {
    each_channel(affine.scale);
    each_channel(affine.bias);
  }
  void operator()(const network::Rectifier& rectifier) const { each_channel(rectifier.slope); }
  void operator()(const network::Binary& /*binary*/) const {
    for (const int count : {inputs(0), inputs(1)})
      require(count == 1 || count == layer.channels, "channels broadcast");
  }
  void operator()(const network::Gather& gather) const {
    int total = 0;
    for (const int input : layer.inputs) total += model.channels(input);
    require(std::ssize(gather.channels) == layer.channels && std::ranges::min(gather.channels) >= 0 &&
                std::ranges::max(gather.channels) < total,
            "a gather picks channels that exist");
  }
  void operator()(const network::DepthToSpace& shuffle) const {
    require(layer.channels * shuffle.block * shuffle.block == inputs(), "a shuffle keeps all values");
  }
  void operator()(const network::SpaceToDepth& shuffle) const {
    require(inputs() * shuffle.block * shuffle.block == layer.channels, "a shuffle keeps all values");
  }
  void operator()(const network::Reduce& reduce) const {
    require(layer.channels == (reduce.over_channels ? 1 : inputs()), "a reduction leaves one channel or all");
  }
};

}  // namespace

bool onnx_model(std::string_view input) {
  network::Model model;
  const bool is_model = accepts("input: ", [&] {
    try {
      model = network::import_onnx(input, "input");
    } catch (const Error& error) {
      require(printable(error.what()) == error.what(), "a refusal is one line of plain text");
      throw;
    }
  });
  if (!is_model) return false;
  require(!model.layers.empty() && model.layers.back().channels == model.input_channels,
          "the output is like the input");
  std::vector<bool> is_used(model.layers.size());
  for (size_t index = 0; index < model.layers.size(); ++index) {
    const network::Layer& layer = model.layers[index];
    require(layer.channels >= 1 && layer.channels <= network::Model::kMostChannels,
            "channels keep to the limit");
    for (const int tensor : layer.inputs) {
      require(tensor >= 0 && static_cast<size_t>(tensor) <= index, "a layer reads earlier tensors");
      is_used[tensor] = true;
    }
    std::visit(LayerCheck{model, layer}, layer.operation);
  }
  require(std::ranges::count(is_used, false) == 0, "the output depends on every layer");
  for (const Extent size :
       {Extent{1, 1}, Extent{33, 17}, Extent{1920, 1080}, Extent{kLargestSide, kLargestSide}}) {
    accepts("layer", [&] { network::tensor_sizes(model, size); });
  }
  require(!(network::operations_per_pixel(model) < 0), "the cost is not negative");
  return true;
}

}  // namespace cupost::fuzz
