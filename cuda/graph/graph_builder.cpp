#include "cuda/graph/graph_builder.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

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

/// What filters have declared for a picture that the graph does not have.
void drop_unused(Graph& graph) {
  std::vector<bool> is_used(graph.images.size());
  for (const Pass& pass : graph.passes) {
    for (const Slot& slot : pass.slots) {
      if (slot.names_image()) is_used[slot.index] = true;
    }
  }
  for (size_t image = 0; image < graph.images.size(); ++image) {
    Lifetime& lifetime = graph.images[image].lifetime;
    if (!is_used[image] && lifetime == Lifetime::history) lifetime = Lifetime::transient;
  }
  graph.shared_tables.clear();
}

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
      format_(input),
      plane_size_(input.size()),
      current_(curve_of(Light::stored)),
      wanted_(current_) {
  if (!has_codec(input.pixels)) format_.pixels = PixelFormat::rgba32f;
  set_size(input.size());
  set_size(input_size());
  add_planes();
}

void GraphBuilder::add_planes() {
  const GraphOptions& options = graph_.options;
  if (!graph_.has_picture()) {
    const PixelFormat pixels = graph_.input.pixels;
    const size_t kind = options.alone ? options.alone->kind : is_integer(pixels) ? kLabels : kDepth;
    planes_[kind] = options.planes[kind].value_or(Plane::usual(pixels));
    plane_images_[kind] = {*planes_[kind], Graph::kInput};
    return;
  }
  planes_ = options.planes;
  for (size_t kind = 0; kind < planes_.size(); ++kind) {
    if (!planes_[kind]) continue;
    plane_images_[kind] = {*planes_[kind], graph_.images.size()};
    graph_.images.push_back({.format = {format_.width, format_.height, planes_[kind]->pixels},
                             .lifetime = Lifetime::input,
                             .offset = plane_offset(planes_, format_.size(), kind)});
  }
}

void GraphBuilder::add_filters(const Chain& chain) {
  filter_ = "unpack";
  if (graph_.has_picture() && !has_codec(graph_.input.pixels))
    graph_.library->unpack(*this, graph_.input.pixels);
  const size_t steps_of_no_chain = steps_.size();
  if (plane_size_ != format_.size()) graph_.library->fit_planes(*this);
  const size_t changes_of_no_chain = put_off_.size();

  // Disabled filters count too, so that switching one off leaves its namesakes their history.
  std::map<std::string, int> namesakes;
  // Taps at the end see what the screen shows.
  const auto last_change = std::find_if(chain.rbegin(), chain.rend(), [](const Filter& filter) {
    return filter.enabled && filter.type->name != "tap";
  });
  std::vector<const Filter*> run;
  for (const Filter& filter : chain) {
    const std::string name = filter.type->name + "/" + filter.id;
    history_prefix_ = formatted("{}/{}/", name, namesakes[name]++);
    if (!filter.enabled) continue;
    filter_ = filter.type->name;
    use(filter.type->light);
    if (filter.type->plan_run != nullptr) {
      run.push_back(&filter);
      const Filter* const end = chain.data() + chain.size();
      const Filter* const next = std::ranges::find_if(&filter + 1, end, &Filter::enabled);
      if (next != end && next->type == filter.type) continue;
      filter.type->plan_run(std::exchange(run, {}), *this);
    } else {
      filter.type->plan(filter, *this);
    }
    if (plane_size_ != format_.size()) graph_.library->fit_planes(*this);
    if (last_change != chain.rend() && &filter == &*last_change) add_hud();
  }
  if (needs_stream(chain)) parameters_.values = values_as_json(chain);

  const bool is_fit = format_.size() == graph_.options.fit.value_or(format_.size());
  if (graph_.has_picture()) {
    if (steps_.size() == steps_of_no_chain && is_fit && !graph_.options.hdr) return steps_.clear();
    return finish_picture(chain);
  }
  if (!steps_.empty() || put_off_.size() != changes_of_no_chain) return finish_plane();
  format_ = format_.with_size(graph_.input.size());
  if (graph_.options.alone || std::ranges::none_of(chain, &Filter::enabled)) return;
  graph_.skipped.emplace_back(
      "the chain does nothing to depth or labels: only filters that move pixels act on them");
}

