#include "cuda/filters/network/schedule.hpp"

#include <algorithm>
#include <span>

namespace cupost::network {
namespace {

template <class Operation>
const Operation* as(const Layer& layer) {
  return std::get_if<Operation>(&layer.operation);
}

template <class Operation>
bool is(const Layer& layer, typename Operation::Function function) {
  return as<Operation>(layer) != nullptr && as<Operation>(layer)->function == function;
}

int other_input(const Layer& binary, int one) { return binary.inputs[binary.inputs[0] == one ? 1 : 0]; }

Activation activation_for(const Unary& unary) {
  using enum Activation::Function;
  constexpr std::array kInUnarysOrder{sigmoid, tanh, gelu, gelu_tanh, erf, exp, abs, clip, power};
  return {kInUnarysOrder.at(static_cast<size_t>(unary.function)), unary.a, unary.b};
}

class Scheduler {
 public:
  Scheduler(const Model& model, const std::vector<Extent>& sizes)
      : model_(model),
        sizes_(sizes),
        ending_(find_ending()),
        readers_(sizes.size()),
        is_taken_(sizes.size()) {
    for (int tensor = 1; tensor < static_cast<int>(sizes.size()); ++tensor) {
      for (const int input : maker(tensor).inputs) readers_[input].push_back(tensor);
      is_taken_[tensor] = tensor > ending_.tensor;
    }
  }

  Schedule schedule() {
    std::vector<Node> nodes;
    for (int tensor = 1; tensor <= ending_.tensor; ++tensor) {
      if (!is_taken_[tensor]) nodes.push_back(node_from(tensor));
    }
    // A node runs in its last layer's turn, by when its residual is made.
    std::ranges::sort(nodes, {}, &Node::output);

    Schedule result{.ending = ending_};
    for (std::span<const Node> left = nodes; !left.empty();) {
      result.groups.push_back(longest_group(left));
      left = left.subspan(result.groups.back().nodes.size());
    }
    return result;
  }

 private:
  const Layer& maker(int tensor) const { return model_.layers[tensor - 1]; }

  bool have_one_shape(int one, int other) const {
    return sizes_[one] == sizes_[other] && model_.channels(one) == model_.channels(other);
  }

  Ending find_ending() const {
    Ending ending{.tensor = static_cast<int>(model_.layers.size())};
    for (bool has_clip = false; ending.tensor > 0; ending.tensor = maker(ending.tensor).inputs[0]) {
      const Layer& layer = maker(ending.tensor);
      if (is<Unary>(layer, Unary::Function::clip) && !has_clip) {
        has_clip = true;
        ending.low = as<Unary>(layer)->a;
        ending.high = as<Unary>(layer)->b;
      } else if (as<DepthToSpace>(layer) != nullptr && ending.block == 1) {
        ending.block = as<DepthToSpace>(layer)->block;
      } else {
        const bool adds_input =
            is<Binary>(layer, Binary::Function::add) && std::ranges::count(layer.inputs, 0) == 1;
        ending.adds_luma =
            adds_input && model_.input_channels == 1 && sizes_[other_input(layer, 0)] == sizes_[0];
        if (ending.adds_luma) ending.tensor = other_input(layer, 0);
        break;
      }
    }
    return ending;
  }

  /// The layer that reads the tensor, if it is the only one and no pass has it yet. Else 0.
  int sole_reader(int tensor) const {
    const std::vector<int>& readers = readers_[tensor];
    return readers.size() == 1 && !is_taken_[readers[0]] ? readers[0] : 0;
  }

