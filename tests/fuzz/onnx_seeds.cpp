// The field numbers are those of onnx.proto.
#include <cstdint>
#include <functional>
#include <numeric>
#include <protozero/pbf_writer.hpp>

#include "tests/fuzz/onnx_target.hpp"

namespace cupost::fuzz {
namespace {

using Integers = std::vector<int64_t>;
using Names = std::vector<std::string>;
using protozero::pbf_writer;

std::string field(uint32_t number, const std::string& bytes) {
  std::string message;
  pbf_writer(message).add_bytes(number, bytes);
  return message;
}

std::string fields(uint32_t number, const Integers& values) {
  std::string message;
  for (const int64_t value : values) pbf_writer(message).add_int64(number, value);
  return message;
}

template <class Number>
std::string raw(const std::vector<Number>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Number)};
}

std::string numbers(const std::string& name, const Integers& values) {
  return field(5, field(1, name) + fields(8, values));
}

std::string text(const std::string& name, const std::string& value) {
  return field(5, field(1, name) + field(4, value));
}

/// Functions that add a tensor return its name.
class Graph {
 public:
  static constexpr const char* kInput = "x";

  std::string node(const std::string& type, const Names& inputs, const std::string& attributes = "") {
    std::string message;
    for (const std::string& input : inputs) message += field(1, input);
    bytes_ += field(1, message + field(2, new_name()) + field(4, type) + attributes);
    return last_name_;
  }

  std::string list(const Integers& values) { return constant({std::ssize(values)}, 7, fields(7, values)); }
  std::string floats(const std::vector<float>& values) {
    return constant({std::ssize(values)}, 1, field(4, raw(values)));
  }
  /// In half floats.
  std::string weights(const Integers& shape) {
    const auto count = std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies{});
    return constant(shape, 10, field(9, raw(std::vector<uint16_t>(count, 0x3400))));
  }

  /// The last tensor is the output. A side of 0 is left open.
  std::string model(int64_t opset, const Integers& input_shape) const {
    std::string shape;
    for (const int64_t side : input_shape) shape += field(1, fields(1, {side}));
    const std::string input = field(1, kInput) + field(2, field(1, fields(1, {1}) + field(2, shape)));
    return field(7, bytes_ + field(11, input) + field(12, field(1, last_name_))) +
           field(8, fields(2, {opset}));
  }

 private:
  const std::string& new_name() { return last_name_ = std::string(1, static_cast<char>('A' + count_++)); }

  std::string constant(const Integers& shape, int64_t type, const std::string& values) {
    bytes_ += field(5, fields(1, shape) + fields(2, {type}) + field(8, new_name()) + values);
    return last_name_;
  }

  std::string bytes_, last_name_;
  int count_ = 0;
};

std::string convolutions() {
  Graph graph;
  std::string x = graph.node("Conv", {Graph::kInput, graph.weights({4, 1, 3, 3}), graph.weights({4})},
                             numbers("pads", {1, 1, 1, 1}) + numbers("dilations", {1, 2}));
  x = graph.node("PRelu", {x, graph.weights({4, 1, 1})});
  x = graph.node("ConvTranspose", {x, graph.weights({4, 2, 2, 2})},
                 numbers("strides", {2, 2}) + numbers("group", {2}) + numbers("output_padding", {1, 0}));
  x = graph.node(
      "MaxPool", {x},
      numbers("kernel_shape", {3, 3}) + numbers("strides", {2, 2}) + text("auto_pad", "SAME_LOWER"));
  x = graph.node("DepthToSpace", {x}, numbers("blocksize", {2}));
  graph.node("Clip", {x, graph.floats({0}), graph.floats({1})});
  return graph.model(13, {1, 1, 0, 0});
}

