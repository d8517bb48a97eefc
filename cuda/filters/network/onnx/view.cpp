#include "cuda/filters/network/onnx/view.hpp"

#include <algorithm>
#include <numeric>

namespace cupost::network::onnx {
namespace {

using Kind = Digit::Kind;

constexpr Digit kAllRows = {Kind::row, Digit::kOpen, 1};
constexpr Digit kAllColumns = {Kind::column, Digit::kOpen, 1};

bool is_open(const Digit& digit) { return digit.size == Digit::kOpen; }

int64_t size_of(const Digit& digit, Extent tensor_size) {
  if (!is_open(digit)) return digit.size;
  return (digit.kind == Kind::row ? tensor_size.height : tensor_size.width) / digit.stride;
}

/// The product of the digits that are not open.
int64_t fixed_size(const View::Axis& axis) {
  int64_t size = 1;
  for (const Digit& digit : axis) size *= is_open(digit) ? 1 : digit.size;
  return size;
}

/// Joins the digit to the one before it, where the two count on as one.
void append(View::Axis& axis, const Digit& digit) {
  const bool continues = !axis.empty() && !is_open(digit) && axis.back().kind == digit.kind &&
                         axis.back().stride == digit.stride * digit.size;
  if (continues) {
    axis.back() = {digit.kind, axis.back().size * digit.size, digit.stride};
  } else {
    axis.push_back(digit);
  }
}

/// How many rows or columns a step of the axis's leading digit moves by; 0 unless that is their open one.
int64_t block_of(const View::Axis& axis, Kind kind) {
  return !axis.empty() && is_open(axis.front()) && axis.front().kind == kind ? axis.front().stride : 0;
}

/// For each value of the digits, its channel after a SpaceToDepth by `block`.
std::vector<int> channels_of(const View::Axis& digits, int64_t block) {
  std::vector<int> channels = {0};
  for (const Digit& digit : digits) {
    const int64_t unit = digit.kind == Kind::channel ? block * block : digit.kind == Kind::row ? block : 1;
    std::vector<int> longer;
    for (const int start : channels) {
      for (int64_t step = 0; step < digit.size; ++step)
        longer.push_back(static_cast<int>(start + step * digit.stride * unit));
    }
    channels = std::move(longer);
  }
  return channels;
}

}  // namespace

Integers View::shape(Extent tensor_size) const {
  Integers sides;
  for (const Axis& axis : axes) {
    int64_t& side = sides.emplace_back(1);
    for (const Digit& digit : axis) side *= size_of(digit, tensor_size);
  }
  return sides;
}

bool Layout::claim_for_channels(int axis) {
  if (channels == kNone && axis != rows && axis != columns) channels = axis;
  return channels == axis;
}

View view_of(int tensor, const Layout& layout, ModelBuilder& builder) {
  View view{tensor, std::vector<View::Axis>(static_cast<size_t>(layout.rank))};
  const auto place = [&](int axis, const Digit& digit) {
    if (axis != Layout::kNone) view.axes.end()[axis].push_back(digit);
  };
  if (builder.channels(tensor) > 1) place(layout.channels, {Kind::channel, builder.channels(tensor), 1});
  if (!builder.probes().is_one_pixel(tensor)) {
    place(layout.rows, kAllRows);
    place(layout.columns, kAllColumns);
  }
  return view;
}

Layout layout_of(const View& view, ModelBuilder& builder) {
  Layout layout{static_cast<int>(view.axes.size())};
  const Digit all_channels = {Kind::channel, builder.channels(view.tensor), 1};
  for (size_t index = 0; index < view.axes.size(); ++index) {
    const View::Axis& axis = view.axes[index];
    const bool has_pixels = axis == View::Axis{kAllRows, kAllColumns};
    const bool has_rows = has_pixels || axis == View::Axis{kAllRows};
    const bool has_columns = has_pixels || axis == View::Axis{kAllColumns};
    const bool has_channels = axis == View::Axis{all_channels};
    if (has_rows) layout.rows = layout.from_end(index);
    if (has_columns) layout.columns = layout.from_end(index);
    if (has_channels) layout.channels = layout.from_end(index);
    if (!axis.empty() && !has_rows && !has_columns && !has_channels) {
      fail("its input has been reshaped so that channels, rows or columns are split or mixed");
    }
  }
  return layout;
}

Layout common_layout(const Layout& first, const Layout& second) {
  const auto common = [](int one, int other) {
    return one == Layout::kNone || other == Layout::kNone || one == other;
  };
  Layout layout = first.rows != Layout::kNone ? first : second;
  layout.rank = std::max(first.rank, second.rank);
  const auto fits = [&](int channels) {
    return channels == Layout::kNone || layout.claim_for_channels(channels);
  };
  if (!common(first.rows, second.rows) || !common(first.columns, second.columns) || !fits(first.channels) ||
      !fits(second.channels)) {
    fail("its inputs have their channels, rows and columns on different axes");
  }
  return layout;
}

View reshape(const View& view, const Integers& shape, Extent tensor_size) {
  View::Axis digits;
  for (const View::Axis& axis : view.axes) {
    for (const Digit& digit : axis) append(digits, digit);
  }
  const auto refuse = [&] {
    fail("reshaping {} to {} mixes channels, rows and columns in a way that is not supported",
         text_of(view.shape(tensor_size)), text_of(shape));
  };
  View result{view.tensor, {}};
  auto next = digits.begin();
  for (int64_t missing : shape) {
    View::Axis& axis = result.axes.emplace_back();
    while (missing > 1) {
      if (next == digits.end()) refuse();
      const int64_t size = size_of(*next, tensor_size);
      if (size == 0 || std::max(size, missing) % std::min(size, missing) != 0) refuse();
      if (size <= missing) {
        axis.push_back(*next++);
        missing /= size;
      } else {
        const int64_t rest = size / missing;
        axis.push_back({next->kind, is_open(*next) ? Digit::kOpen : missing, next->stride * rest});
        *next = {next->kind, rest, next->stride};
        missing = 1;
      }
    }
  }
  if (next != digits.end()) refuse();
  return result;
}

void repeat(View& view, size_t axis, int64_t times) {
  if (times == 1) return;
  View::Axis repeated = {{Kind::channel, within(times, 1, Model::kMostChannels, "the number of repeats"), 0}};
  for (const Digit& digit : view.axes[axis]) append(repeated, digit);
  view.axes[axis] = std::move(repeated);
  int64_t channels = 1;
  for (const View::Axis& any : view.axes) channels *= fixed_size(any);
  within(channels, 1, Model::kMostChannels, "the number of channels");
}

std::optional<int> materialize(const View& view, ModelBuilder& builder) {
  if (view.axes.size() != 4 || !view.axes[0].empty() || std::ranges::any_of(view.axes[1], is_open)) return {};
  const View::Axis &rows = view.axes[2], &columns = view.axes[3];
  View::Axis digits = view.axes[1];
  int64_t taken_apart = 1;
  if (!rows.empty() || !columns.empty()) {
    taken_apart = block_of(rows, Kind::row);
    if (taken_apart == 0 || taken_apart != block_of(columns, Kind::column) ||
        fixed_size(rows) != fixed_size(columns))
      return {};
    digits.insert(digits.end(), rows.begin() + 1, rows.end());
    digits.insert(digits.end(), columns.begin() + 1, columns.end());
  }
  const int deep = builder.space_to_depth(view.tensor, taken_apart);
  return builder.depth_to_space(builder.gather({deep}, channels_of(digits, taken_apart)), fixed_size(rows));
}

}  // namespace cupost::network::onnx
