#include "cuda/filters/network/packing.hpp"

#include <algorithm>
#include <cmath>

#include "common/text.hpp"

namespace cupost::network {
namespace {

using Tap = ConvolutionArguments::Tap;
using Task = ConvolutionArguments::Task;

uint16_t to_half(float value) {
  if (!(std::abs(value) <= 65504)) fail("a weight of {} is too large for half precision", value);
  return host::HalfChannel::encode(value);
}

/// A convolution's weights as if it had one group.
class Weights {
 public:
  Weights(const Model& model, const Layer& layer)
      : convolution(std::get<Convolution>(layer.operation)),
        inputs(model.channels(layer.inputs[0])),
        outputs(layer.channels) {}

  /// 0 for channels that it does not have or does not connect.
  float at(int output, int input, int row, int column) const {
    const int own = input - first_input(output);
    if (output >= outputs || own < 0 || own >= group_inputs()) return 0;
    return convolution.weights[((size_t{1} * output * group_inputs() + own) * convolution.down.size + row) *
                                   convolution.across.size +
                               column];
  }

  int group_inputs() const { return inputs / convolution.groups; }
  int first_input(int output) const { return output / (outputs / convolution.groups) * group_inputs(); }

  const Convolution& convolution;
  const int inputs, outputs;
};

template <class Weight>
Fragment fragment_of(Weight weight) {
  Fragment fragment;
  for (int output = 0; output < kBlock; ++output) {
    for (int input = 0; input < kBlock; ++input)
      fragment.halves[Fragment::place(output, input)] = to_half(weight(output, input));
  }
  return fragment;
}

/// A row or column of a kernel, and where it reads.
struct Reach {
  int index, offset;
};

/// Those that add to the output's pixels at `phase` between two of the input's.
std::vector<Reach> reaches(const Window& window, bool is_transposed, int phase) {
  std::vector<Reach> found;
  for (int index = 0; index < window.size; ++index) {
    const int offset = index * window.dilation - window.before;
    if (!is_transposed) {
      found.push_back({index, offset});
    } else if ((phase - offset) % window.stride == 0) {
      found.push_back({index, (phase - offset) / window.stride});
    }
  }
  return found;
}

class Packer {
 public:
  explicit Packer(const Model& model) : model_(model) {}

  void add(const Group& group) {
    PackedGroup& packed = result.groups.emplace_back();
    if (!group.strip) packed.epilogue = append(epilogue_constants(group.nodes.front()));
    packed.weights = result.table.size();
    for (const Node& node : group.nodes) {
      try {
        if (group.strip) {
          add_to_strip(node, *group.strip, &node == &group.nodes.front(), &node == &group.nodes.back());
        } else if (std::holds_alternative<Convolution>(node.layer->operation)) {
          add_convolution(Weights(model_, *node.layer), packed);
        }
      } catch (const Error& error) {
        fail("layer \"{}\": {}", node.layer->name, error.what());
      }
    }
  }

  Packed result;

 private:
  static void check_size(size_t bytes) {
    if (bytes > Packed::kMostBytes)
      fail("the weights would take more than {} MiB on the GPU", Packed::kMostBytes >> 20);
  }

  /// Returns where they start. A fragment then lies in four lines of the cache, and not five.
  template <class Element>
  size_t append(const std::vector<Element>& elements) {
    const size_t start = result.table.size();
    const auto bytes = std::as_bytes(std::span(elements));
    check_size(start + bytes.size());
    result.table.insert(result.table.end(), bytes.begin(), bytes.end());
    result.table.resize(aligned_size(result.table.size()));
    return start;
  }

  static std::vector<QuadConstants> epilogue_constants(const Node& node) {
    std::vector<QuadConstants> quads(Tensor{.channels = node.layer->channels}.quads());
    for (int channel = 0; channel < node.layer->channels; ++channel) {
      QuadConstants& quad = quads[channel / kQuad];
      quad.scale[channel % kQuad] = node.scale[channel];
      quad.bias[channel % kQuad] = node.bias[channel];
      quad.slope[channel % kQuad] = node.slope[channel];
    }
    return quads;
  }

