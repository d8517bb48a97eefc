// Tensors whose values are known while a model is imported: weights, shapes and indices.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace cupost::network::onnx {

using Integers = std::vector<int64_t>;

/// The numbers are those of TensorProto.DataType.
enum class DataType : int64_t {
  float32 = 1,
  uint8 = 2,
  int8 = 3,
  uint16 = 4,
  int16 = 5,
  int32 = 6,
  int64 = 7,
  boolean = 9,
  float16 = 10,
  float64 = 11,
  uint32 = 12,
  uint64 = 13,
  bfloat16 = 16,
};

bool is_float(DataType type);

constexpr size_t kMostAxes = 8;
/// Integers are clamped to this, far beyond any size, so that sums of a few of them cannot overflow.
constexpr int64_t kLargestInteger = int64_t{1} << 40;

/// Throws Error for NaN.
int64_t to_integer(double value);

struct Constant {
  DataType type = DataType::float32;
  Integers shape;
  std::vector<double> values;  ///< the last axis runs fastest

  bool operator==(const Constant&) const = default;

  // These throw Error.
  double scalar() const;
  Integers integers() const;
  /// Refuses what is not finite in single precision.
  std::vector<float> weights() const;
};

/// The values that may still be made. A few bytes of a file can ask for any number of them.
class Budget {
 public:
  Budget(size_t values, const char* refusal) : left_(values), refusal_(refusal) {}

  size_t left() const { return left_; }
  void grant(size_t values) { left_ += values; }
  /// Throws an Error with the refusal once the budget is used up.
  void spend(size_t values);
  /// A constant of zeros.
  Constant allocate(DataType type, const Integers& shape);

 private:
  size_t left_;
  const char* refusal_;
};

/// The number of elements, up to kLargestInteger. Throws Error for a negative side or too many axes.
int64_t element_count(std::span<const int64_t> shape);

/// As "[1, 3, 8, 8]".
std::string text_of(const Integers& shape);

}  // namespace cupost::network::onnx