  Node node_from(int first) {
    const Layer& layer = maker(first);
    const auto each = [&](float value) { return std::vector<float>(layer.channels, value); };
    Node node{.layer = &layer, .output = first, .scale = each(1), .bias = each(0), .slope = each(1)};
    if (const auto* convolution = as<Convolution>(layer)) node.bias = convolution->bias;

    const bool is_pointwise =
        as<Affine>(layer) != nullptr || as<Rectifier>(layer) != nullptr || as<Unary>(layer) != nullptr;
    int next = is_pointwise ? first : sole_reader(first);
    const auto take = [&](int tensor) {
      is_taken_[tensor] = true;
      node.output = tensor;
      next = sole_reader(tensor);
    };
    for (; next != 0 && as<Affine>(maker(next)) != nullptr; take(next)) {
      const Affine& affine = *as<Affine>(maker(next));
      for (int channel = 0; channel < layer.channels; ++channel) {
        node.scale[channel] *= affine.scale[channel];
        node.bias[channel] = node.bias[channel] * affine.scale[channel] + affine.bias[channel];
      }
    }
    // A narrow sum costs little by itself, and would keep its convolution from being a strip's tail.
    if (next != 0 && is<Binary>(maker(next), Binary::Function::add) && layer.channels > kQuad &&
        have_one_shape(node.output, other_input(maker(next), node.output))) {
      node.residual = other_input(maker(next), node.output);
      take(next);
    }
    if (next != 0 && as<Rectifier>(maker(next)) != nullptr) {
      node.slope = as<Rectifier>(maker(next))->slope;
      take(next);
    }
    if (next != 0 && as<Unary>(maker(next)) != nullptr) {
      node.activation = activation_for(*as<Unary>(maker(next)));
      take(next);
    } else if (const int product = silu_of(node.output)) {
      node.activation.function = Activation::Function::silu;
      is_taken_[readers_[node.output][0]] = true;
      take(product);
    }
    return node;
  }

  /// The tensor x * sigmoid(x), if that is all that x is used for. Else 0.
  int silu_of(int x) const {
    if (readers_[x].size() != 2) return 0;
    const int gate = readers_[x][0], product = readers_[x][1];
    const bool is_silu = is<Unary>(maker(gate), Unary::Function::sigmoid) && sole_reader(gate) == product &&
                         is<Binary>(maker(product), Binary::Function::multiply);
    return is_silu ? product : 0;
  }

  static bool fits_a_strip(const Node& node) {
    const auto* convolution = as<Convolution>(*node.layer);
    const auto is_plain = [](const Window& window) {
      return window.size == 3 && window.stride == 1 && window.dilation == 1 && window.before == 1 &&
             window.after == 1;
    };
    return convolution != nullptr && !convolution->is_transposed && is_plain(convolution->across) &&
           is_plain(convolution->down) && !node.residual &&
           node.activation.function == Activation::Function::none;
  }

  /// As many of the first nodes as one kernel can run.
  Group longest_group(std::span<const Node> nodes) const {
    Group longest{{nodes.front()}};
    const int inputs = model_.channels(nodes.front().layer->inputs[0]);
    StripShape shape{.blocks = divided_up(inputs, kBlock), .has_head = inputs <= kQuad};
    for (size_t i = 0; i < nodes.size() && fits_a_strip(nodes[i]); ++i) {
      const Layer& layer = *nodes[i].layer;
      if (i > 0 && (layer.inputs[0] != nodes[i - 1].output || readers_[layer.inputs[0]].size() != 1)) break;
      shape.blocks = std::max(shape.blocks, divided_up(layer.channels, kBlock));
      shape.has_tail = layer.channels <= kQuad;
      shape.middle = static_cast<int>(i + 1) - int{shape.has_head} - int{shape.has_tail};
      if (shape.blocks > StripShape::kMostBlocks || shape.middle > shape.most_middle()) break;
      if (i > 0 && shape.middle > 0)
        longest = {{nodes.begin(), nodes.begin() + static_cast<ptrdiff_t>(i) + 1}, shape};
    }
    return longest;
  }

  const Model& model_;
  const std::vector<Extent>& sizes_;
  const Ending ending_;
  std::vector<std::vector<int>> readers_;
  std::vector<bool> is_taken_;
};

}  // namespace

Schedule make_schedule(const Model& model, const std::vector<Extent>& sizes) {
  return Scheduler(model, sizes).schedule();
}

}  // namespace cupost::network
