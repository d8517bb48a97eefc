#include "cuda/graph/fusion.hpp"

namespace cupost {
namespace {

/// The steps that one pass will run, and its images by their places in the graph.
struct Group {
  std::string name;
  size_t input;
  std::optional<size_t> original, output;
  Extent size;
  PassArguments stages{};
  const Step* alone = nullptr;  ///< a kernel or a stream step, in place of stages

  void add_name(const std::string& filter) {
    if (name.empty()) {
      name = filter;
    } else if (name != filter && !name.ends_with("+" + filter)) {
      name += "+" + filter;
    }
  }

  void add_operation(const Step& step) {
    stages.operations[stages.count++] = step.operation;
    add_name(step.filter);
  }
};

/// A pixel stage joins the end of the last group while that is open, which means that nothing has needed its
/// output yet. Otherwise it waits, to join the start of the next tile pass or to get a pass with others.
class Fuser {
 public:
  explicit Fuser(Graph& graph) : graph_(graph), current_(graph.first_picture), size_(graph.input.size()) {}

  void add(const Step& step, const Step* next) {
    if (step.kernel || step.stream) return add_alone(step);
    const Shape shape = stage_of(step).shape;
    if (shape == Shape::pixel) return add_pixel_stage(step);

    const bool rereads = shape == Shape::separable || shape == Shape::gather || shape == Shape::resample;
    if (rereads || (next != nullptr && stage_of(*next).reads_original)) flush_waiting();
    close();
    size_ = step.size;
    const auto original = stage_of(step).reads_original ? std::optional(groups_.back().input) : std::nullopt;
    Group& group = start_group();
    group.original = original;
    if (shape != Shape::single) {
      for (const Step* waiting : waiting_) group.add_operation(*waiting);
    }
    group.stages.before_count = group.stages.count;
    group.stages.main = step.operation;
    group.add_name(step.filter);
    // The other shapes leave no picture, so the waiting stages must run again.
    open_ = shape == Shape::tile || rereads;
    if (open_) waiting_.clear();
  }

  std::vector<Group> finish() {
    flush_waiting();
    if (!graph_.has_picture()) return std::move(groups_);
    if (!open_) start_copy();
    set_output(Graph::kOutput);
    return std::move(groups_);
  }

 private:
  const StageInfo& stage_of(const Step& step) const { return graph_.library->stages[step.operation.stage]; }

  void add_pixel_stage(const Step& step) {
    if (open_ && graph_.options.fuse) {
      Group& last = groups_.back();
      if (last.alone == nullptr && last.stages.count < PassArguments::kMostOperations) {
        return last.add_operation(step);
      }
    }
    waiting_.push_back(&step);
    close();
    if (!graph_.options.fuse || waiting_.size() == PassArguments::kMostOperations) flush_waiting();
  }

  void add_alone(const Step& step) {
    flush_waiting();
    const std::optional<PixelFormat> fixed = step.stream ? step.stream->fixed_format() : std::nullopt;
    const bool amends = step.kernel && step.kernel->amends;
    const bool fits = current_ != graph_.first_picture && graph_.images[current_].format.pixels == fixed;
    const std::optional<PixelFormat> read = step.kernel ? step.kernel->input_format : std::nullopt;
    const bool converts = read && graph_.images[current_].format.pixels != read;
    if (!open_ && (amends || converts || (fixed && !fits))) start_copy();
    if (!amends) close(fixed ? fixed : read);
    size_ = step.size;
    Group& group = start_group();
    group.name =
        step.kernel && !step.kernel->part.empty() ? step.filter + ":" + step.kernel->part : step.filter;
    group.alone = &step;
    open_ = step.stream ? step.stream->writes() : amends || step.kernel->output_at;
    if (fixed) close(fixed);
  }

  void flush_waiting() {
    if (waiting_.empty()) return;
    Group& group = start_group();
    for (const Step* waiting : waiting_) group.add_operation(*waiting);
    waiting_.clear();
    open_ = true;
  }

  void start_copy() {
    start_group().name = "copy";
    open_ = true;
  }

  Group& start_group() {
    groups_.push_back({.input = current_, .size = size_});
    groups_.back().stages.main.stage = kCopyStage;
    return groups_.back();
  }

  /// Of the open group, and of those whose picture it amends.
  void set_output(size_t image) {
    for (auto group = groups_.rbegin();; ++group) {
      group->output = image;
      if (group->alone == nullptr || !group->alone->kernel || !group->alone->kernel->amends) break;
    }
  }

  /// Gives the open group a transient image to write.
  void close(std::optional<PixelFormat> fixed = std::nullopt) {
    if (!open_) return;
    open_ = false;
    FrameFormat format = graph_.input.with_size(size_);
    format.pixels = fixed.value_or(is_8_bit(format.pixels) ? PixelFormat::rgba16f : PixelFormat::rgba32f);
    set_output(current_ = graph_.images.size());
    graph_.images.push_back({format, Lifetime::transient});
  }

