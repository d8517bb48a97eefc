#include "layer/scene/recorder.hpp"

#include "common/log.hpp"
#include "layer/vulkan/formats.hpp"

namespace cupost::scene {
namespace {

/// Two triangles.
constexpr uint64_t kMostCoveringVertices = 6;

bool fills(const VkRect2D& area, const Canvas& canvas) {
  // Not all of it, since a game may draw less than its images hold.
  return area.offset.x == 0 && area.offset.y == 0 && 2 * area.extent.width >= canvas.size().width &&
         2 * area.extent.height >= canvas.size().height;
}

std::optional<Extent> size_from_corner(const std::optional<VkViewport>& viewport) {
  if (!viewport || viewport->x != 0 || std::min(viewport->y, viewport->y + viewport->height) != 0)
    return std::nullopt;
  return Extent{static_cast<uint32_t>(viewport->width), static_cast<uint32_t>(std::abs(viewport->height))};
}

}  // namespace

Recorder::Recorder(const Recording& shared, VkCommandBuffer commands, bool may_dispatch,
                   VkCommandBufferUsageFlags usage, std::vector<Event>& events)
    : shared_(shared),
      commands_(commands),
      continues_((usage & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT) != 0),
      is_used_once_((usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT) != 0),
      is_watching_(continues_),
      may_dispatch_(may_dispatch && shared.wanted.sees_compute_state),
      pass_(shared.below, commands),
      events_(events) {
  Shortcut& shortcut = shortcut_for(commands);
  if (VkCommandBuffer vacant = VK_NULL_HANDLE; shortcut.commands.compare_exchange_strong(vacant, commands))
    own_ = &shortcut;
  own_->recorder = this;
  own_->below = &shared.below;
  own_->weight = 0;
  look_again(continues_);
}

void Recorder::end() {
  if (continues_) finish_run();
  look_again(true);
  std::exchange(own_, &unlisted_)->commands = VK_NULL_HANDLE;
}

void Recorder::note_submit() {
  if (!is_used_once_) return;
  events_.clear();
  episode_ = heaviest_ = split_ = covered_ = {};
}

void Recorder::open(const VkRenderPassBeginInfo& begin, VkSubpassContents contents) {
  watch(false);
  if (begin.renderPass != attached_by_.pass || begin.framebuffer != attached_by_.framebuffer || begin.pNext) {
    VkRenderPass resumption = VK_NULL_HANDLE;
    std::optional<Attachments> attachments = shared_.objects.attachments_of(begin, resumption);
    if (!attachments) return;
    attach(std::move(*attachments));
    attached_by_ = {begin.renderPass, resumption, begin.framebuffer};
  }
  pass_.open(begin, contents, attached_by_.resumption);
  enter(begin.renderArea);
}

void Recorder::begin(const VkRenderingInfo& rendering, bool& has_begun) {
  watch(false);
  std::optional<Attachments> attachments = shared_.objects.attachments_of(rendering);
  if (!attachments) return;
  pass_.begin(rendering);
  has_begun = true;
  attach(std::move(*attachments));
  enter(rendering.renderArea);
  // What the earlier parts of the pass drew could not be kept then.
  is_unkept_ = (rendering.flags & VK_RENDERING_RESUMING_BIT) && attachments_.depth.canvas;
}

void Recorder::attach(Attachments attachments) {
  CanvasPointer& color = attachments.color.canvas;
  if (color && !color->is_stand_in && !shared_.objects.suits_a_window(*color)) color = nullptr;
  if (color != attachments_.color.canvas) {
    last_draws_ = Run::Kind::none;
    follows_cover_ = false;
  }
  attachments_ = std::move(attachments);
  attached_by_ = {};
}

void Recorder::enter(const VkRect2D& area) {
  const auto& [color, depth] = attachments_;
  if (depth.canvas && (!depth.is_loaded || depth.canvas != episode_.canvas)) start_episode();
  if (depth.canvas && !depth.is_loaded) events_.emplace_back(Cleared{depth.canvas});
  is_blank_ = color.canvas && !color.is_loaded && fills(area, *color.canvas);
  if (is_blank_) {
    events_.emplace_back(Cleared{color.canvas});
    last_draws_ = Run::Kind::none;
    follows_cover_ = false;
  }
  run_ = {};
  scopes_outside_ = scopes_;
  may_have_hud_ = is_unkept_ = false;
  watch(true);
}

void Recorder::start_episode() {
  Episode earlier = std::exchange(episode_, {attachments_.depth.canvas});
  if (earlier.has_color && earlier.snapshot && earlier.weight > heaviest_.weight)
    heaviest_ = std::move(earlier);
  is_split_in_episode_ = false;
}

void Recorder::finish_pass() {
  watch(false);
  finish_run();
  if (pass_.is_suspended()) return;
  keep_depth(nullptr, false);
  const Attachment& color = attachments_.color;
  if (!may_have_hud_ || color.canvas->is_stand_in) return;
  const Taken taken = take(color, Moment::after_hud, nullptr, false,
                           covered_.canvas == color.canvas ? covered_.snapshot : nullptr);
  const Kept* const last = events_.empty() ? nullptr : std::get_if<Kept>(&events_.back());
  if (last && last->canvas == color.canvas && last->taken == taken) return;
  covered_ = {.canvas = color.canvas, .snapshot = taken.snapshot};
  events_.emplace_back(Kept{color.canvas, taken});
}

DrawState Recorder::draw_state() {
  auto& [pipeline, fixed] = known_pipelines_[hash_of(pipeline_, kPipelineBits)];
  if (std::exchange(pipeline, pipeline_) != pipeline_) fixed = shared_.pipelines.fixed_in(pipeline_);
  return fixed.with(dynamic_);
}

void Recorder::look(uint64_t vertices) {
  const DrawState state = draw_state();
  const bool is_scene = state.uses_depth() && (continues_ || attachments_.depth.canvas);
  const Run run{is_scene ? Run::Kind::scene : Run::Kind::flat,
                state.writes,
                state.is_reversed(),
                vertices <= kMostCoveringVertices,
                state.blends,
                viewport_};
  look_again(false);
  const bool goes_on = run.kind == run_.kind &&
                       (is_scene ? run.writes == run_.writes && run.is_reversed == run_.is_reversed &&
                                       size_from_corner(run.viewport) == size_from_corner(run_.viewport)
                                 : !follows_cover_);
  if (goes_on) return;
  start(run);
  look_again(follows_cover_);
}

void Recorder::clear(std::span<const VkClearAttachment> attachments,
                     std::span<const VkClearRect> rectangles) {
  if (!is_watching_) return;
  const auto is_whole = [&](const CanvasPointer& canvas) {
    return !canvas || fills(rectangles.front().rect, *canvas);
  };
  Run::Kind of_color = Run::Kind::none, of_depth = Run::Kind::none;
  for (const VkClearAttachment& cleared : attachments) {
    if (cleared.aspectMask & VK_IMAGE_ASPECT_DEPTH_BIT) {
      // Some programs draw their boxes so.
      const float depth = cleared.clearValue.depthStencil.depth;
      of_depth = depth > 0 && depth < 1 ? Run::Kind::scene : Run::Kind::depth_clear;
    } else if ((cleared.aspectMask & VK_IMAGE_ASPECT_COLOR_BIT) && cleared.colorAttachment == 0) {
      of_color =
          !continues_ && is_whole(attachments_.color.canvas) ? Run::Kind::color_clear : Run::Kind::flat;
    }
  }
  if (of_depth == Run::Kind::scene) of_color = Run::Kind::none;
  for (const Run::Kind kind : {of_depth, of_color}) {
    if (kind == Run::Kind::none) continue;
    start({.kind = kind, .writes = true, .blends = true});
    own_->weight += kDrawWeight;
    look_again(true);
  }
}

void Recorder::execute(const Recorder& secondary) {
  events_.insert(events_.end(), secondary.events_.begin(), secondary.events_.end());
  if (!secondary.events_.empty()) {
    episode_ = split_ = covered_ = {};
    if (!is_watching_) attach({});
  }
  if (!is_watching_) return;
  for (const Run& run : secondary.runs_) {
    start(run,
          &run == secondary.runs_.data() ? nullptr : "that moment lies within a secondary command buffer");
    own_->weight = run.weight;
  }
  look_again(true);
}

void Recorder::finish_run() {
  const uint64_t drawn = std::exchange(own_->weight, 0);
  Run run = std::exchange(run_, {});
  run.weight = drawn;
  if (continues_ && run.kind != Run::Kind::none) runs_.push_back(run);
  if (continues_ || run.kind != Run::Kind::scene || !attachments_.depth.canvas) return;
  const auto& [color, depth] = attachments_;
  events_.emplace_back(SceneDrawn{depth.canvas, color.canvas, color.exists, run.is_reversed,
                                  is_upside_down(run), size_from_corner(run.viewport), drawn, is_inset(run),
                                  std::exchange(before_run_, std::nullopt)});
  episode_.weight += drawn;
  episode_.has_color |= color.exists;
}

void Recorder::start(const Run& run, const char* obstacle) {
  finish_run();
  run_ = run;
  if (continues_) {
    follows_cover_ = runs_.empty();
    return;
  }
  const auto& [color, depth] = attachments_;
  if (run.kind == Run::Kind::scene && depth.canvas) start_scene(run, obstacle);
  if (run.kind == Run::Kind::flat) start_flat(run, obstacle);
  if (run.kind == Run::Kind::depth_clear && depth.canvas) {
    keep_depth(obstacle, true);
    start_episode();
    events_.emplace_back(Cleared{depth.canvas});
  }
  if (run.kind == Run::Kind::color_clear && color.canvas) {
    events_.emplace_back(Cleared{color.canvas});
    last_draws_ = Run::Kind::none;
    is_blank_ = true;
  }
}

bool Recorder::is_inset(const Run& run) const {
  const Extent size = attachments_.depth.canvas->size();
  return run.viewport &&
         8.0 * run.viewport->width * std::abs(run.viewport->height) < double(size.width) * size.height;
}

void Recorder::start_scene(const Run& run, const char* obstacle) {
  const Attachment& color = attachments_.color;
  const bool may_follow_scene =
      last_draws_ == Run::Kind::none ? !is_blank_ : follows_cover_ || (is_inset(run) && !may_have_hud_);
  if (shared_.wanted.hud && color.canvas && episode_.weight == 0 && may_follow_scene) {
    before_run_ = take(color, Moment::before_model, obstacle, true);
    may_have_hud_ = true;
  }
  is_unkept_ |= run.writes;
  last_draws_ = Run::Kind::scene;
  follows_cover_ = false;
}

void Recorder::start_flat(const Run& run, const char* obstacle) {
  const Run::Kind before = std::exchange(last_draws_, Run::Kind::flat);
  const bool followed_cover = std::exchange(follows_cover_, false);
  const Attachment& color = attachments_.color;
  if (!color.canvas) return;
  may_have_hud_ |= shared_.wanted.hud && (before != Run::Kind::none || !is_blank_);
  if (before == Run::Kind::flat && !followed_cover) return;
  FlatDrawn drawn{color.canvas, false, is_upside_down(run)};
  if (!shared_.wanted.hud) {
    // Only that the window was drawn into matters.
  } else if (before == Run::Kind::none) {
    follows_cover_ = drawn.may_cover = run.is_small && (is_blank_ || !run.blends);
    drawn.before = is_blank_ ? Taken{Moment::at_start} : take(color, Moment::at_start, obstacle, true);
  } else if (followed_cover) {
    drawn.before = take(color, Moment::after_cover, obstacle, true);
  } else if (split_.canvas == color.canvas && !is_split_in_episode_ && episode_.weight < split_.weight) {
    drawn.before = {Moment::after_scene};  // a model within the HUD
  } else {
    drawn.before = take(color, Moment::after_scene, obstacle, true,
                        split_.canvas == color.canvas ? split_.snapshot : nullptr);
    split_ = {color.canvas, episode_.weight, true, drawn.before.snapshot};
    is_split_in_episode_ = true;
  }
  events_.emplace_back(std::move(drawn));
}

void Recorder::keep_depth(const char* obstacle, bool is_in_pass) {
  const Attachment& depth = attachments_.depth;
  if (!std::exchange(is_unkept_, false) || !shared_.wanted.depth ||
      !shared_.objects.suits_a_window(*depth.canvas))
    return;
  const bool is_outweighed = heaviest_.canvas && heaviest_.canvas->size() == depth.canvas->size() &&
                             heaviest_.weight > 4 * episode_.weight;
  const Taken taken =
      is_outweighed ? Taken() : take(depth, Moment::after_depth, obstacle, is_in_pass, episode_.snapshot);
  if (taken.snapshot) episode_.snapshot = taken.snapshot;
  events_.emplace_back(Kept{depth.canvas, taken});
}

/// `own` is an earlier snapshot of this command buffer's, which may be overwritten.
Taken Recorder::take(const Attachment& attachment, Moment moment, const char* obstacle, bool is_in_pass,
                     SnapshotPointer own) {
  if (is_in_pass && obstacle == nullptr)
    obstacle = scopes_ != scopes_outside_ ? "a query is active at that moment" : pass_.obstacle();
  if (obstacle != nullptr || !attachment.canvas->is_worth_taking(moment)) return {moment, nullptr, obstacle};
  const bool may_dispatch = may_dispatch_ && scopes_ == 0;
  try {
    if (!own || (own->pipeline != nullptr && !may_dispatch))
      own = shared_.snapshots.find_free(*attachment.canvas, may_dispatch);
  } catch (const Error& error) {
    log::warn("{} cannot be kept for the filters: {}", attachment.canvas->image->facts.shape(), error.what());
    return {moment, nullptr, "its image cannot be copied; the log says why"};
  }
  written_.push_back(own->shared_from_this());
  if (is_in_pass) pass_.interrupt();
  shared_.snapshots.record(commands_, *attachment.canvas, attachment.layout, *own);
  if (is_in_pass) pass_.resume();
  return {moment, std::move(own)};
}

bool Recorder::is_upside_down(const Run& run) const {
  return shared_.wanted.is_opengl && run.viewport && run.viewport->height > 0;
}

void Recorder::clear(VkImage image) {
  CanvasPointer canvas = shared_.objects.find(image);
  if (!canvas) return;
  if (canvas == episode_.canvas) start_episode();
  events_.emplace_back(Cleared{std::move(canvas)});
}

void Recorder::transfer(VkImage from, VkImage to, Extent size) {
  CanvasPointer canvas = shared_.objects.find(to);
  if (!canvas || has_depth(canvas->image->facts.format) || !fills({{}, {size.width, size.height}}, *canvas))
    return;
  if (canvas == attachments_.color.canvas) attach({.depth = attachments_.depth});
  events_.emplace_back(Transferred{shared_.objects.find(from), std::move(canvas)});
}

}  // namespace cupost::scene
