// The field numbers are those of onnx.proto.
#include "cuda/filters/network/onnx/file.hpp"

#include <algorithm>

#include "common/text.hpp"
#include "cuda/filters/network/onnx/wire.hpp"

namespace cupost::network::onnx {
namespace {

/// Before constants are folded. An exporter may spend dozens of nodes on one shape.
constexpr size_t kMostNodesInFile = 16384;
constexpr size_t kMostAttributes = 32;

/// Returns the last field of that number, as a message; an empty one if there is none.
Message child(Message message, uint32_t number) {
  Message found;
  while (message.next(number, protozero::pbf_wire_type::length_delimited)) found = message.get_message();
  return found;
}

int64_t integer_in(Message message, uint32_t number) {
  int64_t found = 0;
  while (message.next(number, protozero::pbf_wire_type::varint)) found = message.get_int64();
  return found;
}

std::string_view text_in(Message message, uint32_t number) {
  std::string_view found;
  while (message.next(number, protozero::pbf_wire_type::length_delimited)) found = bytes_of(message);
  return found;
}

class Parser {
 public:
  File parse(Message model) {
    bool has_graph = false;
    while (model.next()) {
      switch (model.tag_and_type()) {
        case bytes_field(7):
          parse_graph(model.get_message());
          has_graph = true;
          break;
        case bytes_field(8): parse_opset(model.get_message()); break;
        default: model.skip();
      }
    }
    if (!has_graph) fail("is not an ONNX model: it has no graph");
    return std::move(file_);
  }

 private:
  template <class Item>
  void add(std::vector<Item>& list, std::type_identity_t<Item> item) {
    entries_.spend(1);
    list.push_back(std::move(item));
  }

  void parse_opset(const Message& opset) {
    const std::string_view domain = text_in(opset, 1);
    if (domain.empty() || domain == "ai.onnx") file_.opset = integer_in(opset, 2);
  }

  void parse_graph(Message graph) {
    while (graph.next()) {
      switch (graph.tag_and_type()) {
        case bytes_field(1):
          if (file_.nodes.size() == kMostNodesInFile) fail("has more than {} nodes", kMostNodesInFile);
          file_.nodes.push_back(parse_node(graph.get_message()));
          break;
        case bytes_field(5): {
          const std::string_view tensor = bytes_of(graph);
          entries_.spend(1);
          file_.initializers[text_in(message_of(tensor), 8)] = tensor;
          break;
        }
        case bytes_field(11): add(file_.inputs, parse_port(graph.get_message())); break;
        case bytes_field(12): add(file_.outputs, parse_port(graph.get_message())); break;
        default: graph.skip();
      }
    }
  }

  Node parse_node(Message message) {
    Node node;
    while (message.next()) {
      switch (message.tag_and_type()) {
        case bytes_field(1): add(node.inputs, bytes_of(message)); break;
        case bytes_field(2): add(node.outputs, bytes_of(message)); break;
        case bytes_field(3): node.name = bytes_of(message); break;
        case bytes_field(4): node.type = bytes_of(message); break;
        case bytes_field(5): add(node.attributes, parse_attribute(message.get_message())); break;
        case bytes_field(7): node.domain = bytes_of(message); break;
        default: message.skip();
      }
    }
    if (node.attributes.size() > kMostAttributes) {
      fail("node \"{}\" has more than {} attributes", node.label(), kMostAttributes);
    }
    return node;
  }

  Attribute parse_attribute(Message message) {
    Attribute attribute;
    std::vector<double>& numbers = attribute.numbers;
    while (message.next()) {
      switch (message.tag_and_type()) {
        case bytes_field(1): attribute.name = bytes_of(message); break;
        case float_field(2):
        case float_field(7): add(numbers, message.get_float()); break;
        case integer_field(3):
        case integer_field(8): add(numbers, static_cast<double>(message.get_int64())); break;
        case bytes_field(4): attribute.text = bytes_of(message); break;
        case bytes_field(5): attribute.tensor = bytes_of(message); break;
        case bytes_field(7): {
          const std::string_view packed = bytes_of(message);
          for (size_t at = 0; at + sizeof(float) <= packed.size(); at += sizeof(float)) {
            add(numbers, load<float>(packed.data() + at));
          }
          break;
        }
        case bytes_field(8):
          for (const int64_t value : message.get_packed_int64()) add(numbers, static_cast<double>(value));
          break;
        default: message.skip();
      }
    }
    return attribute;
  }

  Port parse_port(const Message& value_info) {
    const Message tensor_type = child(child(value_info, 2), 1);
    Port port{text_in(value_info, 1), DataType{integer_in(tensor_type, 1)}};
    for (Message shape = child(tensor_type, 2); shape.next(1, protozero::pbf_wire_type::length_delimited);) {
      add(port.shape, std::max<int64_t>(integer_in(shape.get_message(), 1), 0));
    }
    return port;
  }

  File file_;
  Budget entries_{size_t{1} << 18, "has too many names and attributes"};
};

}  // namespace

std::string Node::label() const { return shown(name.empty() && !outputs.empty() ? outputs.front() : name); }

const Attribute* Node::find(std::string_view attribute) const {
  const auto found = std::ranges::find(attributes, attribute, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

double Node::number(std::string_view attribute, double otherwise) const {
  const Attribute* found = find(attribute);
  if (found == nullptr) return otherwise;
  // A writer that follows proto3 leaves out a zero.
  return found->numbers.empty() ? 0 : found->numbers.front();
}

int64_t Node::integer(std::string_view attribute, int64_t otherwise) const {
  return to_integer(number(attribute, static_cast<double>(otherwise)));
}

int64_t Node::integer(std::string_view attribute) const {
  if (find(attribute) == nullptr) fail("lacks the attribute {}", attribute);
  return integer(attribute, 0);
}

Integers Node::integers(std::string_view attribute, const Integers& otherwise) const {
  const Attribute* found = find(attribute);
  return found == nullptr ? otherwise : Constant{.values = found->numbers}.integers();
}

size_t Node::choice(std::string_view attribute, std::initializer_list<std::string_view> choices) const {
  const Attribute* found = find(attribute);
  if (found == nullptr) return 0;
  const auto* chosen = std::ranges::find(choices, found->text);
  if (chosen == choices.end()) {
    fail("{} \"{}\" is not supported, only {}", attribute, shown(found->text),
         joined(std::vector<std::string>(choices.begin(), choices.end()), ", "));
  }
  return static_cast<size_t>(chosen - choices.begin());
}

File parse_file(std::string_view bytes) { return Parser().parse(message_of(bytes)); }

std::string shown(std::string_view text) {
  constexpr size_t kLongest = 120;
  return printable(text.substr(0, kLongest)) + (text.size() > kLongest ? "..." : "");
}

}  // namespace cupost::network::onnx
