#include <algorithm>
#include <cmath>

#include "common/pixel_format.hpp"
#include "cuda/filters/network/onnx/call.hpp"

namespace cupost::network::onnx {
namespace {

constexpr double kLargestScale = 64;

float checked_scale(double scale) {
  if (!(scale >= 1 / kLargestScale && scale <= kLargestScale)) {
    fail("has a scale of {}, which must be from 1/{} to {}", scale, kLargestScale, kLargestScale);
  }
  return static_cast<float>(scale);
}

Extent extent_of(const Integers& shape) {
  const auto side = [](int64_t size) {
    return static_cast<uint32_t>(within(size, 1, 1 << 30, "a side of its result"));
  };
  return {side(shape[3]), side(shape[2])};
}

float scaled(uint32_t side, float scale) { return std::floor(static_cast<float>(side) * scale); }

float scale_between(uint32_t from, uint32_t to) {
  const float scale = static_cast<float>(to) / static_cast<float>(from);
  return scaled(from, scale) < static_cast<float>(to) ? std::nextafter(scale, 2 * scale) : scale;
}

/// Spreads values that the node gives for its `axes` over all four.
template <class Number>
std::vector<Number> on_all_axes(const Integers& axes, const std::vector<Number>& given,
                                std::vector<Number> all) {
  if (given.size() != (axes.empty() ? all.size() : axes.size()))
    fail("has {} values for the axes of a picture", given.size());
  for (size_t index = 0; index < given.size(); ++index)
    all[axes.empty() ? index : axis_index(axes[index], all.size())] = given[index];
  return all;
}

Resize method_of(const Call& call) {
  const Node& node = call.node;
  constexpr std::array kModes = {Resize::Mode::nearest, Resize::Mode::linear, Resize::Mode::cubic,
                                 Resize::Mode::linear};
  Resize resize{.mode = kModes[node.choice("mode", {"nearest", "linear", "cubic", "bilinear"})]};
  if (call.opset < 11) {
    resize.coordinates = Resize::Coordinates::asymmetric;
    resize.rounding = Resize::Rounding::floor;
    return resize;
  }
  resize.coordinates = static_cast<Resize::Coordinates>(node.choice(
      "coordinate_transformation_mode", {"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"}));
  resize.rounding = static_cast<Resize::Rounding>(
      node.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
  resize.cubic_a = static_cast<float>(node.number("cubic_coeff_a", -0.75));
  if (!std::isfinite(resize.cubic_a)) fail("its cubic_coeff_a is not a finite number");
  if (node.integer("antialias", 0) != 0 && resize.mode != Resize::Mode::nearest)
    fail("antialias is not supported");
  if (node.integer("exclude_outside", 0) != 0 && resize.mode == Resize::Mode::cubic)
    fail("exclude_outside is not supported");
  node.choice("keep_aspect_ratio_policy", {"stretch"});
  return resize;
}

/// For each probe, the shape that a node asks for by its input `sizes`.
std::map<size_t, Integers> wanted_shapes(const Call& call, size_t sizes) {
  std::map<size_t, Integers> shapes;
  for (const size_t probe : call.valid_probes()) {
    const Integers old = call.shape(probe);
    const Integers shape =
        on_all_axes(call.node.integers("axes"), call.operands_at(probe)[sizes].integers(), old);
    if (shape[0] != old[0] || shape[1] != old[1]) fail("is supported only on rows and columns");
    shapes[probe] = shape;
  }
  return shapes;
}

/// Before opset 11, exporters write a wanted size as scales that they compute from sizes.
std::optional<std::map<size_t, Integers>> shapes_from_scales(const Call& call, size_t scales) {
  const Probes& probes = call.builder.probes();
  std::map<size_t, Integers> shapes;
  bool do_scales_change = false;
  for (const size_t probe : probes.live()) {
    const Constant& given = call.operands_at(probe)[scales];
    if (given.values.size() != 4 || given.values[0] != 1 || given.values[1] != 1) return {};
    do_scales_change |= given != call.operands_at(probes.first())[scales];
    if (probes.is_size_declared() && probe != probes.first()) continue;
    Integers& shape = shapes[probe] = call.shape(probe);
    for (size_t axis = 2; axis < 4; ++axis)
      shape[axis] = to_integer(std::round(static_cast<double>(shape[axis]) * given.values[axis]));
  }
  return do_scales_change ? std::optional(shapes) : std::nullopt;
}

View resize(const Call& call) {
  const int input = call.nchw_tensor();
  Resize operation = method_of(call);
  const Operands first = call.operands_at(call.builder.probes().first());
  if (first.has(3)) return call.result(resize_to(call, input, operation, wanted_shapes(call, 3)));

  const size_t position = call.opset < 11 ? 1 : 2;
  const Attribute* attribute = call.node.find("scales");
  if (attribute == nullptr) {
    if (const auto shapes = shapes_from_scales(call, position))
      return call.result(resize_to(call, input, operation, *shapes));
  }
  const std::vector<double> scales = on_all_axes<double>(
      call.node.integers("axes"),
      attribute != nullptr ? attribute->numbers : call.operands()[position].values, {1, 1, 1, 1});
  if (scales[0] != 1 || scales[1] != 1) fail("is supported only on rows and columns");
  operation.down = checked_scale(scales[2]);
  operation.across = checked_scale(scales[3]);
  if (call.opset < 11 && operation.mode == Resize::Mode::nearest && std::min(scales[2], scales[3]) < 1) {
    // Opset 10 leaves the rounding open, and onnxruntime rounds up along an axis that shrinks.
    if (std::max(scales[2], scales[3]) > 1)
      fail("shrinks one side and stretches the other, which needs opset 11");
    operation.rounding = Resize::Rounding::ceil;
  }
  return call.result(call.builder.add(input, operation));
}

/// Moves what a window cuts off into one of its own.
Window take_cut(Window& window) {
  const Window cut = {.before = std::min(window.before, 0), .after = std::min(window.after, 0)};
  window.before -= cut.before;
  window.after -= cut.after;
  return cut;
}

/// What is cut off is gone before the rest is reflected or wrapped.
int add_pad(ModelBuilder& builder, int input, Pad pad) {
  const auto [least, most] =
      std::minmax({pad.across.before, pad.across.after, pad.down.before, pad.down.after});
  if (least == 0 && most == 0) return input;
  if (least < 0 && most > 0 && pad.mode != Pad::Mode::constant) {
    input = builder.add(input, Pad{take_cut(pad.across), take_cut(pad.down)});
  }
  return builder.add(input, pad);
}

View pad(const Call& call) {
  const Layout layout = call.layout();
  // Padding that is computed from sizes would have been a constant, had the exporter folded it.
  const Probes& probes = call.builder.probes();
  const Operands operands = probes.is_size_declared() ? call.operands_at(probes.first()) : call.operands();
  const Integers pads = operands.list("pads", 1), axes = operands.list("axes", 3);
  const auto middle = pads.begin() + std::ssize(pads) / 2;
  const Integers none(call.view().axes.size());
  const Integers before = on_all_axes(axes, Integers(pads.begin(), middle), none);
  const Integers after = on_all_axes(axes, Integers(middle, pads.end()), none);

  Pad operation{
      .mode = static_cast<Pad::Mode>(call.node.choice("mode", {"constant", "reflect", "edge", "wrap"}))};
  const double value = operands.has(2) ? operands[2].scalar() : call.node.number("value", 0);
  operation.value = Constant{.values = {value}}.weights().front();
  for (size_t index = 0; index < none.size(); ++index) {
    if (before[index] == 0 && after[index] == 0) continue;
    const int axis = layout.from_end(index), most = kLargestSide;
    if ((axis != layout.rows && axis != layout.columns) || layout.rows == layout.columns) {
      fail("is supported only on rows and columns");
    }
    Window& window = axis == layout.rows ? operation.down : operation.across;
    window = {.before = within(before[index], -most, most, "the padding"),
              .after = within(after[index], -most, most, "the padding")};
  }
  return call.result(add_pad(call.builder, call.view().tensor, operation), layout);
}

}  // namespace

int resize_to(const Call& call, int input, Resize resize, const std::map<size_t, Integers>& shapes) {
  ModelBuilder& builder = call.builder;
  const Probes& probes = builder.probes();
  std::map<size_t, Extent> wanted;
  for (const auto& [probe, shape] : shapes) wanted[probe] = extent_of(shape);
  const auto at_every_probe = [&](auto holds) {
    return std::ranges::all_of(wanted, [&](const auto& entry) {
      return holds(probes.size(input, entry.first), entry.first, entry.second);
    });
  };
  const Extent from = probes.size(input, probes.first()), to = wanted.at(probes.first());

  std::optional<int> example;
  for (int tensor = 0; tensor < builder.tensor_count() && !example; ++tensor) {
    if (at_every_probe([&](Extent, size_t probe, Extent size) { return probes.size(tensor, probe) == size; }))
      example = tensor;
  }
  // Where the file speaks of one size only, a tensor of that size tells what is meant at the others.
  if (example) {
    for (const size_t probe : probes.live()) wanted[probe] = probes.size(*example, probe);
  }
  const bool is_whole_multiple = at_every_probe([&](Extent old, size_t, Extent size) {
    return size == Extent{old.width * (to.width / from.width), old.height * (to.height / from.height)};
  });
  if (example && !is_whole_multiple) return builder.add({input, *example}, builder.channels(input), resize);

  resize.across = scale_between(from.width, to.width);
  resize.down = scale_between(from.height, to.height);
  const bool is_scaled = at_every_probe([&](Extent old, size_t, Extent size) {
    return scaled(old.width, resize.across) == static_cast<float>(size.width) &&
           scaled(old.height, resize.down) == static_cast<float>(size.height);
  });
  if (!is_scaled)
    fail("resizes to a size that is neither a multiple of its input's nor that of an earlier tensor");
  checked_scale(resize.across);
  checked_scale(resize.down);
  if (is_whole_multiple) return to == from ? input : builder.add(input, resize);
  // Coordinates must follow from the rounded size, so that size is taken from a tensor that is made for it.
  const int sized = builder.add(builder.gather({input}, {0}), Resize{resize.across, resize.down});
  return builder.add({input, sized}, builder.channels(input), resize);
}

const Operators& resizing_operators() {
  static const Operators operators = {{"Pad", pad}, {"Resize", resize}, {"Upsample", resize}};
  return operators;
}

}  // namespace cupost::network::onnx
