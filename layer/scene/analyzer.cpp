#include "layer/scene/analyzer.hpp"

#include "layer/vulkan/formats.hpp"

namespace cupost::scene {
namespace {

/// For an application that draws and never presents.
constexpr size_t kMostEpisodes = 256;

void include(Episodes& episodes, const std::shared_ptr<Episode>& episode) {
  if (std::ranges::count(episodes, episode) != 0) return;
  if (episodes.size() == kMostEpisodes) episodes.erase(episodes.begin());
  episodes.push_back(episode);
}

bool has_floats(const Canvas& canvas) {
  return usual_color_space(canvas.image->format().pixels) == ColorSpace::scrgb;
}

}  // namespace

void Analyzer::play(std::span<const Event> events) {
  if (events.empty()) return;
  const std::lock_guard lock(mutex_);
  for (const Event& event : events) std::visit([this](const auto& kind) { play(kind); }, event);
}

Analyzer::Painting& Analyzer::paint(const CanvasPointer& canvas) {
  if (canvas->is_stand_in) stand_in_ = canvas.get();
  Painting& painting = paintings_[canvas.get()];
  painting.painted_at = ++clock_;
  return painting;
}

void Analyzer::play(const Cleared& cleared) {
  if (has_depth(cleared.canvas->image->facts.format)) {
    open_.erase(cleared.canvas.get());
    return;
  }
  Painting& painting = paint(cleared.canvas);
  painting.has_scene = painting.is_covered = false;
  painting.split = painting.inherited = std::nullopt;
}

void Analyzer::play(const SceneDrawn& drawn) {
  std::shared_ptr<Episode>& episode = open_[drawn.depth.get()];
  if (!episode)
    episode =
        std::make_shared<Episode>(Episode{.canvas = drawn.depth, .is_upside_down = drawn.is_upside_down});
  episode->weight += drawn.weight;
  episode->reversed_weight += drawn.is_reversed ? drawn.weight : 0;
  episode->has_color |= drawn.has_color;
  const Extent viewport = drawn.viewport.value_or(drawn.depth->size());
  if (viewport.width > episode->drawn.width) episode->drawn = viewport;
  include(episodes_, episode);
  if (!drawn.color) return;

  Painting& painting = paint(drawn.color);
  const auto is_heavier = [&](const std::shared_ptr<Episode>& other) {
    return other->has_color && other->weight > episode->weight;
  };
  const bool is_lighter =
      std::ranges::any_of(episodes_, is_heavier) || std::ranges::any_of(painting.episodes, is_heavier);
  // Such draws are models within the HUD, or flat ones that test depth all the same.
  if (is_lighter && painting.split) return;
  if (is_lighter && drawn.before && painting.has_scene && (painting.is_covered || drawn.is_inset)) {
    painting.split = {.canvas = drawn.color, .scene = *drawn.before, .is_upside_down = drawn.is_upside_down};
    return;
  }
  painting.is_covered = false;
  painting.has_scene = true;
  painting.split = painting.inherited = std::nullopt;
}

const Canvas* Analyzer::last_painted_but(const Canvas& canvas) const {
  const auto own = paintings_.find(&canvas);
  uint64_t latest = own != paintings_.end() && own->second.has_scene ? own->second.painted_at : 0;
  const Canvas* found = nullptr;
  for (const auto& [other, painting] : paintings_) {
    if (other->is_stand_in || !painting.has_scene || painting.painted_at <= latest) continue;
    latest = painting.painted_at;
    found = other;
  }
  return found;
}

void Analyzer::cover(const CanvasPointer& canvas, const Canvas* source, bool is_shaded) {
  std::optional<Split> inherited;
  const auto from = paintings_.find(source);
  if (from != paintings_.end()) inherited = from->second.split ? from->second.split : from->second.inherited;
  // What is drawn over light that has yet to be tone-mapped is lighting and effects.
  if (inherited && is_shaded && has_floats(*inherited->canvas) && !has_floats(*canvas)) inherited.reset();
  Painting& painting = paint(canvas);
  painting.has_scene = !episodes_.empty() || !painting.episodes.empty();
  painting.is_covered = true;
  painting.split.reset();
  painting.inherited = std::move(inherited);
}

void Analyzer::play(const FlatDrawn& drawn) {
  const auto known = paintings_.find(drawn.color.get());
  // A compute shader's writes are not seen.
  const bool has_scene =
      known != paintings_.end() ? known->second.has_scene : !episodes_.empty() && !drawn.may_cover;
  const Canvas* const source = drawn.may_cover ? last_painted_but(*drawn.color) : nullptr;
  if (drawn.may_cover && (!has_scene || source != nullptr)) return cover(drawn.color, source, true);
  Painting& painting = paint(drawn.color);
  painting.has_scene = has_scene;
  if (has_scene && !painting.split)
    painting.split = {.canvas = drawn.color, .scene = drawn.before, .is_upside_down = drawn.is_upside_down};
}

void Analyzer::play(const Kept& kept) {
  if (const auto episode = open_.find(kept.canvas.get()); episode != open_.end()) {
    if (kept.taken.snapshot || !episode->second->taken.snapshot) episode->second->taken = kept.taken;
  } else if (const auto painting = paintings_.find(kept.canvas.get());
             painting != paintings_.end() && painting->second.split) {
    painting->second.split->covered = kept.taken;
  }
}

void Analyzer::play(const Transferred& transferred) { cover(transferred.to, transferred.from.get(), false); }

/// The application may go on with its next frame before it presents this one.
void Analyzer::end_submit() {
  const std::lock_guard lock(mutex_);
  const Canvas* const stand_in = std::exchange(stand_in_, nullptr);
  if (stand_in == nullptr) return;
  for (const std::shared_ptr<Episode>& episode : std::exchange(episodes_, {}))
    include(paintings_[stand_in].episodes, episode);
}

Findings Analyzer::take(const Canvas& stand_in, DepthChoice& choice) {
  const std::lock_guard lock(mutex_);
  Painting painting = std::exchange(paintings_[&stand_in], {});
  std::erase_if(paintings_,
                [&](const auto& entry) { return entry.first == &stand_in || !entry.first->is_stand_in; });
  open_.clear();
  if (painting.episodes.empty()) painting.episodes.swap(episodes_);
  std::erase_if(painting.episodes, [&](const std::shared_ptr<Episode>& episode) {
    return !objects_.suits(*episode->canvas, stand_in.size());
  });

  Findings findings{.split = painting.split ? painting.split : painting.inherited};
  if (const Episode* const depth = choice.choose(painting.episodes, stand_in.size())) findings.depth = *depth;
  return findings;
}

void Analyzer::forget(const Canvas& canvas) {
  const std::lock_guard lock(mutex_);
  open_.erase(&canvas);
  paintings_.erase(&canvas);
  if (stand_in_ == &canvas) stand_in_ = nullptr;
}

}  // namespace cupost::scene
