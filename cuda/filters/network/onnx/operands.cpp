#include "cuda/filters/network/onnx/operands.hpp"

#include <algorithm>
#include <numeric>

#include "common/text.hpp"

namespace cupost::network::onnx {
namespace {

Range split_range(const Operands& operands, const Integers& shape) {
  const size_t axis = axis_index(operands.node.integer("axis", 0), shape.size());
  const int64_t size = shape[axis], count = std::ssize(operands.node.outputs);
  const auto wanted = static_cast<int64_t>(operands.output);
  const Integers parts = operands.list("split", 1);
  if (parts.empty()) {
    const int64_t part = (size + count - 1) / count;
    return {axis, std::min(wanted * part, size), std::min((wanted + 1) * part, size), 1};
  }
  if (std::ssize(parts) != count || std::ranges::min(parts) < 0 ||
      std::reduce(parts.begin(), parts.end()) != size) {
    fail("cannot split {} elements as {}", size, text_of(parts));
  }
  const int64_t start = std::reduce(parts.begin(), parts.begin() + wanted);
  return {axis, start, start + parts[operands.output], 1};
}

}  // namespace

bool Operands::has(size_t input) const { return is_given(input) && !(*this)[input].values.empty(); }

const Constant& Operands::operator[](size_t input) const {
  if (!is_given(input)) fail("lacks input {}", input + 1);
  if (inputs[input] == nullptr) {
    fail("its input \"{}\" must be a constant, but depends on the picture", shown(node.inputs[input]));
  }
  return *inputs[input];
}

Integers Operands::list(std::string_view attribute, size_t input) const {
  return is_given(input) ? (*this)[input].integers() : node.integers(attribute);
}

size_t axis_index(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) fail("names axis {} of a tensor with {} axes", axis, rank);
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

std::vector<bool> axis_mask(const Integers& axes, size_t rank) {
  if (rank > kMostAxes) fail("has a tensor of {} axes, and the most is {}", rank, kMostAxes);
  std::vector<bool> mask(rank);
  for (const int64_t axis : axes) {
    if (mask[axis_index(axis, rank)]) fail("names axis {} twice", axis);
    mask[axis_index(axis, rank)] = true;
  }
  return mask;
}

Integers broadcast(Integers first, Integers second) {
  if (first.size() < second.size()) first.swap(second);
  Integers result = first;
  for (size_t axis = 0; axis < second.size(); ++axis) {
    int64_t& side = result[first.size() - second.size() + axis];
    if (side == 1) side = second[axis];
    if (second[axis] != side && second[axis] != 1) {
      fail("the shapes {} and {} do not fit each other", text_of(first), text_of(second));
    }
  }
  element_count(result);
  return result;
}

Integers reshaped(const Operands& operands, const Integers& shape) {
  if (operands.node.type == "Flatten") {
    const int64_t axis = operands.node.integer("axis", 1);
    const size_t cut = axis == std::ssize(shape) ? shape.size() : axis_index(axis, shape.size());
    return {element_count(std::span(shape).first(cut)), element_count(std::span(shape).subspan(cut))};
  }
  const Integers wanted = operands[1].integers();
  Integers result = wanted;
  if (operands.node.integer("allowzero", 0) == 0) {
    for (size_t axis = 0; axis < std::min(result.size(), shape.size()); ++axis) {
      if (result[axis] == 0) result[axis] = shape[axis];
    }
  }
  if (const auto open = std::ranges::find(result, -1); open != result.end()) {
    *open = 1;
    *open = element_count(shape) / std::max<int64_t>(element_count(result), 1);
  }
  if (element_count(result) != element_count(shape))
    fail("cannot reshape {} to {}", text_of(shape), text_of(wanted));
  return result;
}

std::vector<size_t> permutation(const Node& node, size_t rank) {
  Integers reversed(rank);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  const Integers axes = node.integers("perm", reversed);
  if (axes.size() != rank) fail("cannot order {} axes as {}", rank, text_of(axes));
  axis_mask(axes, rank);
  std::vector<size_t> order;
  for (const int64_t axis : axes) order.push_back(axis_index(axis, rank));
  return order;
}

int64_t Range::count() const {
  return std::max<int64_t>((end - start + step - (step > 0 ? 1 : -1)) / step, 0);
}

std::vector<Range> ranges_taken(const Operands& operands, const Integers& shape) {
  if (operands.node.type == "Split") return {split_range(operands, shape)};
  const Integers starts = operands.list("starts", 1), ends = operands.list("ends", 2);
  Integers axes = operands.list("axes", 3), steps = operands.list("steps", 4);
  if (axes.empty()) {
    axes.resize(starts.size());
    std::iota(axes.begin(), axes.end(), 0);
  }
  if (steps.empty()) steps.assign(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size()) {
    fail("its starts, ends, axes and steps differ in number");
  }
  axis_mask(axes, shape.size());
  std::vector<Range> ranges;
  for (size_t index = 0; index < starts.size(); ++index) {
    const size_t axis = axis_index(axes[index], shape.size());
    const int64_t size = shape[axis], step = steps[index];
    if (step == 0) fail("has a step of 0");
    const int64_t last = step > 0 ? size : size - 1;
    const auto clamped = [&](int64_t at, int64_t first) {
      return std::min(std::max(at < 0 ? at + size : at, first), last);
    };
    ranges.push_back({axis, clamped(starts[index], 0), clamped(ends[index], step > 0 ? 0 : -1), step});
  }
  return ranges;
}

Integers gathered_indices(const Operands& operands, int64_t size) {
  Integers indices = operands[1].integers();
  for (int64_t& index : indices) {
    if (index < -size || index >= size) fail("asks for element {} of {}", index, size);
    if (index < 0) index += size;
  }
  return indices;
}

}  // namespace cupost::network::onnx
