#include "cuda/filters/network/onnx/tensor_decoder.hpp"

#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "common/text.hpp"
#include "cuda/filters/network/onnx/file.hpp"
#include "cuda/filters/network/onnx/wire.hpp"

namespace cupost::network::onnx {
namespace {

double from_float16(uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  if (exponent == 31 && fraction != 0) return std::numeric_limits<double>::quiet_NaN();
  const double size = exponent == 31  ? std::numeric_limits<double>::infinity()
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15 != 0 ? -size : size;
}

double from_bfloat16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

/// How raw data holds one value.
struct Encoding {
  size_t size;
  double (*decode)(const char* bytes);
};

template <class Number>
constexpr Encoding kPlain = {sizeof(Number),
                             [](const char* bytes) { return static_cast<double>(load<Number>(bytes)); }};

Encoding encoding_of(DataType type) {
  switch (type) {
    case DataType::float32: return kPlain<float>;
    case DataType::float64: return kPlain<double>;
    case DataType::float16: return {2, [](const char* bytes) { return from_float16(load<uint16_t>(bytes)); }};
    case DataType::bfloat16:
      return {2, [](const char* bytes) { return from_bfloat16(load<uint16_t>(bytes)); }};
    case DataType::boolean:
    case DataType::uint8: return kPlain<uint8_t>;
    case DataType::int8: return kPlain<int8_t>;
    case DataType::uint16: return kPlain<uint16_t>;
    case DataType::int16: return kPlain<int16_t>;
    case DataType::uint32: return kPlain<uint32_t>;
    case DataType::int32: return kPlain<int32_t>;
    case DataType::uint64: return kPlain<uint64_t>;
    case DataType::int64: return kPlain<int64_t>;
  }
  fail("a constant has data type {}, which is not supported", static_cast<int64_t>(type));
}

struct Header {
  DataType type{};
  Integers shape;
  std::optional<std::string_view> raw;
  bool is_external = false;
  std::string_view location, offset;
};

void parse_external_entry(Message entry, Header& header) {
  std::string_view key, value;
  while (entry.next()) {
    switch (entry.tag_and_type()) {
      case bytes_field(1): key = bytes_of(entry); break;
      case bytes_field(2): value = bytes_of(entry); break;
      default: entry.skip();
    }
  }
  if (key == "location") header.location = value;
  if (key == "offset") header.offset = value;
}

Header parse_header(Message tensor) {
  Header header;
  const auto add_side = [&](int64_t side) {
    header.shape.push_back(side);
    element_count(header.shape);
  };
  while (tensor.next()) {
    switch (tensor.tag_and_type()) {
      case integer_field(1): add_side(tensor.get_int64()); break;
      case bytes_field(1):
        for (const int64_t side : tensor.get_packed_int64()) add_side(side);
        break;
      case integer_field(2): header.type = DataType{tensor.get_int64()}; break;
      case bytes_field(9): header.raw = bytes_of(tensor); break;
      case bytes_field(13): parse_external_entry(tensor.get_message(), header); break;
      case integer_field(14): header.is_external = tensor.get_int64() == 1; break;
      default: tensor.skip();
    }
  }
  return header;
}

std::string_view external_part(const Header& header, size_t length, const ExternalFiles& external_files) {
  size_t offset = 0;
  const char* const end = header.offset.data() + header.offset.size();
  if (!header.offset.empty() &&
      std::from_chars(header.offset.data(), end, offset) != std::from_chars_result{end, {}}) {
    fail("a constant has the offset \"{}\"", shown(header.offset));
  }
  if (!external_files)
    fail("a constant is in another file, \"{}\", which cannot be read here", shown(header.location));
  const std::string_view bytes = external_files(header.location);
  if (offset > bytes.size() || length > bytes.size() - offset) {
    fail("\"{}\" is too short for the weights that it should hold", shown(header.location));
  }
  return bytes.substr(offset, length);
}

/// Fills a constant in order, from any of the forms that a file may have its values in.
class Filler {
 public:
  explicit Filler(Constant& constant) : constant_(constant) {}

  void add_raw(std::string_view bytes, Encoding encoding) {
    if (bytes.size() % encoding.size != 0) refuse();
    for (size_t at = 0; at < bytes.size(); at += encoding.size) add(encoding.decode(bytes.data() + at));
  }

  void add_fields(Message tensor) {
    while (tensor.next()) {
      switch (tensor.tag_and_type()) {
        case float_field(4): add(tensor.get_float()); break;
        case bytes_field(4): add_raw(bytes_of(tensor), kPlain<float>); break;
        case double_field(10): add(tensor.get_double()); break;
        case bytes_field(10): add_raw(bytes_of(tensor), kPlain<double>); break;
        case integer_field(5):
        case integer_field(7):
        case integer_field(11): add_integer(tensor.get_int64()); break;
        case bytes_field(5):
        case bytes_field(7):
        case bytes_field(11):
          for (const int64_t value : tensor.get_packed_int64()) add_integer(value);
          break;
        default: tensor.skip();
      }
    }
  }

  void finish() const {
    if (count_ != constant_.values.size()) refuse();
  }

 private:
  [[noreturn]] void refuse() const {
    fail("a constant of shape {} does not have {} values", text_of(constant_.shape), constant_.values.size());
  }

  void add(double value) {
    if (count_ == constant_.values.size()) refuse();
    constant_.values[count_++] = value;
  }

  /// Floats of 16 bits are listed as integers.
  void add_integer(int64_t value) {
    const auto bits = static_cast<uint16_t>(value);
    add(constant_.type == DataType::float16    ? from_float16(bits)
        : constant_.type == DataType::bfloat16 ? from_bfloat16(bits)
                                               : static_cast<double>(value));
  }

  Constant& constant_;
  size_t count_ = 0;
};

}  // namespace

Constant decode_tensor(std::string_view tensor, const ExternalFiles& external_files, Budget& budget) {
  Header header = parse_header(message_of(tensor));
  const Encoding encoding = encoding_of(header.type);
  const auto count = static_cast<size_t>(element_count(header.shape));
  if (header.is_external) header.raw = external_part(header, count * encoding.size, external_files);
  // No form has less than a byte for a value.
  if (count > header.raw.value_or(tensor).size()) {
    fail("a constant of shape {} does not have {} values", text_of(header.shape), count);
  }
  Constant constant = budget.allocate(header.type, header.shape);
  Filler filler(constant);
  if (header.raw) {
    filler.add_raw(*header.raw, encoding);
  } else {
    filler.add_fields(message_of(tensor));
  }
  filler.finish();
  return constant;
}

}  // namespace cupost::network::onnx
