#include "cuda/filters/network/onnx/graph_reader.hpp"

#include <algorithm>
#include <unordered_set>

#include "common/pixel_format.hpp"
#include "cuda/filters/network/onnx/call.hpp"
#include "cuda/filters/network/onnx/folding.hpp"
#include "cuda/filters/network/onnx/import.hpp"

namespace cupost::network::onnx {
namespace {

/// Earlier ones broadcast by other rules.
constexpr int64_t kFirstOpset = 7;
/// Of a node's inputs, and of its outputs.
constexpr size_t kMostEdges = 256;

/// The picture that a model takes.
struct Input {
  std::string_view name;
  bool has_channels_last;
  int channels;
  Extent size;
};

Input input_of(const File& file) {
  // Old exporters list the weights among the inputs.
  std::vector<Port> ports = file.inputs;
  std::erase_if(ports, [&](const Port& port) { return file.initializers.contains(port.name); });
  if (ports.size() != 1) fail("has {} inputs, and must have one: the picture", ports.size());
  const auto& [name, type, shape] = ports.front();
  if (!is_float(type)) fail("its input \"{}\" must be of floats, from 0 to 1", shown(name));
  const auto has_channels = [&shape = shape](size_t axis) { return shape[axis] == 1 || shape[axis] == 3; };
  if (shape.size() != 4 || !(has_channels(1) || has_channels(3))) {
    fail("its input \"{}\" has the shape {}, and must be [1, channels, height, width] with 1 or 3 channels",
         shown(name), text_of(shape));
  }
  if (shape[0] > 1)
    fail("its input \"{}\" is a batch of {} pictures, and must be one", shown(name), shape[0]);
  const bool is_last = !has_channels(1);
  const auto side = [&shape = shape](size_t axis) {
    return static_cast<uint32_t>(within(shape[axis], 0, kLargestSide, "a side of its input"));
  };
  return {name,
          is_last,
          static_cast<int>(shape[is_last ? 3 : 1]),
          {side(is_last ? 2 : 3), side(is_last ? 1 : 2)}};
}

/// The names of the tensors that the output depends on.
std::unordered_set<std::string_view> needed_names(const File& file) {
  std::unordered_set<std::string_view> needed = {file.outputs.front().name};
  for (auto node = file.nodes.rbegin(); node != file.nodes.rend(); ++node) {
    if (std::ranges::any_of(node->outputs, [&](std::string_view name) { return needed.contains(name); })) {
      needed.insert(node->inputs.begin(), node->inputs.end());
      needed.erase("");
    }
  }
  return needed;
}

Numbers shared(Constant constant) { return {{std::make_shared<const Constant>(std::move(constant))}}; }

class GraphReader {
 public:
  GraphReader(const File& file, const ExternalFiles& external_files, Budget& budget)
      : file_(file),
        external_files_(external_files),
        budget_(budget),
        input_(input_of(file)),
        builder_(input_.channels, input_.size) {
    values_.emplace(input_.name, view_of(0, input_.has_channels_last ? kNhwc : kNchw, builder_));
  }

  Model read() && {
    const std::unordered_set<std::string_view> needed = needed_names(file_);
    for (const Node& node : file_.nodes) {
      try {
        read_node(node, needed);
      } catch (const SizeError&) {
        throw;
      } catch (const Error& error) {
        fail("node \"{}\" ({}): {}", node.label(), shown(node.type), error.what());
      }
    }
    const int output = output_tensor();
    return std::move(builder_).finish(output);
  }

 private:
  void read_node(const Node& node, const std::unordered_set<std::string_view>& needed) {
    bool makes_picture = false;
    for (size_t output = 0; output < node.outputs.size(); ++output) {
      const std::string_view name = node.outputs[output];
      if (!needed.contains(name)) continue;
      if (std::max(node.inputs.size(), node.outputs.size()) > kMostEdges)
        fail("has more than {} inputs or outputs", kMostEdges);
      builder_.set_name(node.label());
      Call call{node, {}, output, file_.opset, builder_, budget_};
      for (const std::string_view input : node.inputs)
        call.inputs.push_back(input.empty() ? nullptr : &value_of(input));
      const auto [entry, is_new] = values_.emplace(name, evaluate(call));
      if (!is_new) fail("its result \"{}\" has been made before", shown(name));
      makes_picture |= std::holds_alternative<View>(entry->second);
    }
    if (makes_picture && ++picture_nodes_ > kMostOnnxNodes) {
      fail("the model has more than {} nodes that work on the picture", kMostOnnxNodes);
    }
  }

  const Value& value_of(std::string_view name) {
    if (const auto known = values_.find(name); known != values_.end()) return known->second;
    const auto stored = file_.initializers.find(name);
    if (stored == file_.initializers.end()) fail("no earlier node makes \"{}\"", shown(name));
    return values_.emplace(name, shared(decode_tensor(stored->second, external_files_, budget_)))
        .first->second;
  }