  Graph& graph_;
  std::vector<Group> groups_;
  std::vector<const Step*> waiting_;
  bool open_ = false;
  size_t current_;
  Extent size_;
};

/// Spells groups out as the graph's passes.
class PassWriter {
 public:
  explicit PassWriter(Graph& graph)
      : graph_(graph),
        has_any_float_(graph.input.pixels == PixelFormat::rgba16f ||
                       graph.input.pixels == PixelFormat::rgba32f) {}

  /// Returns the pass's arguments.
  Bytes write(const Group& group) {
    Pass& pass = graph_.passes.emplace_back();
    pass.name = group.name;
    if (group.alone == nullptr) return write_stages(group, pass);
    if (group.output) has_any_float_ = true;
    return group.alone->kernel ? write_kernel(group, *group.alone->kernel, pass)
                               : write_stream_step(group, pass);
  }

 private:
  bool has_bytes(std::optional<size_t> image) const {
    return is_8_bit(graph_.images[image.value_or(Graph::kInput)].format.pixels);
  }

  static void add_image(Pass& pass, size_t at, std::optional<size_t> image) {
    if (image) pass.slots.push_back({Slot::Kind::image, at, *image});
  }

  Variant variant_for(const Group& group, const StageInfo& stage) const {
    const bool output_suits = stage.shape == Shape::separable || has_bytes(group.output);
    if (group.stages.before_count != 0 || !has_bytes(group.input) || !output_suits) return Variant::general;
    const auto has = [&](Variant variant) { return stage.geometry(variant).threads != 0; };
    if (group.stages.count == 0 && has(Variant::bytes_alone)) return Variant::bytes_alone;
    return has(Variant::bytes) ? Variant::bytes : Variant::general;
  }

  Bytes write_stages(const Group& group, Pass& pass) const {
    const StageLibrary& library = *graph_.library;
    PassArguments arguments = group.stages;
    const StageInfo& stage = library.stages[arguments.main.stage];
    arguments.width = static_cast<int>(group.size.width);
    arguments.height = static_cast<int>(group.size.height);
    arguments.sanitizes = has_any_float_ && (!stage.only_moves || arguments.count != 0);

    const Variant variant = variant_for(group, stage);
    const BlockGeometry block = stage.geometry(variant);
    pass.launch = {library.module,
                   library.entry(arguments.main.stage, variant, false),
                   grid_over(group.size, {Word(block.width), Word(block.height)}),
                   {Word(block.threads), 1},
                   library.host_kernel(arguments),
                   stage.is_batched ? library.entry(arguments.main.stage, variant, true) : ""};
    pass.slots = {{Slot::Kind::frame_address, offsetof(PassArguments, frame)},
                  {Slot::Kind::frame_values, offsetof(PassArguments, values)}};
    add_image(pass, offsetof(PassArguments, input), group.input);
    add_image(pass, offsetof(PassArguments, original), group.original);
    add_image(pass, offsetof(PassArguments, output), group.output);
    return bytes_of_arguments(arguments);
  }

  Bytes write_kernel(const Group& group, const KernelStep& kernel, Pass& pass) const {
    pass.launch = kernel.launch;
    if (has_bytes(kernel.amends ? group.output : group.input) && !kernel.entry_for_bytes.empty())
      pass.launch.entry = kernel.entry_for_bytes;
    pass.slots = kernel.slots;
    if (kernel.input_at) add_image(pass, *kernel.input_at, group.input);
    if (kernel.output_at) add_image(pass, *kernel.output_at, group.output);
    return kernel.arguments;
  }

  Bytes write_stream_step(const Group& group, Pass& pass) const {
    pass.step = group.alone->stream;
    pass.step_format = graph_.input.with_size(group.size);
    pass.slots = {{Slot::Kind::frame_values, offsetof(StepArguments, values)}};
    add_image(pass, offsetof(StepArguments, input), group.input);
    add_image(pass, offsetof(StepArguments, output), group.output);
    for (size_t kind = 0; kind < group.alone->planes.size(); ++kind) {
      if (const auto& plane = group.alone->planes[kind])
        add_image(pass, offsetof(StepArguments, planes) + kind * sizeof(ImageView), plane->image);
    }
    return Bytes(sizeof(StepArguments));
  }

  Graph& graph_;
  /// NaN and infinity may come from a float image or from the user's code.
  bool has_any_float_;
};

}  // namespace

Extent grid_over(Extent size, Extent tile) {
  return {(size.width - 1) / tile.width + 1, (size.height - 1) / tile.height + 1};
}

std::vector<Bytes> fuse_steps(std::span<const Step> steps, Graph& graph) {
  if (steps.empty()) return {};
  Fuser fuser(graph);
  for (size_t i = 0; i < steps.size(); ++i)
    fuser.add(steps[i], i + 1 < steps.size() ? &steps[i + 1] : nullptr);
  PassWriter writer(graph);
  std::vector<Bytes> arguments;
  for (const Group& group : fuser.finish()) arguments.push_back(writer.write(group));
  return arguments;
}

}  // namespace cupost