  void add_convolution(const Weights& weights, PackedGroup& packed) {
    const Convolution& convolution = weights.convolution;
    const int all_blocks = divided_up(weights.outputs, kBlock);
    const int group_blocks = divided_up(weights.outputs / convolution.groups, kBlock);
    packed.blocks = divided_up(group_blocks, divided_up(group_blocks, ConvolutionArguments::kMostBlocks));

    std::vector<Task> tasks;
    std::vector<Tap> taps;
    for (int y = 0; y < (convolution.is_transposed ? convolution.down.stride : 1); ++y) {
      for (int x = 0; x < (convolution.is_transposed ? convolution.across.stride : 1); ++x) {
        for (int block = 0; block < all_blocks; block += packed.blocks) {
          tasks.push_back(add_task({x, y, block}, packed.blocks, weights, taps));
          check_size(tasks.size() * sizeof(Task));
        }
      }
    }
    packed.task_count = static_cast<int>(tasks.size());
    packed.steps = taps.size() / 4;
    taps.resize(taps.size() + 4, {.x = Tap::kNowhere});
    packed.tasks = append(tasks);
    packed.taps = append(taps);
  }

  /// Adds its weights to the table and its taps to the list, and returns it with its steps.
  Task add_task(Task task, int blocks, const Weights& weights, std::vector<Tap>& taps) {
    const Convolution& convolution = weights.convolution;
    const int first_output = task.first_block * kBlock;
    const int last_output = std::min(first_output + blocks * kBlock, weights.outputs) - 1;
    const int first_quad = weights.first_input(first_output) / kQuad;
    const int end_quad = divided_up(weights.first_input(last_output) + weights.group_inputs(), kQuad);

    struct Place {
      int row, column, quad;
    };
    std::vector<Place> places;
    task.first_step = static_cast<int>(taps.size() / 4);
    const std::vector<Reach> columns = reaches(convolution.across, convolution.is_transposed, task.x);
    for (const Reach row : reaches(convolution.down, convolution.is_transposed, task.y)) {
      for (const Reach column : columns) {
        for (int quad = first_quad; quad < end_quad; ++quad) {
          places.push_back({row.index, column.index, quad});
          taps.push_back({column.offset, row.offset, quad});
        }
      }
    }
    task.steps = divided_up(static_cast<int>(places.size()), 4);
    taps.resize(size_t{4} * (task.first_step + task.steps), {.x = Tap::kNowhere});

    check_size(sizeof(Fragment) * task.steps * blocks);
    std::vector<Fragment> fragments;
    for (int i = 0; i < task.steps * blocks; ++i) {
      fragments.push_back(fragment_of([&](int output, int input) {
        const size_t index = i / blocks * 4 + input / kQuad;
        if (index >= places.size()) return 0.0F;
        const Place place = places[index];
        return weights.at(first_output + i % blocks * kBlock + output, place.quad * kQuad + input % kQuad,
                          place.row, place.column);
      }));
    }
    append(fragments);
    return task;
  }

  void add_to_strip(const Node& node, StripShape shape, bool is_first, bool is_last) {
    const Weights weights(model_, *node.layer);
    const bool is_head = is_first && shape.has_head, is_tail = is_last && shape.has_tail;
    const int blocks = is_tail ? 1 : shape.blocks;
    // The layer's channel at each place of its result, or -1.
    std::vector<int> channels(size_t{kBlock} * blocks, -1);
    for (int channel = 0; channel < weights.outputs; ++channel)
      channels[is_tail ? StripShape::tail_output(channel) : channel] = channel;

    std::vector<Fragment> fragments;
    for (int block = 0; block < blocks; ++block)
      fragments.push_back(strip_constants(node, &channels[size_t{kBlock} * block]));
    const int steps_in_row = is_head ? 1 : 3 * shape.blocks;
    for (int i = 0; i < 3 * steps_in_row * blocks; ++i) {
      const int row = i / blocks / steps_in_row, step = i / blocks % steps_in_row;
      fragments.push_back(fragment_of([&](int output, int input) {
        const int channel = channels[i % blocks * kBlock + output];
        const int column = is_head ? input / kQuad : step / shape.blocks;
        if (channel < 0 || column == 3) return 0.0F;
        return node.scale[channel] *
               weights.at(channel, is_head ? input % kQuad : step % shape.blocks * kBlock + input, row,
                          column);
      }));
    }
    append(fragments);
  }

  static Fragment strip_constants(const Node& node, const int* channels) {
    Fragment fragment{};
    for (int i = 0; i < kLanes * kQuad; ++i) {
      const int channel = channels[i % kBlock], at = i / kQuad * 8 + i % kQuad;
      if (channel < 0) continue;
      fragment.halves[at] = to_half(node.bias[channel]);
      fragment.halves[at + kQuad] = to_half((1 - node.slope[channel]) / 2);
    }
    return fragment;
  }

  const Model& model_;
};

}  // namespace

Packed pack(const Model& model, const Schedule& schedule) {
  Packer packer(model);
  for (const Group& group : schedule.groups) packer.add(group);
  return std::move(packer.result);
}

}  // namespace cupost::network
