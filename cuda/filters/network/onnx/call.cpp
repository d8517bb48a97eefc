#include "cuda/filters/network/onnx/call.hpp"

namespace cupost::network::onnx {

bool Call::is_picture(size_t input) const {
  return input < inputs.size() && std::get_if<View>(inputs[input]) != nullptr;
}

const View& Call::view(size_t input) const {
  if (input >= inputs.size() || inputs[input] == nullptr) fail("lacks input {}", input + 1);
  if (!is_picture(input))
    fail("its input \"{}\" is a constant, which is not supported", shown(node.inputs[input]));
  return std::get<View>(*inputs[input]);
}

Integers Call::shape(size_t probe) const { return view().shape(builder.probes().size(view().tensor, probe)); }

int Call::nchw_tensor() const {
  const std::optional<int> tensor = materialize(view(), builder);
  if (!tensor) fail("its input has been reshaped or transposed, and is not one picture in NCHW");
  return *tensor;
}

Operands Call::operands_at(size_t probe) const {
  Operands operands{node, {}, output};
  for (const Value* input : inputs) {
    const auto* numbers = std::get_if<Numbers>(input);
    operands.inputs.push_back(numbers != nullptr ? &numbers->at(probe) : nullptr);
  }
  return operands;
}

Operands Call::operands() const {
  const Probes& probes = builder.probes();
  for (size_t input = 0; input < inputs.size(); ++input) {
    const auto* numbers = std::get_if<Numbers>(inputs[input]);
    if (numbers == nullptr || !numbers->is_from_sizes()) continue;
    for (const size_t probe : probes.live()) {
      if (numbers->at(probe) != numbers->at(probes.first())) {
        fail("its input \"{}\" changes with the picture's size, which is not supported",
             shown(node.inputs[input]));
      }
    }
  }
  return operands_at(probes.first());
}

std::vector<size_t> Call::valid_probes() const {
  const Probes& probes = builder.probes();
  return probes.is_size_declared() ? std::vector{probes.first()} : probes.live();
}

std::vector<float> channel_values(const Constant& constant, Layout& layout) {
  const int rank = static_cast<int>(constant.shape.size());
  layout.rank = std::max(layout.rank, rank);
  for (int axis = -rank; axis < 0; ++axis) {
    if (constant.shape.end()[axis] != 1 && !layout.claim_for_channels(axis)) {
      fail("its constant of shape {} is not one number, or one for each channel", text_of(constant.shape));
    }
  }
  within(std::ssize(constant.values), 1, Model::kMostChannels, "the number of channels");
  return constant.weights();
}

}  // namespace cupost::network::onnx
