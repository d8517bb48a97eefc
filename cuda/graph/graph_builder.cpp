#include "cuda/graph/graph_builder.hpp"

#include <algorithm>
#include <atomic>

#include "common/text.hpp"
#include "cuda/device/light.hpp"
#include "cuda/graph/transient_memory.hpp"

namespace cupost {
namespace {

/// A Table holds a numbered mark, by which its place is found among the arguments after fusion. Both halves
/// are signalling NaNs, which no arithmetic gives. The number is in the upper half, so that a `bool` followed
/// by padding that once held a mark cannot spell one.
constexpr Address kFirstMark = 0x7FA00000'7FA57AB1;
constexpr Address kMarkStep = Address{1} << 32;

}  // namespace

Graph GraphBuilder::build(const StageLibrary& library, const Chain& chain, const FrameFormat& input,
                          const GraphOptions& options) {
  GraphBuilder builder(library, input, options);
  builder.add_filters(chain);
  return builder.finish();
}

GraphBuilder::GraphBuilder(const StageLibrary& library, const FrameFormat& input, const GraphOptions& options)
    : graph_{.input = input,
             .output = input,
             .images = {{input, Lifetime::input}, {input, Lifetime::output}},
             .options = options,
             .library = &library},
      current_(curve_of(Light::stored)),
      wanted_(current_) {
  if (!has_codec(input.pixels)) fail("filters run on images of four colour channels only");
  set_size(input.size());
}

void GraphBuilder::add_filters(const Chain& chain) {
  // Disabled filters count too, so that switching one off leaves its namesakes their history.
  std::map<std::string, int> namesakes;
  for (const Filter& filter : chain) {
    const std::string name = filter.type->name + "/" + filter.id;
    history_prefix_ = formatted("{}/{}/", name, namesakes[name]++);
    if (!filter.enabled) continue;
    filter_ = filter.type->name;
    use(filter.type->light);
    filter.type->plan(filter, *this);
  }
  if (!steps_.empty()) filter_ = steps_.back().filter;
  use(Light::stored);
  convert_light();
  filter_ = "fit";
  if (graph_.options.fit) graph_.library->fit(*this, *graph_.options.fit);
}

Graph GraphBuilder::finish() {
  static std::atomic<uint64_t> made = 0;
  graph_.images[Graph::kOutput].format = graph_.output;
  parameters_.serial = ++made;
  parameters_.arguments = fuse_steps(steps_, graph_);
  for (size_t i = 0; i < graph_.passes.size(); ++i) {
    Pass& pass = graph_.passes[i];
    if (!pass.step && !pass.launch.module->is_user_code()) find_marks(parameters_.arguments[i], pass);
  }
  place_transient_images(graph_);
  graph_.parameters = std::make_shared<const Parameters>(std::move(parameters_));
  return std::move(graph_);
}

Step& GraphBuilder::add_step() {
  steps_.push_back({filter_, format().size()});
  return steps_.back();
}

void GraphBuilder::add_kernel(KernelStep kernel, std::optional<Extent> size) {
  convert_light();
  if (size) set_size(*size);
  add_step().kernel = std::move(kernel);
}

void GraphBuilder::add_stream_step(std::shared_ptr<const StreamStep> step) {
  convert_light();
  add_step().stream = std::move(step);
}

void GraphBuilder::skip(std::string_view reason) {
  graph_.skipped.push_back(formatted("filter {} is skipped: {}", filter_, reason));
}

int GraphBuilder::stage_number(const std::type_info& type) const {
  const std::span<const StageInfo> stages = graph_.library->stages;
  const auto found =
      std::ranges::find_if(stages, [&](const StageInfo& stage) { return *stage.type == type; });
  if (found == stages.end()) fail("stage {} is missing from its filter's Stages", type.name());
  return static_cast<int>(found - stages.begin());
}

void GraphBuilder::set_size(Extent size) {
  if (size.width == 0 || size.height == 0 || size.width > kLargestSide || size.height > kLargestSide) {
    fail("{}a {}x{} image is outside the limit of 1 to {} pixels a side",
         filter_.empty() ? "" : formatted("filter {}: ", filter_), size.width, size.height, kLargestSide);
  }
  graph_.output = graph_.output.with_size(size);
}

GraphBuilder::Curve GraphBuilder::curve_of(Light light) const {
  if (light == Light::linear) return Curve::linear;
  if (light == Light::display || !format().is_hdr()) return Curve::srgb;
  return light == Light::stored && format().color_space == ColorSpace::scrgb ? Curve::linear : Curve::pq;
}

void GraphBuilder::convert_light() {
  if (current_ == wanted_) return;
  if (current_ == Curve::srgb) append<light::SrgbToLinear>({});
  if (current_ == Curve::pq) append<light::PqToLinear>({light::kPqPeakNits / format().white_nits()});
  if (wanted_ == Curve::srgb) append<light::LinearToSrgb>({});
  if (wanted_ == Curve::pq) append<light::LinearToPq>({format().white_nits() / light::kPqPeakNits});
  current_ = wanted_;
}

Address GraphBuilder::add_constant(std::span<const std::byte> bytes) {
  Bytes& tables = parameters_.tables;
  const size_t offset = tables.size();
  tables.insert(tables.end(), bytes.begin(), bytes.end());
  tables.resize(aligned_size(tables.size()));
  return mark(Slot::Kind::table, offset);
}

size_t GraphBuilder::history(std::string_view purpose, Extent size, PixelFormat pixels) {
  graph_.images.push_back(
      {{size.width, size.height, pixels}, Lifetime::history, history_prefix_ + std::string(purpose)});
  return graph_.images.size() - 1;
}

Address GraphBuilder::mark(Slot::Kind kind, size_t index) {
  marked_.push_back({kind, 0, index});
  return kFirstMark + (marked_.size() - 1) * kMarkStep;
}

void GraphBuilder::find_marks(const Bytes& arguments, Pass& pass) const {
  for (size_t at = 0; at + sizeof(Address) <= arguments.size(); at += sizeof(Address)) {
    Address word = 0;
    std::memcpy(&word, &arguments[at], sizeof word);
    const Address number = (word - kFirstMark) / kMarkStep;
    if ((word - kFirstMark) % kMarkStep == 0 && number < marked_.size())
      pass.slots.emplace_back(marked_[number]).at = at;
  }
}

}  // namespace cupost