std::string shuffle_of_a_fixed_size() {
  Graph graph;
  std::string x = graph.node("Reshape", {Graph::kInput, graph.list({1, 3, 4, 2, 4, 2})});
  x = graph.node("Transpose", {x}, numbers("perm", {0, 1, 3, 5, 2, 4}));
  x = graph.node("Reshape", {x, graph.list({0, -1, 4, 4})});
  x = graph.node("Slice",
                 {x, graph.list({0, 1}), graph.list({12, 4}), graph.list({1, 2}), graph.list({4, 1})});
  x = graph.node("Pad", {x, graph.list({0, 0, 1, 0, 0, 0, 0, 2})}, text("mode", "reflect"));
  graph.node("Resize", {x, "", "", graph.list({1, 3, 8, 8})}, text("mode", "cubic"));
  return graph.model(18, {1, 3, 8, 8});
}

std::string arithmetic_on_sizes() {
  Graph graph;
  const std::string shape = graph.node("Shape", {Graph::kInput});
  std::string sides = graph.node("Gather", {shape, graph.list({2, 3})});
  std::string x = graph.node("Unsqueeze", {Graph::kInput, graph.list({2})});
  x = graph.node("Tile", {x, graph.list({1, 1, 2, 1, 1})});
  x = graph.node("Reshape", {x, graph.node("Concat", {graph.list({1, -1}), sides}, numbers("axis", {0}))});
  x = graph.node("Split", {x}, numbers("axis", {1}) + field(2, "unused"));
  sides = graph.node("Mul", {graph.node("Cast", {sides}, numbers("to", {1})), graph.floats({1.5F})});
  sides = graph.node("Cast", {sides}, numbers("to", {7}));
  x = graph.node("Resize", {x, "", "", sides}, numbers("axes", {2, 3}));
  graph.node("Expand", {graph.node("GlobalMaxPool", {x}), shape});
  return graph.model(18, {0, 3, 0, 0});
}

std::string normalizations() {
  Graph graph;
  const std::string channels = numbers("axes", {-1}), ones = graph.weights({3});
  std::string x = graph.node("Sub", {Graph::kInput, graph.node("ReduceMean", {Graph::kInput}, channels)});
  const std::string variance =
      graph.node("ReduceMean", {graph.node("Pow", {x, graph.floats({2})})}, channels);
  x = graph.node("Div", {x, graph.node("Sqrt", {graph.node("Add", {variance, graph.floats({1e-6F})})})});
  const std::string gate = graph.node("Erf", {graph.node("Div", {x, graph.floats({1.4142135F})})});
  x = graph.node("Mul", {x, graph.node("Add", {gate, graph.floats({1})})});
  x = graph.node("MatMul", {graph.node("LayerNormalization", {x, ones, ones}), graph.weights({3, 3})});
  x = graph.node("Transpose", {x}, numbers("perm", {0, 3, 1, 2}));
  graph.node("BatchNormalization", {x, ones, ones, ones, ones});
  return graph.model(17, {1, 0, 0, 3});
}

std::string arithmetic_on_constants() {
  Graph graph;
  std::string list = graph.node("Range", {graph.list({0}), graph.list({4}), graph.list({1})});
  list = graph.node("Concat", {list, graph.node("ConstantOfShape", {graph.list({4})})}, numbers("axis", {0}));
  list = graph.node("Reshape", {list, graph.list({-1, 2})});
  list = graph.node("Slice", {list, graph.list({-1}), graph.list({-9}), graph.list({0}), graph.list({-1})});
  list =
      graph.node("Squeeze", {graph.node("Flatten", {graph.node("Transpose", {list})}, numbers("axis", {0}))});
  list = graph.node("Where", {graph.node("Equal", {list, graph.list({3})}), graph.list({1}), list});
  graph.node("Resize", {graph.node("Pad", {Graph::kInput, list}), "", graph.floats({1, 1, 2, 0.5F})});
  return graph.model(11, {1, 1, 0, 0});
}

}  // namespace

std::vector<std::string> onnx_seeds() {
  return {convolutions(), shuffle_of_a_fixed_size(), arithmetic_on_sizes(), normalizations(),
          arithmetic_on_constants()};
}

}  // namespace cupost::fuzz
