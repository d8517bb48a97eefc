#include <algorithm>
#include <numeric>

#include "cuda/filters/network/onnx/call.hpp"

namespace cupost::network::onnx {
namespace {

/// Turns the view into layers as soon as it is a picture in NCHW.
View settled(const Call& call, const View& view) {
  const std::optional<int> tensor = materialize(view, call.builder);
  return tensor ? call.result(*tensor) : view;
}

View reshape_picture(const Call& call) {
  Probes& probes = call.builder.probes();
  const int tensor = call.view().tensor;
  const auto wanted = [&](size_t probe) { return reshaped(call.operands_at(probe), call.shape(probe)); };
  const View result = reshape(call.view(), wanted(probes.first()), probes.size(tensor, probes.first()));
  for (const size_t probe : std::vector(probes.live())) {
    // Rows and columns have been split into blocks that they are not a multiple of.
    if (element_count(result.shape(probes.size(tensor, probe))) != element_count(call.shape(probe)))
      probes.drop(probe);
  }
  for (const size_t probe : call.valid_probes()) {
    if (result.shape(probes.size(tensor, probe)) != wanted(probe)) {
      fail("reshapes in a way that changes with the picture's size, which is not supported");
    }
  }
  return settled(call, result);
}

View transpose(const Call& call) {
  View result{call.view().tensor, {}};
  for (const size_t axis : permutation(call.node, call.view().axes.size()))
    result.axes.push_back(call.view().axes[axis]);
  return settled(call, result);
}

View unsqueeze(const Call& call) {
  const Integers axes = call.operands().list("axes", 1);
  View result{call.view().tensor, {}};
  auto old = call.view().axes.begin();
  for (const bool is_new : axis_mask(axes, call.view().axes.size() + axes.size())) {
    result.axes.push_back(is_new ? View::Axis{} : *old++);
  }
  return settled(call, result);
}

View squeeze(const Call& call) {
  const Integers axes = call.operands().list("axes", 1);
  const std::vector<View::Axis>& old = call.view().axes;
  const std::vector<bool> named = axis_mask(axes, old.size());
  View result{call.view().tensor, {}};
  for (size_t axis = 0; axis < old.size(); ++axis) {
    if (named[axis] && !old[axis].empty()) fail("cannot remove axis {}, whose size is not 1", axis);
    if (axes.empty() ? !old[axis].empty() : !named[axis]) result.axes.push_back(old[axis]);
  }
  return settled(call, result);
}

View tile(const Call& call) {
  const Integers repeats = call.operands()[1].integers();
  View result = call.view();
  if (repeats.size() != result.axes.size())
    fail("cannot repeat {} axes by {}", result.axes.size(), text_of(repeats));
  for (size_t axis = 0; axis < repeats.size(); ++axis) repeat(result, axis, repeats[axis]);
  return settled(call, result);
}

View expand(const Call& call) {
  const Probes& probes = call.builder.probes();
  std::map<size_t, Integers> shapes;
  for (const size_t probe : call.valid_probes()) {
    shapes[probe] = broadcast(call.shape(probe), call.operands_at(probe)[1].integers());
  }
  const Integers& wanted = shapes[probes.first()];
  View result = call.view();
  result.axes.insert(result.axes.begin(), wanted.size() - result.axes.size(), {});
  const bool fills_picture =
      wanted.size() == 4 && probes.is_one_pixel(result.tensor) && wanted[2] * wanted[3] > 1;
  for (size_t axis = 0; axis < (fills_picture ? 2 : wanted.size()); ++axis) {
    if (!result.axes[axis].empty()) continue;
    for (const auto& [probe, shape] : shapes) {
      if (shape[axis] != wanted[axis]) fail("repeats by a number that changes with the picture's size");
    }
    repeat(result, axis, wanted[axis]);
  }
  if (!fills_picture) return settled(call, result);
  const std::optional<int> pixel = materialize(result, call.builder);
  if (!pixel) fail("its input is not one picture in NCHW");
  return call.result(resize_to(call, *pixel, {}, shapes));
}

View concatenate(const Call& call) {
  Layout layout = call.layout();
  std::vector<int> tensors;
  int64_t channels = 0;
  for (size_t input = 0; input < call.inputs.size(); ++input) {
    if (call.layout(input).rank != layout.rank) fail("its inputs differ in their number of axes");
    layout = common_layout(layout, call.layout(input));
    tensors.push_back(call.view(input).tensor);
    channels += call.builder.channels(tensors.back());
  }
  if (!layout.claim_for_channels(
          layout.from_end(axis_index(call.node.integer("axis"), call.view().axes.size())))) {
    fail("is supported only along channels");
  }
  std::vector<int> all(
      static_cast<size_t>(within(channels, 1, Model::kMostChannels, "the number of channels")));
  std::iota(all.begin(), all.end(), 0);
  return call.result(call.builder.gather(std::move(tensors), std::move(all)), layout);
}

/// What a Slice or Split keeps, in terms that hold at any size.
struct Selection {
  std::optional<std::vector<int>> channels;
  /// What is cut from the start and from the end, and the step.
  std::array<int, 3> across = {0, 0, 1}, down = {0, 0, 1};

