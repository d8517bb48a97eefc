// An ONNX tensor that holds a picture, in any arrangement.
//
// Exporters write a pixel shuffle or a repeat of channels as Reshape, Transpose and Tile on up to six axes.
// These move no data here: they change a View. Once that is a picture in NCHW again, the whole change becomes
// at most a SpaceToDepth, a Gather and a DepthToSpace. Every function throws Error for what it cannot
// express.
#pragma once

#include "cuda/filters/network/onnx/constant.hpp"
#include "cuda/filters/network/onnx/model_builder.hpp"

namespace cupost::network::onnx {

/// One digit of an axis's index. Each step of it moves by `stride` channels, rows or columns in the tensor.
struct Digit {
  enum class Kind { channel, row, column };
  /// The size of the leading digit of rows or columns, which follows the picture's.
  static constexpr int64_t kOpen = 0;

  Kind kind;
  int64_t size;
  int64_t stride;  ///< 0 for a repeat

  bool operator==(const Digit&) const = default;
};

struct View {
  /// The leading digit comes first. An axis of size 1 has none.
  using Axis = std::vector<Digit>;

  int tensor;  ///< of the model. One of a single pixel has no digits for rows and columns.
  std::vector<Axis> axes;

  Integers shape(Extent tensor_size) const;
};

/// Where a view has its channels, rows and columns, if none of them is split. Axes are counted from the end,
/// as broadcasting aligns them: the last is -1.
struct Layout {
  /// For a single channel, and for the rows and columns of a single pixel.
  static constexpr int kNone = 0;

  int rank;
  int channels = kNone, rows = kNone, columns = kNone;

  int from_end(size_t axis) const { return static_cast<int>(axis) - rank; }
  /// Makes `axis` that of the channels, unless they are on another, or it has rows or columns.
  bool claim_for_channels(int axis);
};

constexpr Layout kNchw = {4, -3, -2, -1};
constexpr Layout kNhwc = {4, -1, -3, -2};

View view_of(int tensor, const Layout& layout, ModelBuilder& builder);
Layout layout_of(const View& view, ModelBuilder& builder);
/// The layout of an operation's result on two inputs.
Layout common_layout(const Layout& first, const Layout& second);

/// The view with that shape, where its tensor has that size.
View reshape(const View& view, const Integers& shape, Extent tensor_size);
/// Repeats an axis as a whole.
void repeat(View& view, size_t axis, int64_t times);

/// Adds the layers that make the view's picture, if it is one in NCHW.
std::optional<int> materialize(const View& view, ModelBuilder& builder);

}  // namespace cupost::network::onnx
