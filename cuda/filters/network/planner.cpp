#include "cuda/filters/network/planner.hpp"

#include <algorithm>

#include "cuda/filters/network/host_kernels.hpp"
#include "cuda/filters/network/launches.hpp"
#include "cuda/filters/network/sampling.hpp"

namespace cupost::network {
namespace {

/// For one frame. A kernel cannot be stopped, and this is already a good part of a second on a small GPU.
constexpr double kMostOperations = 2e13;
/// What the read of a quad counts as, outside the tensor cores.
constexpr double kOperationsOfRead = 256;

/// As many as an H100 holds at once. More pieces would each pay for their margins, and fewer leave it idle.
constexpr int kStripWarps = 132 * 8;
constexpr int kFewestStripRows = 12;

class Planner {
 public:
  Planner(const Model& model, Table<char> table, GraphBuilder& builder)
      : model_(model),
        table_(table),
        builder_(builder),
        picture_{{},
                 static_cast<int>(builder.format().width),
                 static_cast<int>(builder.format().height),
                 builder.format().luma()},
        sizes_(fitting_sizes(model, builder.format().size())),
        tensors_(sizes_.size()) {
    const LoadArguments load{picture_, make_tensor(0)};
    builder.add_kernel({.part = "load",
                        .launch = launch_for(load),
                        .arguments = bytes_of_arguments(load),
                        .input_at = offsetof(LoadArguments, picture.view)});
  }

  void add(const Group& group, const PackedGroup& packed) {
    const Node& node = group.nodes.front();
    const Tensor output = make_tensor(group.nodes.back().output);
    if (group.strip) return add_strip(*group.strip, tensors_[node.layer->inputs[0]], output, packed);
    const Tensor residual = node.residual ? tensors_[*node.residual] : Tensor{};
    const size_t own = node.layer - model_.layers.data() + 1;
    if (node.residual && sizes_[*node.residual] != sizes_[own]) refuse_size(*node.layer);
    const Pending pending{
        *node.layer, {output, residual, {table_, packed.epilogue}, node.activation}, packed};
    std::visit([&](const auto& operation) { add(operation, pending); }, node.layer->operation);
  }

  void finish(const Ending& ending) {
    if (ending.adds_luma && sizes_[ending.tensor] != sizes_[0]) refuse_size(model_.layers.back());
    // What came of the columns and rows that were added to the picture is left out.
    const auto side = [](uint32_t made, uint32_t given, uint32_t own) {
      return std::max<uint32_t>(made * own / given, 1);
    };
    const Extent size{side(sizes_.back().width, sizes_[0].width, picture_.width),
                      side(sizes_.back().height, sizes_[0].height, picture_.height)};
    const StoreArguments store{
        .picture = picture_,
        .input = tensors_[ending.tensor],
        .width = static_cast<int>(size.width),
        .height = static_cast<int>(size.height),
        .block = ending.block,
        .is_luma = model_.input_channels == 1,
        .adds_luma = ending.adds_luma,
        .low = ending.low,
        // Past 1, the PQ curve runs away.
        .high = builder_.format().is_hdr() ? std::min(ending.high, 1.0F) : ending.high};
    builder_.add_kernel({.part = "store",
                         .launch = launch_for(store),
                         .arguments = bytes_of_arguments(store),
                         .input_at = offsetof(StoreArguments, picture.view),
                         .output_at = offsetof(StoreArguments, output)},
                        size);
  }

 private:
  /// A node whose kernel is yet to be chosen.
  struct Pending {
    const Layer& layer;
    Epilogue epilogue;
    const PackedGroup& packed;
  };

  [[noreturn]] void refuse_size(const Layer& layer) const {
    fail("layer \"{}\": a picture of {}x{} is too small for it", layer.name, picture_.width, picture_.height);
  }

  Tensor make_tensor(int number) {
    const Extent size = sizes_[number];
    return tensors_[number] = new_tensor(static_cast<int>(size.width), static_cast<int>(size.height),
                                         model_.channels(number));
  }

  Tensor new_tensor(int width, int height, int channels) {
    Tensor tensor{.width = width, .height = height, .channels = channels};
    const FrameFormat halves{Word(width * tensor.quads() * kQuad), Word(height), PixelFormat::r16f};
    tensor.address = builder_.transient<HalfQuad>(halves.size(), halves.pixels).address;
    tensor.pitch = halves.pitch();
    return tensor;
  }

