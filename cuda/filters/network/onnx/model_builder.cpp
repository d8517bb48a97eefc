#include "cuda/filters/network/onnx/model_builder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cupost::network::onnx {
namespace {

/// One node may become several layers.
constexpr size_t kMostLayers = 1024;

bool all_are(const std::vector<float>& values, float wanted) {
  return std::ranges::all_of(values, [&](float value) { return value == wanted; });
}

}  // namespace

int ModelBuilder::add(std::vector<int> inputs, int64_t channels, Operation operation) {
  if (model_.layers.size() == kMostLayers) fail("the model needs more than {} layers", kMostLayers);
  const int checked = within(channels, 1, Model::kMostChannels, "the number of channels");
  model_.layers.push_back({name_, std::move(inputs), checked, std::move(operation)});
  probes_.update(model_);
  return tensor_count() - 1;
}

int ModelBuilder::affine(int input, std::vector<float> scale, std::vector<float> bias) {
  const auto count = static_cast<size_t>(channels(input));
  for (std::vector<float>* values : {&scale, &bias}) {
    if (values->size() == 1) *values = std::vector(count, values->front());
    if (values->size() != count) fail("has {} weights for {} channels", values->size(), count);
  }
  if (const auto* before = made_by<Affine>(input)) {
    for (size_t channel = 0; channel < count; ++channel) {
      bias[channel] += scale[channel] * before->bias[channel];
      scale[channel] *= before->scale[channel];
    }
    input = source(input);
  }
  const auto is_finite = [](float value) { return std::isfinite(value); };
  if (!std::ranges::all_of(scale, is_finite) || !std::ranges::all_of(bias, is_finite)) {
    fail("scales or shifts by a number that is not finite");
  }
  if (all_are(scale, 1) && all_are(bias, 0)) return input;
  return add(input, Affine{std::move(scale), std::move(bias)});
}

int ModelBuilder::binary(Binary::Function function, int first, int second) {
  const int one = channels(first), other = channels(second);
  if (one != other && one != 1 && other != 1) fail("its inputs have {} and {} channels", one, other);
  return add({first, second}, std::max(one, other), Binary{function});
}

int ModelBuilder::gather(std::vector<int> inputs, std::vector<int> picked) {
  if (inputs.size() == 1) {
    if (const auto* before = made_by<Gather>(inputs[0])) {
      for (int& channel : picked) channel = before->channels[static_cast<size_t>(channel)];
      inputs = layer(inputs[0]).inputs;
    }
  }
  std::vector<int> all(static_cast<size_t>(channels(inputs[0])));
  std::iota(all.begin(), all.end(), 0);
  if (picked == all) return inputs[0];
  const int64_t count = std::ssize(picked);
  return add(std::move(inputs), count, Gather{std::move(picked)});
}

int ModelBuilder::depth_to_space(int input, int64_t block) {
  const int side = within(block, 1, kLargestBlock, "the block size");
  if (channels(input) % (side * side) != 0)
    fail("cannot make blocks of {0}x{0} from {1} channels", side, channels(input));
  return side == 1 ? input : add({input}, channels(input) / (side * side), DepthToSpace{side});
}

int ModelBuilder::space_to_depth(int input, int64_t block) {
  const int side = within(block, 1, kLargestBlock, "the block size");
  return side == 1 ? input : add({input}, block * block * channels(input), SpaceToDepth{side});
}

Model ModelBuilder::finish(int output) && {
  if (output == 0) {
    const auto count = static_cast<size_t>(channels(0));
    output = add(0, Affine{std::vector(count, 1.0F), std::vector(count, 0.0F)});
  }
  std::vector<bool> is_used(static_cast<size_t>(output) + 1);
  is_used.back() = true;
  for (int tensor = output; tensor > 0; --tensor) {
    if (!is_used[tensor]) continue;
    for (const int input : layer(tensor).inputs) is_used[input] = true;
  }
  Model result{model_.input_channels, {}};
  std::vector<int> new_number(is_used.size());
  for (size_t tensor = 1; tensor < is_used.size(); ++tensor) {
    if (!is_used[tensor]) continue;
    Layer& kept = result.layers.emplace_back(std::move(model_.layers[tensor - 1]));
    for (int& input : kept.inputs) input = new_number[input];
    new_number[tensor] = static_cast<int>(result.layers.size());
  }
  return result;
}

int within(int64_t value, int low, int high, std::string_view what) {
  if (value < low || value > high) fail("{} is {}, and must be from {} to {}", what, value, low, high);
  return static_cast<int>(value);
}

}  // namespace cupost::network::onnx