  Value evaluate(const Call& call) {
    const Node& node = call.node;
    if (!node.domain.empty() && node.domain != "ai.onnx")
      fail("operators of the domain \"{}\" are not supported", shown(node.domain));
    if (call.output > 0 && node.type != "Split") fail("only its first result is supported");
    if (node.type == "Constant") return shared(constant_of(node));
    if (call.inputs.empty() || call.inputs[0] == nullptr) fail("has no input");
    if (node.type == "Identity") return *call.inputs[0];
    if (node.type == "Shape" && call.is_picture(0)) {
      return at_each_probe([&](size_t probe, Budget&) { return shape_as_constant(node, call.shape(probe)); });
    }
    // All pictures are floats.
    if (node.type == "CastLike" && !call.is_picture(0) && call.is_picture(1)) {
      return at_each_probe_or_once(call, [&](size_t probe, Budget& budget) {
        const Constant like;
        return fold({node, {call.operands_at(probe).inputs[0], &like}}, budget);
      });
    }
    if (std::ranges::none_of(call.inputs,
                             [](const Value* input) { return std::get_if<View>(input) != nullptr; })) {
      return at_each_probe_or_once(
          call, [&](size_t probe, Budget& budget) { return fold(call.operands_at(probe), budget); });
    }
    for (const auto& family : {arithmetic_operators, normalizing_operators, rearranging_operators,
                               resizing_operators, window_operators}) {
      if (const auto found = family().find(node.type); found != family().end()) return found->second(call);
    }
    fail("this operator is not supported");
  }

  Constant constant_of(const Node& node) {
    for (const Attribute& attribute : node.attributes) {
      if (attribute.tensor) return decode_tensor(*attribute.tensor, external_files_, budget_);
      const DataType type = attribute.name.starts_with("value_int") ? DataType::int64 : DataType::float32;
      if (attribute.name == "value_int" || attribute.name == "value_float")
        return {type, {}, {node.number(attribute.name, 0)}};
      if (attribute.name == "value_ints" || attribute.name == "value_floats")
        return {type, {std::ssize(attribute.numbers)}, attribute.numbers};
    }
    fail("has no value of a supported kind");
  }

  template <class Compute>
  Numbers at_each_probe(Compute compute) {
    constexpr size_t kMostValuesFromSizes = 4096;
    const Probes& probes = builder_.probes();
    Numbers numbers;
    for (const size_t probe : probes.live()) {
      Budget small(kMostValuesFromSizes, "makes a constant as large as the picture, which is not supported");
      const auto constant = std::make_shared<const Constant>(compute(probe, small));
      budget_.spend(kMostValuesFromSizes - small.left());
      numbers.constants.resize(Probes::kCount, constant);
      if (constant->shape != numbers.at(probes.first()).shape)
        fail("makes a constant whose shape follows the picture's size");
      numbers.constants[probe] = constant;
    }
    const auto is_as_first = [&](const auto& constant) { return *constant == *numbers.constants.front(); };
    if (std::ranges::all_of(numbers.constants, is_as_first)) numbers.constants.resize(1);
    return numbers;
  }

  template <class Compute>
  Numbers at_each_probe_or_once(const Call& call, Compute compute) {
    const bool is_from_sizes = std::ranges::any_of(call.inputs, [](const Value* input) {
      return std::get_if<Numbers>(input) != nullptr && std::get<Numbers>(*input).is_from_sizes();
    });
    return is_from_sizes ? at_each_probe(compute) : shared(compute(0, budget_));
  }

  int output_tensor() {
    const std::string_view name = file_.outputs.front().name;
    const auto* output = std::get_if<View>(&value_of(name));
    if (output == nullptr) fail("its output \"{}\" does not depend on the picture", shown(name));
    std::optional<int> tensor = materialize(*output, builder_);
    if (const auto& axes = output->axes; !tensor && axes.size() == 4) {
      tensor = materialize({output->tensor, {axes[0], axes[3], axes[1], axes[2]}}, builder_);
    }
    if (!tensor || builder_.probes().is_one_pixel(*tensor))
      fail("its output \"{}\" is not a picture", shown(name));
    if (builder_.channels(*tensor) != input_.channels) {
      fail("its output \"{}\" has {} channels, and must have {} as its input has", shown(name),
           builder_.channels(*tensor), input_.channels);
    }
    return *tensor;
  }

  const File& file_;
  const ExternalFiles& external_files_;
  Budget& budget_;
  Input input_;
  ModelBuilder builder_;
  std::unordered_map<std::string_view, Value> values_;
  int picture_nodes_ = 0;
};

}  // namespace

Model read_graph(const File& file, const ExternalFiles& external_files, Budget& budget) {
  if (file.opset == 0) fail("names no opset, so it is damaged or cut short");
  if (file.opset < kFirstOpset)
    fail("has opset {}, and the oldest that is supported is {}", file.opset, kFirstOpset);
  if (file.outputs.size() != 1) fail("has {} outputs, and must have one: the picture", file.outputs.size());
  return GraphReader(file, external_files, budget).read();
}

}  // namespace cupost::network::onnx