  Tensor input(const Pending& node, size_t index = 0) const { return tensors_[node.layer.inputs[index]]; }

  void count(const Tensor& output, double operations_per_pixel) {
    operations_ += operations_per_pixel * output.width * output.height;
    if (operations_ > kMostOperations) {
      fail("a picture of {}x{} would take more than the limit of {:g} operations", picture_.width,
           picture_.height, kMostOperations);
    }
  }

  template <class Arguments>
  void add_kernel(const char* part, const Arguments& arguments) {
    builder_.add_kernel(
        {.part = part, .launch = launch_for(arguments), .arguments = bytes_of_arguments(arguments)});
  }

  template <class Operator>
  void add_operator(const Operator& operation, double reads = 1) {
    const Tensor& output = operation.epilogue.output;
    count(output, reads * output.quads() * kOperationsOfRead);
    const std::string_view kernel = Operator::kKernel;
    builder_.add_kernel({.part = std::string(kernel.substr(kernel.rfind('_') + 1)),
                         .launch = launch_for_operator(Operator::kKernel, output, host_operator(operation)),
                         .arguments = bytes_of_arguments(operation)});
  }

  /// For a tensor between two passes of one layer.
  Epilogue plain_epilogue(const Tensor& output) {
    const FloatQuad ones{{1, 1, 1, 1}};
    const std::vector<QuadConstants> constants(output.quads(), {ones, {}, ones});
    return {.output = output, .constants = {{builder_.constant(constants).address}, 0}};
  }

  void add_strip(StripShape shape, const Tensor& from, const Tensor& to, const PackedGroup& packed) {
    count(to, 2.0 * 9 * (shape.middle + 1) * shape.blocks * shape.blocks * kBlock * kBlock);
    const int strips = divided_up(to.width, shape.useful_columns());
    const int rows = std::max(divided_up(to.height, std::max(kStripWarps / strips, 1)), kFewestStripRows);
    add_kernel("strip", StripArguments{from, to, {table_, packed.weights}, shape, strips, rows});
  }

  void add(const Convolution& convolution, const Pending& node) {
    const auto stride = [&](const Window& window) { return convolution.is_transposed ? 1 : window.stride; };
    const auto spread = [&](const Window& window) { return convolution.is_transposed ? window.stride : 1; };
    const PackedGroup& packed = node.packed;
    count(node.epilogue.output, 2.0 * kBlock * kBlock * packed.blocks * static_cast<double>(packed.steps) /
                                    spread(convolution.across) / spread(convolution.down));
    add_kernel("convolution", ConvolutionArguments{node.epilogue,
                                                   input(node),
                                                   {table_, packed.tasks},
                                                   {table_, packed.taps},
                                                   {table_, packed.weights},
                                                   packed.task_count,
                                                   packed.blocks,
                                                   stride(convolution.across),
                                                   stride(convolution.down),
                                                   spread(convolution.across),
                                                   spread(convolution.down)});
  }

  /// Affine, Rectifier and Unary are all epilogue.
  template <class Pointwise>
  void add(const Pointwise& /*operation*/, const Pending& node) {
    add_operator(operators::Copy{node.epilogue, input(node)});
  }

  void add(const Binary& binary, const Pending& node) {
    using enum operators::Combine::Function;
    constexpr std::array kInBinarysOrder{add, subtract, multiply, divide};
    add_operator(operators::Combine{node.epilogue, input(node, 0), input(node, 1),
                                    kInBinarysOrder.at(static_cast<size_t>(binary.function))});
  }

  /// With more inputs than a kernel takes, each pass hands what it has gathered to the next as its first.
  void add(const Gather& gather, const Pending& node) {
    using Source = operators::Gather::Source;
    const Tensor& output = node.epilogue.output;
    operators::Gather operation{};
    std::vector<Source> sources(output.channels);
    short used = 0;
    const auto flush = [&](const Epilogue& epilogue) {
      operation.epilogue = epilogue;
      operation.sources = {{builder_.constant(sources).address}, 0};
      add_operator(operation, kQuad);
    };
    for (int first = 0; const int number : node.layer.inputs) {
      if (used == operators::Gather::kMostInputs) {
        flush(plain_epilogue(new_tensor(output.width, output.height, output.channels)));
        operation = {.inputs = {operation.epilogue.output}};
        used = 1;
        for (short channel = 0; Source & source : sources) source = {0, channel++};
      }
      operation.inputs[used] = tensors_[number];
      for (size_t i = 0; i < sources.size(); ++i) {
        const int own = gather.channels[i] - first;
        if (own >= 0 && own < tensors_[number].channels) sources[i] = {used, static_cast<short>(own)};
      }
      first += tensors_[number].channels;
      ++used;
    }
    flush(node.epilogue);
  }

