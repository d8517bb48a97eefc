// Collects a model's layers, and leaves out those that change nothing. Functions that add layers return the
// resulting tensor, and throw Error past a limit.
#pragma once

#include "cuda/filters/network/onnx/probes.hpp"

namespace cupost::network::onnx {

using Operation = decltype(Layer::operation);

class ModelBuilder {
 public:
  static constexpr int kLargestBlock = 64;

  ModelBuilder(int input_channels, Extent declared_size)
      : model_{input_channels, {}}, probes_(declared_size) {}

  /// For the layers from now on.
  void set_name(std::string name) { name_ = std::move(name); }

  int tensor_count() const { return static_cast<int>(model_.layers.size()) + 1; }
  int channels(int tensor) const { return model_.channels(tensor); }
  Probes& probes() { return probes_; }

  /// The operation that makes a tensor; null if it is of another kind.
  template <class Kind>
  const Kind* made_by(int tensor) const {
    return tensor == 0 ? nullptr : std::get_if<Kind>(&layer(tensor).operation);
  }
  /// An input of the layer that makes `tensor`.
  int source(int tensor, size_t index = 0) const { return layer(tensor).inputs[index]; }

  int add(std::vector<int> inputs, int64_t channels, Operation operation);
  /// A layer that keeps the number of channels.
  int add(int input, Operation operation) { return add({input}, channels(input), std::move(operation)); }

  /// `scale` and `bias` each have one value, or one for each channel.
  int affine(int input, std::vector<float> scale, std::vector<float> bias);
  int binary(Binary::Function function, int first, int second);
  int gather(std::vector<int> inputs, std::vector<int> picked);
  int depth_to_space(int input, int64_t block);
  int space_to_depth(int input, int64_t block);

  /// The layers that `output` depends on.
  Model finish(int output) &&;

 private:
  const Layer& layer(int tensor) const { return model_.layers[static_cast<size_t>(tensor) - 1]; }

  Model model_;
  Probes probes_;
  std::string name_;
};

/// `value` if it is from `low` to `high`; else throws an Error that calls it `what`.
int within(int64_t value, int low, int high, std::string_view what);

}  // namespace cupost::network::onnx
