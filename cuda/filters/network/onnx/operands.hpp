// A node with its constant inputs, and the rules for shapes and axes that hold for constants and pictures
// alike. Every function throws Error where the node breaks those rules.
#pragma once

#include "cuda/filters/network/onnx/file.hpp"

namespace cupost::network::onnx {

struct Operands {
  const Node& node;
  /// Null for an input that is left out, or is a picture.
  std::vector<const Constant*> inputs;
  size_t output = 0;  ///< which of the node's results is wanted

  bool is_given(size_t input) const { return input < inputs.size() && !node.inputs[input].empty(); }
  /// False also for an empty tensor, which some operators take for an input that is left out.
  bool has(size_t input) const;
  const Constant& operator[](size_t input) const;
  /// A list that early opsets have as an attribute and later ones as an input. Empty if it is neither.
  Integers list(std::string_view attribute, size_t input) const;
};

/// Counts a negative one from the end.
size_t axis_index(int64_t axis, size_t rank);

/// For each of `rank` axes, whether it is among `axes`.
std::vector<bool> axis_mask(const Integers& axes, size_t rank);

/// The shape that two others broadcast to.
Integers broadcast(Integers first, Integers second);

/// What Reshape or Flatten makes of `shape`.
Integers reshaped(const Operands& operands, const Integers& shape);

/// For each axis of Transpose's result, the axis of its input.
std::vector<size_t> permutation(const Node& node, size_t rank);

/// The elements `start`, `start + step` and so on, before `end`, along one axis.
struct Range {
  size_t axis;
  int64_t start, end, step;

  int64_t count() const;
};

/// What Slice takes, or Split for the wanted result; clamped to `shape`, and at most one for an axis.
std::vector<Range> ranges_taken(const Operands& operands, const Integers& shape);

/// Gather's indices along an axis of `size` elements, none of them negative.
Integers gathered_indices(const Operands& operands, int64_t size);

}  // namespace cupost::network::onnx