void GraphBuilder::add_hud() {
  const std::optional<Hud>& hud = graph_.options.hud;
  if (!hud || steps_.empty()) return;
  if (hud->has_scene) {
    graph_.first_picture = graph_.images.size();
    graph_.images.push_back({graph_.input, Lifetime::input});
  }
  use(Light::stored);
  convert_light();
  filter_ = history_prefix_ = "hud";
  graph_.library->keep_hud(*this);
}

void GraphBuilder::finish_plane() {
  filter_ = "fit";
  set_size(graph_.options.fit.value_or(format_.size()));
  if (put_off_.empty() || plane_size_ != format_.size()) graph_.library->fit_planes(*this);
  add_plane_changes(true);
}

void GraphBuilder::finish_picture(const Chain& chain) {
  if (!steps_.empty()) filter_ = steps_.back().filter;
  use(Light::stored);
  if (!graph_.options.hdr) convert_light();
  filter_ = "fit";
  if (graph_.options.fit) graph_.library->fit(*this, *graph_.options.fit);
  filter_ = "auto_hdr";
  if (graph_.options.hdr) graph_.library->expand(*this, chain);
  filter_ = "pack";
  if (!has_codec(graph_.input.pixels)) graph_.library->pack(*this, graph_.input.pixels);
}

void GraphBuilder::change_planes(PlanePlan plan, std::optional<size_t> only) {
  const Extent from_size = std::exchange(plane_size_, format_.size());
  if (only ? !planes_[*only] : planes_ == decltype(planes_){}) return;
  put_off_.push_back({std::move(plan), only, from_size, plane_size_, filter_, history_prefix_});
}

void GraphBuilder::add_plane_changes(bool are_last) {
  const Extent size = format_.size();
  const std::string own_prefix = history_prefix_;
  const std::vector<PutOff> changes = std::exchange(put_off_, {});
  for (const PutOff& put_off : changes) {
    PlaneChange change{put_off.from_size};
    for (size_t kind = 0; kind < planes_.size(); ++kind) {
      if (!planes_[kind] || put_off.only.value_or(kind) != kind) continue;
      const bool is_output = are_last && &put_off == &changes.back();
      change.from[kind] = plane_images_[kind];
      change.to[kind] =
          plane_images_[kind] = {*planes_[kind], is_output ? Graph::kOutput : graph_.images.size()};
      if (!is_output) transient<void>(put_off.size, planes_[kind]->pixels);
    }
    set_size(put_off.size);
    history_prefix_ = put_off.history_prefix;
    steps_.push_back({.filter = put_off.filter, .size = size, .kernel = put_off.plan(*this, change)});
  }
  set_size(size);
  history_prefix_ = own_prefix;
}

Graph GraphBuilder::finish() {
  static std::atomic<uint64_t> made = 0;
  graph_.images[Graph::kOutput].format = graph_.output =
      graph_.options.hdr.value_or(graph_.input).with_size(format_.size());
  parameters_.serial = ++made;
  parameters_.arguments = fuse_steps(steps_, graph_);
  for (size_t i = 0; i < graph_.passes.size(); ++i) {
    Pass& pass = graph_.passes[i];
    if (!pass.step && !pass.launch.module->is_user_code()) find_marks(parameters_.arguments[i], pass);
  }
  if (!graph_.has_picture()) drop_unused(graph_);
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
  if (kernel.depth_at && graph_.has_picture()) {
    add_plane_changes(false);
    kernel.slots.push_back({Slot::Kind::image, *kernel.depth_at, plane_images_[kDepth].value().image});
  }
  if (size) set_size(*size);
  if (graph_.has_picture()) add_step().kernel = std::move(kernel);
}

void GraphBuilder::add_stream_step(std::shared_ptr<const StreamStep> step, std::optional<Extent> size) {
  convert_light();
  const bool is_left_out = graph_.options.alone || (!graph_.has_picture() && step->writes());
  const bool reads_planes = !is_left_out && step->reads_planes();
  if (reads_planes) add_plane_changes(false);
  if (size) set_size(*size);
  if (is_left_out) return;
  add_step().stream = std::move(step);
  if (reads_planes) steps_.back().planes = plane_images_;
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
  format_ = format_.with_size(size);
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

size_t GraphBuilder::common_history(const std::string& name, Extent size, PixelFormat pixels) {
  const GraphImage image{{size.width, size.height, pixels}, Lifetime::history, name};
  const size_t place = std::ranges::find(graph_.images, image) - graph_.images.begin();
  if (place == graph_.images.size()) graph_.images.push_back(image);
  return place;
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
