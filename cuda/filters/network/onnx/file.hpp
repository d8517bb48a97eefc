// The parts of an ONNX file that the importer needs. All text points into the file's bytes.
#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>

#include "cuda/filters/network/onnx/constant.hpp"

namespace cupost::network::onnx {

struct Attribute {
  std::string_view name;
  /// Integers and floats alike, single or in a list.
  std::vector<double> numbers;
  std::string_view text;
  std::optional<std::string_view> tensor;  ///< a TensorProto
};

struct Node {
  std::string_view name, type, domain;
  /// An optional one that is left out has an empty name.
  std::vector<std::string_view> inputs, outputs;
  std::vector<Attribute> attributes;

  /// Its name or else that of its result, fit to be shown.
  std::string label() const;

  /// Null if the node has no such attribute.
  const Attribute* find(std::string_view attribute) const;
  double number(std::string_view attribute, double otherwise) const;
  int64_t integer(std::string_view attribute, int64_t otherwise) const;
  /// Throws Error if the node has no such attribute.
  int64_t integer(std::string_view attribute) const;
  Integers integers(std::string_view attribute, const Integers& otherwise = {}) const;
  /// The position of a text among `choices`, of which the first is the default. Throws Error for any other.
  size_t choice(std::string_view attribute, std::initializer_list<std::string_view> choices) const;
};

/// An input or output of the graph.
struct Port {
  std::string_view name;
  DataType type = DataType::float32;
  Integers shape;  ///< 0 for a side that is not fixed
};

struct File {
  int64_t opset = 0;
  std::vector<Node> nodes;
  /// Each a TensorProto, decoded only if it is used.
  std::unordered_map<std::string_view, std::string_view> initializers;
  std::vector<Port> inputs, outputs;
};

/// Throws Error, or protozero::exception where the bytes are not a protocol buffer.
File parse_file(std::string_view bytes);

/// Text from a file, shortened and escaped for a message.
std::string shown(std::string_view text);

}  // namespace cupost::network::onnx