  void add(const DepthToSpace& shuffle, const Pending& node) {
    add_operator(operators::Shuffle{node.epilogue, input(node), shuffle.block, true}, kQuad);
  }

  void add(const SpaceToDepth& shuffle, const Pending& node) {
    add_operator(operators::Shuffle{node.epilogue, input(node), shuffle.block, false}, kQuad);
  }

  void add_resample(const Pending& node, const Taps& columns, const Taps& rows, float outside) {
    const int taps = static_cast<int>(columns.size()) / node.epilogue.output.width;
    add_operator(operators::Resample{node.epilogue, input(node), builder_.constant(columns),
                                     builder_.constant(rows), taps, outside},
                 taps * taps);
  }

  void add(const Pad& pad, const Pending& node) {
    const Tensor from = input(node), to = node.epilogue.output;
    add_resample(node, pad_taps(pad.mode, pad.across, from.width, to.width),
                 pad_taps(pad.mode, pad.down, from.height, to.height), pad.value);
  }

  void add(const Resize& resize, const Pending& node) {
    const Tensor from = input(node), to = node.epilogue.output;
    const auto given = [&](float scale) {
      return node.layer.inputs.size() == 1 ? std::optional(scale) : std::nullopt;
    };
    add_resample(node, resize_taps(resize, given(resize.across), from.width, to.width),
                 resize_taps(resize, given(resize.down), from.height, to.height), 0);
  }

  void add_pool(const Epilogue& epilogue, const Tensor& from, const Pool& pool) {
    const auto axis = [&](const Window& window, int size) {
      const bool pads = pool.function == Pool::Function::average_with_padding;
      return operators::Pool::Axis{window.size,
                                   window.stride,
                                   window.dilation,
                                   window.before,
                                   pads ? -window.before : 0,
                                   pads ? size + window.after : size};
    };
    add_operator(operators::Pool{epilogue, from, axis(pool.across, from.width), axis(pool.down, from.height),
                                 pool.function == Pool::Function::maximum},
                 static_cast<double>(pool.across.size) * pool.down.size);
  }

  void add(const Pool& pool, const Pending& node) { add_pool(node.epilogue, input(node), pool); }

  void add(const Reduce& reduce, const Pending& node) {
    const Tensor from = input(node);
    const bool is_mean = reduce.function == Reduce::Function::mean;
    if (reduce.over_channels) {
      using enum operators::Statistics::Function;
      return add_operator(operators::Statistics{node.epilogue, from, is_mean ? mean : maximum}, from.quads());
    }
    // Down each column first, so that many threads share the work.
    const Pool::Function function = is_mean ? Pool::Function::average : Pool::Function::maximum;
    const Tensor row = new_tensor(from.width, 1, from.channels);
    add_pool(plain_epilogue(row), from, {.function = function, .down = {.size = from.height}});
    add_pool(node.epilogue, row, {.function = function, .across = {.size = from.width}});
  }

  void add(const Normalize& normalize, const Pending& node) {
    add_operator(operators::Statistics{node.epilogue, input(node), operators::Statistics::Function::normalize,
                                       normalize.epsilon},
                 input(node).quads());
  }

  const Model& model_;
  const Table<char> table_;
  GraphBuilder& builder_;
  const Picture picture_;
  const std::vector<Extent> sizes_;
  std::vector<Tensor> tensors_;
  double operations_ = 0;
};

}  // namespace

std::vector<Extent> fitting_sizes(const Model& model, Extent picture) {
  std::exception_ptr first;
  for (const uint32_t unit : {1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 128}) {
    try {
      return tensor_sizes(
          model, {(picture.width + unit - 1) / unit * unit, (picture.height + unit - 1) / unit * unit});
    } catch (const Error&) {
      if (!first) first = std::current_exception();
    }
  }
  std::rethrow_exception(first);
}

void add_passes(const Model& model, const Schedule& schedule, const Packed& packed, Table<char> table,
                GraphBuilder& builder) {
  Planner planner(model, table, builder);
  for (size_t i = 0; i < schedule.groups.size(); ++i) planner.add(schedule.groups[i], packed.groups[i]);
  planner.finish(schedule.ending);
}

}  // namespace cupost::network
