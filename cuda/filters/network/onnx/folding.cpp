#include "cuda/filters/network/onnx/folding.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "common/text.hpp"
#include "cuda/filters/network/onnx/tensor_decoder.hpp"

namespace cupost::network::onnx {
namespace {

double converted(double value, DataType type) {
  if (type == DataType::float64) return value;
  if (type == DataType::boolean) return value != 0 ? 1 : 0;
  return is_float(type) ? static_cast<float>(value) : std::trunc(value);
}

/// A constant whose every value is `value_at(position)`.
template <class Function>
Constant generate(DataType type, const Integers& shape, Budget& budget, Function value_at) {
  Constant result = budget.allocate(type, shape);
  Integers position(shape.size());
  for (double& value : result.values) {
    value = value_at(position);
    for (size_t axis = shape.size(); axis-- > 0 && ++position[axis] == shape[axis];) position[axis] = 0;
  }
  return result;
}

/// Aligns the last axes, and repeats the constant along each. That serves broadcasting and Tile.
double at(const Constant& constant, const Integers& position) {
  const size_t skipped = position.size() - constant.shape.size();
  int64_t index = 0;
  for (size_t axis = 0; axis < constant.shape.size(); ++axis) {
    index = index * constant.shape[axis] + position[skipped + axis] % constant.shape[axis];
  }
  return constant.values[static_cast<size_t>(index)];
}

Constant with_shape(const Constant& constant, const Integers& shape, Budget& budget) {
  Constant result = budget.allocate(constant.type, shape);
  result.values = constant.values;
  return result;
}

template <class Function>
Constant transformed(const Constant& constant, DataType type, Budget& budget, Function function) {
  return generate(type, constant.shape, budget, [&](const Integers& position) {
    return converted(function(at(constant, position)), type);
  });
}

using UnaryFunction = double (*)(double);
using BinaryFunction = double (*)(double, double);

const std::map<std::string_view, UnaryFunction> kUnary = {
    {"Abs", [](double x) { return std::abs(x); }},
    {"Ceil", [](double x) { return std::ceil(x); }},
    {"Exp", [](double x) { return std::exp(x); }},
    {"Floor", [](double x) { return std::floor(x); }},
    {"Neg", [](double x) { return -x; }},
    {"Not", [](double x) { return 1 - x; }},
    {"Reciprocal", [](double x) { return 1 / x; }},
    {"Relu", [](double x) { return std::max(x, 0.0); }},
    {"Sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }},
    {"Sqrt", [](double x) { return std::sqrt(x); }},
    {"Tanh", [](double x) { return std::tanh(x); }},
};

const std::map<std::string_view, BinaryFunction> kBinary = {
    {"Add", [](double x, double y) { return x + y; }},
    {"Sub", [](double x, double y) { return x - y; }},
    {"Mul", [](double x, double y) { return x * y; }},
    {"Div", [](double x, double y) { return x / y; }},
    {"Mod", [](double x, double y) { return x - y * std::floor(x / y); }},
    {"Pow", [](double x, double y) { return std::pow(x, y); }},
    {"Min", [](double x, double y) { return std::min(x, y); }},
    {"Max", [](double x, double y) { return std::max(x, y); }},
    {"Equal", [](double x, double y) { return x == y ? 1.0 : 0.0; }},
    {"Less", [](double x, double y) { return x < y ? 1.0 : 0.0; }},
    {"Greater", [](double x, double y) { return x > y ? 1.0 : 0.0; }},
};

Constant combine(const Operands& operands, BinaryFunction function, Budget& budget) {
  if (operands.node.integer("fmod", 0) != 0) function = [](double x, double y) { return std::fmod(x, y); };
  Constant result = with_shape(operands[0], operands[0].shape, budget);
  for (size_t input = 1; input < operands.inputs.size(); ++input) {
    const Constant& other = operands[input];
    result =
        generate(result.type, broadcast(result.shape, other.shape), budget, [&](const Integers& position) {
          return converted(function(at(result, position), at(other, position)), result.type);
        });
  }
  return result;
}

Constant where(const Operands& operands, Budget& budget) {
  const Integers shape = broadcast(broadcast(operands[0].shape, operands[1].shape), operands[2].shape);
  return generate(operands[1].type, shape, budget, [&](const Integers& position) {
    return at(operands[at(operands[0], position) != 0 ? 1 : 2], position);
  });
}

Constant cast(const Operands& operands, Budget& budget) {
  const DataType type =
      operands.node.type == "Cast" ? DataType{operands.node.integer("to")} : operands[1].type;
  return transformed(operands[0], type, budget, std::identity{});
}

Constant reshape(const Operands& operands, Budget& budget) {
  return with_shape(operands[0], reshaped(operands, operands[0].shape), budget);
}

Constant unsqueeze(const Operands& operands, Budget& budget) {
  const Integers axes = operands.list("axes", 1);
  Integers shape;
  auto side = operands[0].shape.begin();
  for (const bool is_new : axis_mask(axes, operands[0].shape.size() + axes.size()))
    shape.push_back(is_new ? 1 : *side++);
  return with_shape(operands[0], shape, budget);
}

Constant squeeze(const Operands& operands, Budget& budget) {
  const Integers axes = operands.list("axes", 1), &old = operands[0].shape;
  const std::vector<bool> named = axis_mask(axes, old.size());
  Integers shape;
  for (size_t axis = 0; axis < old.size(); ++axis) {
    if (named[axis] && old[axis] != 1) fail("cannot remove axis {} of {}", axis, text_of(old));
    if (axes.empty() ? old[axis] != 1 : !named[axis]) shape.push_back(old[axis]);
  }
  return with_shape(operands[0], shape, budget);
}

Constant transpose(const Operands& operands, Budget& budget) {
  const Constant& input = operands[0];
  const std::vector<size_t> order = permutation(operands.node, input.shape.size());
  Integers shape, source(order.size());
  for (const size_t axis : order) shape.push_back(input.shape[axis]);
  return generate(input.type, shape, budget, [&](const Integers& position) {
    for (size_t axis = 0; axis < order.size(); ++axis) source[order[axis]] = position[axis];
    return at(input, source);
  });
}

Constant slice(const Operands& operands, Budget& budget) {
  const Constant& input = operands[0];
  const std::vector<Range> ranges = ranges_taken(operands, input.shape);
  Integers shape = input.shape, source;
  for (const Range& range : ranges) shape[range.axis] = range.count();
  return generate(input.type, shape, budget, [&](const Integers& position) {
    source = position;
    for (const Range& range : ranges) source[range.axis] = range.start + position[range.axis] * range.step;
    return at(input, source);
  });
}

Constant gather(const Operands& operands, Budget& budget) {
  const Constant& input = operands[0];
  const size_t axis = axis_index(operands.node.integer("axis", 0), input.shape.size());
  const Integers indices = gathered_indices(operands, input.shape[axis]);
  Integers shape = input.shape, source;
  shape[axis] = std::ssize(indices);
  const Constant listed = generate(input.type, shape, budget, [&](const Integers& position) {
    source = position;
    source[axis] = indices[static_cast<size_t>(position[axis])];
    return at(input, source);
  });
  shape.insert(shape.erase(shape.begin() + static_cast<ptrdiff_t>(axis)), operands[1].shape.begin(),
               operands[1].shape.end());
  return with_shape(listed, shape, budget);
}

Constant concatenate(const Operands& operands, Budget& budget) {
  Integers shape = operands[0].shape;
  const size_t axis = axis_index(operands.node.integer("axis"), shape.size());
  Integers starts = {0};
  for (size_t input = 0; input < operands.inputs.size(); ++input) {
    const Integers& part = operands[input].shape;
    if (part.size() == shape.size()) shape[axis] = part[axis];
    if (part != shape) fail("cannot join {} and {}", text_of(operands[0].shape), text_of(part));
    starts.push_back(starts.back() + part[axis]);
  }
  shape[axis] = starts.back();
  Integers source;
  return generate(operands[0].type, shape, budget, [&](const Integers& position) {
    const auto start = std::ranges::upper_bound(starts, position[axis]) - 1;
    source = position;
    source[axis] -= *start;
    return at(operands[static_cast<size_t>(start - starts.begin())], source);
  });
}

Constant repeated(const Constant& input, const Integers& shape, Budget& budget) {
  return generate(input.type, shape, budget, [&](const Integers& position) { return at(input, position); });
}

Constant expand(const Operands& operands, Budget& budget) {
  return repeated(operands[0], broadcast(operands[0].shape, operands[1].integers()), budget);
}

Constant tile(const Operands& operands, Budget& budget) {
  Integers shape = operands[1].integers();
  if (shape.size() != operands[0].shape.size())
    fail("cannot repeat {} by {}", text_of(operands[0].shape), text_of(shape));
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = element_count(Integers{shape[axis], operands[0].shape[axis]});
  return repeated(operands[0], shape, budget);
}

Constant constant_of_shape(const Operands& operands, Budget& budget) {
  Constant value{.values = {0}};
  if (const Attribute* attribute = operands.node.find("value"); attribute != nullptr && attribute->tensor) {
    const Constant given = decode_tensor(*attribute->tensor, {}, budget);
    value = {given.type, {}, {given.scalar()}};
  }
  return repeated(value, operands[0].integers(), budget);
}

Constant range(const Operands& operands, Budget& budget) {
  const double start = operands[0].scalar(), step = operands[2].scalar();
  const int64_t count = std::max<int64_t>(to_integer(std::ceil((operands[1].scalar() - start) / step)), 0);
  return generate(operands[0].type, {count}, budget,
                  [&](const Integers& position) { return start + static_cast<double>(position[0]) * step; });
}

/// Of a single index, as PyTorch has it in repeat_interleave.
Constant one_hot(const Operands& operands, Budget& budget) {
  const int64_t index = to_integer(operands[0].scalar()), depth = to_integer(operands[1].scalar());
  const std::vector<double>& off_and_on = operands[2].values;
  if (off_and_on.size() != 2) fail("needs two values, for off and on");
  Integers shape(operands[0].shape.size() + 1, 1);
  const size_t axis = axis_index(operands.node.integer("axis", -1), shape.size());
  shape[axis] = depth;
  return generate(operands[2].type, shape, budget, [&](const Integers& position) {
    return off_and_on[position[axis] == (index < 0 ? index + depth : index) ? 1 : 0];
  });
}

Constant size(const Operands& operands, Budget& /*budget*/) {
  return {DataType::int64, {}, {static_cast<double>(operands[0].values.size())}};
}

const std::map<std::string_view, Constant (*)(const Operands&, Budget&)> kOthers = {
    {"Cast", cast},           {"CastLike", cast},
    {"Concat", concatenate},  {"ConstantOfShape", constant_of_shape},
    {"Expand", expand},       {"Flatten", reshape},
    {"Gather", gather},       {"OneHot", one_hot},
    {"Range", range},         {"Reshape", reshape},
    {"Size", size},           {"Slice", slice},
    {"Split", slice},         {"Squeeze", squeeze},
    {"Tile", tile},           {"Transpose", transpose},
    {"Unsqueeze", unsqueeze}, {"Where", where},
};

}  // namespace

Constant fold(const Operands& operands, Budget& budget) {
  const std::string_view type = operands.node.type;
  if (type == "Shape") return shape_as_constant(operands.node, operands[0].shape);
  if (const auto unary = kUnary.find(type); unary != kUnary.end()) {
    return transformed(operands[0], operands[0].type, budget, unary->second);
  }
  if (const auto binary = kBinary.find(type); binary != kBinary.end())
    return combine(operands, binary->second, budget);
  if (const auto other = kOthers.find(type); other != kOthers.end()) return other->second(operands, budget);
  fail("this operator is not supported on constants");
}

Constant shape_as_constant(const Node& node, const Integers& shape) {
  const int64_t rank = std::ssize(shape);
  const auto clamped = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = clamped(node.integer("start", 0)),
                end = std::max(start, clamped(node.integer("end", rank)));
  return {DataType::int64, {end - start}, {shape.begin() + start, shape.begin() + end}};
}

}  // namespace cupost::network::onnx
