// Reading protocol buffers with protozero. It only asserts that a field has the wire type that is asked for,
// so every field is matched by its number and its wire type together.
#pragma once

#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <string_view>

namespace cupost::network::onnx {

using Message = protozero::pbf_reader;

constexpr uint32_t bytes_field(uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::length_delimited);
}
constexpr uint32_t integer_field(uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::varint);
}
constexpr uint32_t float_field(uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::fixed32);
}
constexpr uint32_t double_field(uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::fixed64);
}

inline Message message_of(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

inline std::string_view bytes_of(Message& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

/// Files are little-endian, as is every machine with CUDA.
template <class Number>
Number load(const char* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

}  // namespace cupost::network::onnx
