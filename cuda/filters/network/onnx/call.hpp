// A node that works on the picture, with the values of its inputs, and the operators that turn one into
// layers.
#pragma once

#include <map>
#include <memory>

#include "cuda/filters/network/onnx/operands.hpp"
#include "cuda/filters/network/onnx/view.hpp"

namespace cupost::network::onnx {

/// A tensor that does not depend on the picture's pixels: one constant, or one for each probe where it has
/// been computed from sizes.
struct Numbers {
  std::vector<std::shared_ptr<const Constant>> constants;

  bool is_from_sizes() const { return constants.size() > 1; }
  const Constant& at(size_t probe) const { return *constants[is_from_sizes() ? probe : 0]; }
};

using Value = std::variant<Numbers, View>;

/// Every function throws Error where an input is missing or of the wrong kind.
struct Call {
  const Node& node;
  std::vector<const Value*> inputs;  ///< null for one that is left out
  size_t output;                     ///< which of the node's results is wanted
  int64_t opset;
  ModelBuilder& builder;
  Budget& budget;

  bool is_picture(size_t input) const;
  const View& view(size_t input = 0) const;
  Layout layout(size_t input = 0) const { return layout_of(view(input), builder); }
  Integers shape(size_t probe) const;
  /// The model's tensor for the first input, which must be in NCHW.
  int nchw_tensor() const;

  Operands operands_at(size_t probe) const;
  /// Refuses constants that change with the picture's size.
  Operands operands() const;
  /// The probes at which the file's constants can be relied on.
  std::vector<size_t> valid_probes() const;

  View result(int tensor, const Layout& layout = kNchw) const { return view_of(tensor, layout, builder); }
};

using Operators = std::map<std::string_view, View (*)(const Call&)>;

/// On each value alone, with constants or a second picture.
const Operators& arithmetic_operators();
/// Reductions, and what divides by them.
const Operators& normalizing_operators();
/// Those that only move values.
const Operators& rearranging_operators();
/// Those that slide a window: convolutions and pooling.
const Operators& window_operators();
/// Resize and Pad.
const Operators& resizing_operators();

/// One value for each channel or for all, from a constant that is broadcast against `layout`. Extends the
/// layout to the constant's axes.
std::vector<float> channel_values(const Constant& constant, Layout& layout);

/// Resizes to the last two sides of `shapes`, which has one for each live probe.
int resize_to(const Call& call, int input, Resize resize, const std::map<size_t, Integers>& shapes);

}  // namespace cupost::network::onnx