  bool operator==(const Selection&) const = default;
};

Selection selection_at(const Call& call, const Layout& layout, size_t probe) {
  const Integers shape = call.shape(probe);
  Selection selection;
  for (const Range& range : ranges_taken(call.operands_at(probe), shape)) {
    const int axis = layout.from_end(range.axis);
    if (range.count() == 0) fail("its result would be empty");
    if (axis == layout.channels) {
      selection.channels.emplace();
      for (int64_t index = 0; index < range.count(); ++index) {
        selection.channels->push_back(static_cast<int>(range.start + index * range.step));
      }
    } else if (axis == layout.rows || axis == layout.columns) {
      if (layout.rows == layout.columns) fail("is not supported on flattened pixels");
      (axis == layout.rows ? selection.down : selection.across) = {
          static_cast<int>(range.start), static_cast<int>(shape[range.axis] - range.end),
          within(range.step, 1, 64, "the step along rows or columns")};
    }
  }
  return selection;
}

View slice(const Call& call) {
  const Layout layout = call.layout();
  const Selection selection = selection_at(call, layout, call.builder.probes().first());
  for (const size_t probe : call.valid_probes()) {
    if (selection_at(call, layout, probe) != selection) {
      fail("what it cuts off changes with the picture's size, which is not supported");
    }
  }
  int tensor = call.view().tensor;
  if (selection.channels) tensor = call.builder.gather({tensor}, *selection.channels);
  if (selection.across != Selection{}.across || selection.down != Selection{}.down) {
    const auto window = [](const std::array<int, 3>& cut) {
      return Window{.stride = cut[2], .before = -cut[0], .after = -cut[1]};
    };
    tensor = call.builder.add(tensor, Pad{window(selection.across), window(selection.down)});
  }
  return call.result(tensor, layout);
}

View gather(const Call& call) {
  Layout layout = call.layout();
  const Operands operands = call.operands();
  const size_t axis = axis_index(call.node.integer("axis", 0), call.view().axes.size());
  const bool is_only_element = call.view().axes[axis].empty() && operands[1].values.size() == 1;
  if (operands[1].shape.size() > 1 ||
      !(is_only_element || layout.claim_for_channels(layout.from_end(axis)))) {
    fail("is supported only for a list of channels");
  }
  const Integers indices = gathered_indices(operands, call.shape(call.builder.probes().first())[axis]);
  View result = call.view();
  if (!is_only_element)
    result = call.result(call.builder.gather({result.tensor}, {indices.begin(), indices.end()}), layout);
  if (operands[1].shape.empty()) result.axes.erase(result.axes.begin() + static_cast<ptrdiff_t>(axis));
  return result;
}

/// Reads the channels as a matrix of that many rows, and transposes it.
int transpose_channels(ModelBuilder& builder, int input, int rows) {
  const int columns = builder.channels(input) / rows;
  std::vector<int> order;
  for (int column = 0; column < columns; ++column) {
    for (int row = 0; row < rows; ++row) order.push_back(row * columns + column);
  }
  return builder.gather({input}, std::move(order));
}

View depth_to_space(const Call& call) {
  const int block = within(call.node.integer("blocksize"), 1, ModelBuilder::kLargestBlock, "the block size");
  int tensor = call.nchw_tensor();
  const bool is_depth_first = call.node.choice("mode", {"DCR", "CRD"}) == 0;
  if (is_depth_first && call.builder.channels(tensor) % (block * block) == 0) {
    tensor = transpose_channels(call.builder, tensor, block * block);
  }
  return call.result(call.builder.depth_to_space(tensor, block));
}

View space_to_depth(const Call& call) {
  const int input = call.nchw_tensor();
  const int deep = call.builder.space_to_depth(input, call.node.integer("blocksize"));
  const bool is_depth_first = call.node.choice("mode", {"DCR", "CRD"}) == 0;
  return call.result(is_depth_first ? transpose_channels(call.builder, deep, call.builder.channels(input))
                                    : deep);
}

}  // namespace

const Operators& rearranging_operators() {
  static const Operators operators = {
      {"Concat", concatenate},  {"DepthToSpace", depth_to_space},
      {"Expand", expand},       {"Flatten", reshape_picture},
      {"Gather", gather},       {"Reshape", reshape_picture},
      {"Slice", slice},         {"SpaceToDepth", space_to_depth},
      {"Split", slice},         {"Squeeze", squeeze},
      {"Tile", tile},           {"Transpose", transpose},
      {"Unsqueeze", unsqueeze},
  };
  return operators;
}

}  // namespace cupost::network::onnx
