#include "layer/scene/scene.hpp"

#include "common/log.hpp"

namespace cupost::scene {
namespace {

/// One that was not thought worth taking is taken again from the next recording on.
constexpr const char* kNotYet = "it is about to be captured";

const char* why_missing(const Taken& taken) {
  if (taken.snapshot) return nullptr;
  return taken.obstacle != nullptr ? taken.obstacle : kNotYet;
}

/// A game that changes its resolution as it goes draws into a corner of its images.
Extent drawn_part(const Episode& depth, Extent window) {
  const Extent whole = depth.canvas->size(), drawn = depth.drawn;
  const double ratio = double(drawn.width) * window.height / (double(drawn.height) * window.width);
  return drawn.width <= whole.width && drawn.height <= whole.height && std::abs(ratio - 1) < 0.03 ? drawn
                                                                                                  : whole;
}

/// The next drawing into a stand-in waits for its present anyway, and so may have its scene at once.
void end_claim(Taken& scene, bool is_of_this_stand_in) {
  if (!scene.snapshot || !scene.snapshot->rows) return;
  scene = is_of_this_stand_in ? Taken{scene.moment, scene.snapshot->shared_from_this()}
                              : Taken{scene.moment, nullptr, "it is drawn into another image of a window"};
}

}  // namespace

void Scene::remove(VkImage image) {
  const CanvasPointer canvas = objects.remove(image);
  if (!canvas) return;
  analyzer.forget(*canvas);
  canvas->image->drop_resources();
  const std::lock_guard lock(canvas->mutex);
  canvas->snapshots.clear();
  canvas->in_place = {};
}

Window::Window(Scene& scene, FilterContext& context, const std::vector<tracking::ImagePointer>& stand_ins)
    : scene_(scene), context_(context) {
  std::vector<std::shared_ptr<Snapshot>> in_place;
  for (const tracking::ImagePointer& image : stand_ins) {
    if (!scene.wanted.hud) break;
    scenes_.push_back(in_place.emplace_back(scene.snapshots.make_in_place(*image))->rows);
    pictures_.push_back(scene.snapshots.picture_of(*image));
  }
  for (const tracking::ImagePointer& image : stand_ins) {
    scene.objects.add(image, true);
    stand_ins_.push_back(scene.objects.find(image->handle));
  }
  for (size_t i = 0; i < in_place.size(); ++i) stand_ins_[i]->in_place.snapshot = in_place[i];
}

void Window::close() {
  for (const CanvasPointer& stand_in : std::exchange(stand_ins_, {})) scene_.remove(stand_in->image->handle);
  pictures_.clear();
  scenes_.clear();
  const std::lock_guard lock(mutex_);
  latest_.reset();
}

void Window::configure(const Config& config, GraphOptions& options) {
  const PlaneRule rule = config.depth.value_or(PlaneRule());
  if (scene_.wanted.depth && config.finds_depth()) {
    options.planes[kDepth] = rule.metres ? Plane{.pixels = PixelFormat::r32f, .metres = DepthEncoding()}
                                         : Plane{.pixels = PixelFormat::r32f, .fill = 1};
  }
  Chain readers = config.filters;
  std::erase_if(readers, [](const Filter& filter) { return !filter.enabled || !filter.type->needs_depth; });
  const std::lock_guard lock(mutex_);
  rule_ = rule;
  readers_ = readers.empty() ? "" : cupost::describe(readers);
}

const char* Window::why_no_depth() const {
  if (latest_->depth) return why_missing(latest_->depth->taken);
  return scene_.wanted.depth_match ? R"(nothing is drawn into an image that fits the config's "depth")"
                                   : "nothing is drawn into a depth image of the window's proportions";
}

const char* Window::why_no_split() const {
  const std::optional<Split>& split = latest_->split;
  if (!split) return "nothing flat is drawn over a scene with depth";
  const char* const reason = why_missing(split->scene);
  return reason != nullptr || split->canvas->is_stand_in ? reason : why_missing(split->covered);
}

void Window::take(uint32_t index, std::optional<Job>& job) {
  std::unique_lock lock(mutex_);
  choice_.preferred = rule_.match.value_or(ImageMatch());
  lock.unlock();
  Findings found = scene_.analyzer.take(*stand_ins_.at(index), choice_);
  if (found.split) end_claim(found.split->scene, found.split->canvas == stand_ins_[index]);
  auto findings = std::make_shared<const Findings>(std::move(found));
  lock.lock();
  shapes_ = choice_.shapes;
  latest_.swap(findings);
  if (!job) return;
  const auto tell = [](bool& has_told, const char* reason) {
    return reason != nullptr && reason != kNotYet && !std::exchange(has_told, true);
  };
  const Graph& graph = job->chain->graph();
  if (graph.reads_plane(kDepth)) {
    if (latest_->depth) latest_->depth->canvas->note_use(Moment::after_depth);
    const char* const reason = why_no_depth();
    job->notes.lacks_depth = reason != nullptr;
    if (tell(has_told_of_depth_, reason))
      log::warn("{}: {}", readers_.empty() ? "a frame has no depth" : "frames without depth skip " + readers_,
                reason);
  }
  if (graph.reads_scene()) {
    if (const std::optional<Split>& split = latest_->split) {
      split->canvas->note_use(split->scene.moment);
      split->canvas->note_use(Moment::after_hud);
    }
    if (tell(has_told_of_split_, why_no_split()))
      log::info("frames whose HUD is not found are filtered whole: {}", why_no_split());
  }
}

void Window::record(Submission& submission, uint32_t index, const PreparedChain& chain) {
  const std::lock_guard lock(mutex_);
  // Until then, no recording gets these snapshots.
  context_.deletion.retire(latest_, submission.end());
  if (chain.graph().reads_plane(kDepth)) record_depth(submission.before(), chain);
  if (chain.graph().reads_scene()) record_scene(submission.before(), index, chain);
  submission.before().barrier();
}

void Window::record_depth(Commands& commands, const PreparedChain& chain) const {
  const Extent size = chain.graph().input.size();
  if (why_no_depth() != nullptr) {
    return context_.vulkan.CmdFillBuffer(commands.next(), chain.planes()->buffer.get(), 0,
                                         plane_offset(chain.graph().options.planes, size, kDepth + 1),
                                         kNoDepth);
  }
  const Episode& depth = *latest_->depth;
  TexelReader::Conversion conversion{.pixels = PixelFormat::r32f,
                                     .encoding = rule_.metres.value_or(DepthEncoding()),
                                     .part = drawn_part(depth, size),
                                     .flips = rule_.is_upside_down.value_or(depth.is_upside_down)};
  conversion.encoding.is_reversed = rule_.is_reversed.value_or(depth.is_reversed());
  context_.routes.context.texel_reader.record(commands, *depth.taken.snapshot->picture.source, conversion,
                                              size, chain.planes()->described, 0);
}

void Window::record_scene(Commands& commands, uint32_t index, const PreparedChain& chain) const {
  const Split* const split = why_no_split() == nullptr ? &*latest_->split : nullptr;
  if (split != nullptr && split->scene.snapshot->rows) return;
  const FrameFormat& format = chain.graph().input;
  const PlaneBuffer& rows = *scenes_.at(index);
  if (split != nullptr && split->canvas->is_stand_in)
    return scene_.snapshots.write_scene(commands, rows, format, split->scene.snapshot->picture);
  // The way to the window may have changed every pixel, so the snapshot serves only beneath the HUD.
  scene_.snapshots.write_scene(commands, rows, format, pictures_.at(index));
  if (split != nullptr)
    scene_.snapshots.write_scene(commands, rows, format, split->scene.snapshot->picture,
                                 &split->covered.snapshot->picture, split->is_upside_down);
}

void Window::describe(TargetStatus& status) const {
  const std::lock_guard lock(mutex_);
  if (!latest_) return;
  status.depth_shapes = shapes_;
  if (const char* const reason = why_no_depth(); scene_.wanted.depth && reason != nullptr) {
    status.depth = formatted("none: {}", reason);
  } else if (scene_.wanted.depth) {
    const Episode& depth = *latest_->depth;
    const tracking::TrackedImage& image = *depth.canvas->image;
    status.depth = image.facts.shape();
    if (!image.name().empty()) status.depth += ' ' + tracking::in_quotes(image.name());
    if (image.facts.is_multisampled())
      status.depth += formatted(", {} samples", uint32_t{image.facts.samples});
    if (rule_.is_reversed.value_or(depth.is_reversed())) status.depth += ", reversed";
    if (rule_.is_upside_down.value_or(depth.is_upside_down)) status.depth += ", upside down";
  }
  if (const char* const reason = why_no_split(); scene_.wanted.hud && reason != nullptr) {
    status.hud = formatted("not found, so all is filtered: {}", reason);
  } else if (scene_.wanted.hud) {
    const Canvas& canvas = *latest_->split->canvas;
    status.hud =
        "kept; it is drawn into " + (canvas.is_stand_in ? "the window" : canvas.image->facts.shape());
  }
}

}  // namespace cupost::scene
