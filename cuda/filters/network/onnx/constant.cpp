#include "cuda/filters/network/onnx/constant.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/text.hpp"

namespace cupost::network::onnx {

bool is_float(DataType type) {
  using enum DataType;
  return type == float32 || type == float16 || type == float64 || type == bfloat16;
}

int64_t to_integer(double value) {
  if (std::isnan(value)) fail("an index or a size is not a number");
  return static_cast<int64_t>(std::clamp<double>(value, -kLargestInteger, kLargestInteger));
}

double Constant::scalar() const {
  if (values.size() != 1) fail("has a constant of shape {} where one number is needed", text_of(shape));
  return values.front();
}

Integers Constant::integers() const {
  constexpr size_t kLongestList = 4096;
  if (values.size() > kLongestList) fail("has a list of more than {} indices or sizes", kLongestList);
  Integers list(values.size());
  std::ranges::transform(values, list.begin(), to_integer);
  return list;
}

std::vector<float> Constant::weights() const {
  const auto fits = [](double value) { return std::abs(value) <= std::numeric_limits<float>::max(); };
  if (!std::ranges::all_of(values, fits)) fail("has a weight that is not a finite number");
  return {values.begin(), values.end()};
}

void Budget::spend(size_t values) {
  if (values > left_) throw Error(refusal_);
  left_ -= values;
}

Constant Budget::allocate(DataType type, const Integers& shape) {
  const auto count = static_cast<size_t>(element_count(shape));
  spend(count);
  return {type, shape, std::vector<double>(count)};
}

int64_t element_count(std::span<const int64_t> shape) {
  if (shape.size() > kMostAxes) fail("has a tensor of {} axes, and the most is {}", shape.size(), kMostAxes);
  // Sides of 0 are left out of the product, so that no part of an empty tensor's shape can overflow either.
  double product = 1;
  for (const int64_t side : shape) {
    if (side < 0) fail("has a tensor with a side of {}", side);
    product *= static_cast<double>(std::max<int64_t>(side, 1));
  }
  if (product > kLargestInteger)
    fail("has a tensor of shape {}, which is too large", text_of({shape.begin(), shape.end()}));
  return std::ranges::count(shape, 0) > 0 ? 0 : static_cast<int64_t>(product);
}

std::string text_of(const Integers& shape) {
  std::vector<std::string> sides;
  for (size_t axis = 0; axis < std::min(shape.size(), kMostAxes); ++axis)
    sides.push_back(std::to_string(shape[axis]));
  if (shape.size() > kMostAxes) sides.emplace_back("...");
  return formatted("[{}]", joined(sides, ", "));
}

}  // namespace cupost::network::onnx
