#include "layer/tracking/submit_analyzer.hpp"

#include "common/log.hpp"

namespace cupost::tracking {
namespace {

using ShaderWrite = LayerState::ShaderWrite;

/// Most images are never followed, so their states are made at the first need.
std::span<LayerState> states_of(TrackedImage& image, Layers layers) {
  image.progress.layers.resize(image.facts.layers);
  return std::span(image.progress.layers).subspan(layers.first, layers.count);
}

bool goes_to(const Delivery& delivery, const TrackedImage& image) {
  const auto* to = std::get_if<ToImage>(&delivery.destination);
  return to && to->image.get() == &image;
}

bool surely_touches(const BufferUse& use, const Delivery& delivery) {
  const auto* to = std::get_if<ToBuffer>(&delivery.destination);
  return to && to->buffer == use.buffer && to->overlaps(use.offset, use.size);
}

bool may_touch(BufferUse use, const Delivery& delivery) {
  if (use.may_be_longer) use.size = VK_WHOLE_SIZE;
  return surely_touches(use, delivery);
}

bool may_overlap(const Delivery& later, const Delivery& earlier) {
  const auto* to = std::get_if<ToBuffer>(&later.destination);
  if (to == nullptr) return goes_to(earlier, *std::get<ToImage>(later.destination).image);
  return surely_touches({to->buffer, to->offset, to->end() - to->offset}, earlier);
}

bool covers(const Delivery& later, const Delivery& earlier) {
  const auto* top = std::get_if<ToBuffer>(&later.destination);
  const auto* below = std::get_if<ToBuffer>(&earlier.destination);
  if (!top || !below || top->buffer != below->buffer) return false;
  if (top->pitch == top->row_size) return top->offset <= below->offset && top->end() >= below->end();
  return top->offset == below->offset && top->pitch == below->pitch && top->row_size >= below->row_size &&
         top->rows >= below->rows;
}

/// Whether anything may read the layer as it is now, without a command that names it.
bool is_open_to_readers(const TrackedImage& image, const LayerState& layer) {
  constexpr VkImageUsageFlags kShaders =
      VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
  constexpr std::array kClosed{VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                               VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL, VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL};
  return image.has_unseen_readers || layer.released ||
         ((image.facts.usage & kShaders) && std::ranges::count(kClosed, layer.layout) == 0);
}

/// Adds the frame with its camera, depth and labels, unless no rule wants it.
void add_frame(PendingFrame frame, const Queue& queue, PendingFrames& work) {
  const std::optional<Role> role = frame.image->role_at(frame.turn);
  const auto camera = role ? role->rig->view(*frame.image, *role, frame.layer, frame.turn) : std::nullopt;
  if (!camera) return;
  frame.camera = *camera;
  for (size_t kind = 0; kind < frame.companions.size() && !role->plane; ++kind) {
    const ImagePointer companion = role->rig->companion(*frame.image, role->number, kind);
    if (!companion) continue;
    frame.companions[kind] = glance_at(companion, std::min(frame.layer, companion->facts.layers - 1), queue);
    companion->progress.is_unread = false;
  }
  work.frames.push_back(std::move(frame));
}

}  // namespace

Glance glance_at(const ImagePointer& image, uint32_t layer, const Queue& queue) {
  const LayerState& state = states_of(*image, {layer, 1}).front();
  const bool may_read =
      state.holds_frame && !state.released && image->progress.queue == &queue && queue.computes();
  return {image, layer, may_read ? state.layout : VK_IMAGE_LAYOUT_UNDEFINED};
}

bool take_written_layers(const ImagePointer& image, const Queue& queue, PendingFrames& work) {
  bool all = true;
  for (uint32_t index = 0; index < image->progress.layers.size(); ++index) {
    LayerState& layer = image->progress.layers[index];
    if (layer.written && layer.released) {
      all = false;
    } else if (std::exchange(layer.written, false)) {
      add_frame({image, index, layer.layout, is_open_to_readers(*image, layer)}, queue, work);
      layer.holds_result = true;
    }
  }
  return all;
}

void SubmitAnalyzer::play(const Recording& recording) {
  for (const RecordedCommand& command : recording.commands)
    std::visit([this](const auto& kind) { play(kind); }, command);
}

void SubmitAnalyzer::note_write(const ImagePointer& image, LayerState& layer) {
  if (std::exchange(image->progress.batch, history_.batches) != history_.batches) {
    ++image->times_written;
    drawn_.push_back(image);
  }
  image->written_at = ++history_.writes;
  image->progress.is_unread = layer.holds_frame = true;
  if (image->facts.has_color() && image->facts.is_drawable()) history_.last_drawn = image;
  if (!image->is_filtered_in_place()) return;
  layer.written = true;
  layer.holds_result = false;
  include(image->is_filtered_at(When::submit) ? written_ : history_.unpresented, image);
}

void SubmitAnalyzer::play(const ImageUse& use) {
  TrackedImage& image = *use.image;
  if (image.host_visible && !use.is_delivered && use.access != Access::none) {
    spoil(use.access, [&](const Delivery& delivery) { return goes_to(delivery, image); });
  }
  if (image.is_filtered_at(When::present)) {
    include(presentable_, use.image);
    const bool changes_queue = image.progress.queue != nullptr && image.progress.queue != &queue_;
    if (out_of_order_ ? changes_queue : use.layout.has_value()) image.progress.unordered = out_of_order_;
    image.progress.used_at = {};
  }
  image.progress.queue = &queue_;
  for (LayerState& layer : states_of(image, use.layers)) {
    // One write has a barrier before it, or one after it, or both, and perhaps in different submits.
    const bool shaders_ran =
        std::exchange(layer.shader_runs_seen, history_.shader_runs) != history_.shader_runs;
    if (use.follows_shader_write && shaders_ran && layer.shader_write != ShaderWrite::counted) {
      layer.layout = VK_IMAGE_LAYOUT_GENERAL;
      note_write(use.image, layer);
    }
    if (use.discards) layer.written = layer.released = layer.holds_result = layer.holds_frame = false;
    if (use.layout) layer.layout = *use.layout;
    if (use.access == Access::write) note_write(use.image, layer);
    if (use.access != Access::none) layer.released = false;
    if (use.ownership != ImageUse::Ownership::kept)
      layer.released = use.ownership == ImageUse::Ownership::released;
    if (layer.holds_result && (use.is_copied_out || is_open_to_readers(image, layer))) {
      include(results_read_, use.image);
    }
    layer.shader_write = use.precedes_shader_write ? ShaderWrite::announced : ShaderWrite::none;
  }
  if (use.precedes_shader_write) include(announced_, use.image);
}

void SubmitAnalyzer::play(ShaderRun) {
  ++history_.shader_runs;
  for (const ImagePointer& image : std::exchange(announced_, {})) {
    for (LayerState& layer : image->progress.layers) {
      if (layer.shader_write != ShaderWrite::announced || layer.released) continue;
      layer.shader_write = ShaderWrite::counted;
      layer.layout = VK_IMAGE_LAYOUT_GENERAL;
      note_write(image, layer);
      if (!image->is_filtered_at(When::present)) continue;
      include(presentable_, image);
      image->progress.queue = &queue_;
      image->progress.used_at = {};
    }
  }
  for (const PendingFrame& frame : read_backs_) {
    if (std::ranges::none_of(frame.deliveries, &Delivery::open_to_shaders)) continue;
    frame.image->note_unfiltered_read_back(
        "shaders later in the same command buffer would read unfiltered pixels from its destination, and "
        "lose what they write there");
  }
}

void SubmitAnalyzer::end_announcements() {
  for (const ImagePointer& image : std::exchange(announced_, {})) {
    for (LayerState& layer : image->progress.layers) {
      if (layer.shader_write == ShaderWrite::announced) layer.shader_write = ShaderWrite::none;
    }
  }
}

void SubmitAnalyzer::play(const Release& release) { releases_.push_back(release); }

void SubmitAnalyzer::play(const ReadBack& read_back) {
  const auto is_same = [&](const PendingFrame& frame) {
    return frame.image == read_back.image && frame.layer == read_back.layer &&
           frame.snapshot == read_back.snapshot;
  };
  const auto earlier = std::find_if(read_backs_.rbegin(), read_backs_.rend(), is_same);
  const auto meets = [&](const Delivery& other) { return may_overlap(read_back.delivery, other); };
  const auto is_in_the_way = [&](const PendingFrame& frame) {
    return std::ranges::any_of(frame.deliveries, meets);
  };
  // This copy may get no delivery, and an earlier one must not take its place then.
  for (PendingFrame& frame : read_backs_) {
    std::erase_if(frame.deliveries, [&](const Delivery& other) { return covers(read_back.delivery, other); });
  }
  if (read_back.is_repeat && earlier != read_backs_.rend() &&
      std::none_of(read_backs_.rbegin(), earlier, is_in_the_way)) {
    return earlier->deliveries.push_back(read_back.delivery);
  }
  ++read_back.image->times_read_back;
  read_backs_.push_back({.image = read_back.image,
                         .layer = read_back.layer,
                         .snapshot = read_back.snapshot,
                         .deliveries = {read_back.delivery},
                         .turn = states_of(*read_back.image, {read_back.layer, 1}).front().read_backs++});
}

void SubmitAnalyzer::play(const BufferUse& use) {
  spoil(use.access, [&](const Delivery& delivery) { return surely_touches(use, delivery); });
}

template <class Touches>
void SubmitAnalyzer::spoil(Access access, Touches touches) {
  for (PendingFrame& frame : read_backs_) {
    if (std::ranges::none_of(frame.deliveries, touches)) continue;
    if (access == Access::read) {
      frame.image->note_unfiltered_read_back(
          "the same command buffer reads its destination, and gets unfiltered pixels");
    } else {
      // Delivering would undo the application's later write.
      frame.image->note_unfiltered_read_back(
          "the same command buffer writes to its destination again, so that stays unfiltered");
      std::erase_if(frame.deliveries, touches);
    }
  }
}

template <class Test>
bool SubmitAnalyzer::any_delivery(Test test) const {
  return std::ranges::any_of(
      read_backs_, [&](const PendingFrame& frame) { return std::ranges::any_of(frame.deliveries, test); });
}

bool SubmitAnalyzer::overwrites_companion(const ImageUse& use, bool is_later_batch) const {
  const TrackedImage& companion = *use.image;
  if (!companion.is_companion || !companion.progress.is_unread ||
      (use.access != Access::write && !use.discards))
    return false;
  const auto needs_it = [&](const ImagePointer& picture, uint64_t turn) {
    const std::optional<Role> role = picture->role_at(turn);
    return role && !role->plane && companion.written_at < picture->written_at &&
           (role->rig->companion(*picture, role->number, kDepth) == use.image ||
            role->rig->companion(*picture, role->number, kLabels) == use.image);
  };
  return std::ranges::any_of(read_backs_,
                             [&](const PendingFrame& frame) { return needs_it(frame.image, frame.turn); }) ||
         (is_later_batch &&
          std::ranges::any_of(written_, [&](const ImagePointer& image) { return needs_it(image, 0); }));
}

bool SubmitAnalyzer::must_precede(const Recording& recording, bool is_later_batch) const {
  if (read_backs_.empty() && releases_.empty() && (written_.empty() || !is_later_batch)) return false;
  if (any_delivery([](const Delivery& delivery) { return delivery.open_to_shaders; })) return true;
  return std::ranges::any_of(recording.commands, [&](const RecordedCommand& command) {
    if (const auto* use = std::get_if<ImageUse>(&command)) {
      return (is_later_batch && std::ranges::count(written_, use->image) != 0) ||
             overwrites_companion(*use, is_later_batch) ||
             std::ranges::count(releases_, use->image, &Release::image) != 0 ||
             (!use->is_delivered &&
              any_delivery([&](const Delivery& to) { return goes_to(to, *use->image); }));
    }
    if (const auto* use = std::get_if<BufferUse>(&command)) {
      return any_delivery([&](const Delivery& delivery) { return may_touch(*use, delivery); });
    }
    // The same command buffer again would overwrite its snapshot.
    const auto* read_back = std::get_if<ReadBack>(&command);
    return read_back && read_back->snapshot &&
           std::ranges::count(read_backs_, read_back->snapshot, &PendingFrame::snapshot) != 0;
  });
}

bool SubmitAnalyzer::must_end_batch() const {
  // A shader can read an image that no command of its batch names.
  constexpr VkImageUsageFlags kOpen = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT;
  return std::ranges::any_of(written_,
                             [](const ImagePointer& image) { return (image->facts.usage & kOpen) != 0; });
}

PendingFrames SubmitAnalyzer::take_work(bool ends_batch) {
  PendingFrames work;
  for (PendingFrame& frame : std::exchange(read_backs_, {})) {
    if (!frame.snapshot || frame.deliveries.empty()) continue;
    for (Delivery& delivery : frame.deliveries) {
      auto* to = std::get_if<ToImage>(&delivery.destination);
      if (to) to->layout = to->image->progress.layers.at(to->region.dstSubresource.baseArrayLayer).layout;
    }
    add_frame(std::move(frame), queue_, work);
  }
  for (const ImagePointer& image : std::exchange(written_, {})) {
    if (!ends_batch && std::ranges::count(releases_, image, &Release::image) == 0) {
      written_.push_back(image);
      continue;
    }
    if (take_written_layers(image, queue_, work)) continue;
    log::warn("a frame of {} stays unfiltered: an event gave the image to another queue family",
              image->facts.shape());
    for (LayerState& layer : image->progress.layers) layer.written = false;
  }
  for (const auto& [image, barrier] : std::exchange(releases_, {})) {
    work.releases.push_back(barrier);
    for (LayerState& layer : states_of(*image, layers_of(barrier.subresourceRange, image->facts))) {
      if (barrier.oldLayout != barrier.newLayout) layer.layout = barrier.newLayout;
      layer.released = true;
    }
    include(results_read_, image);
  }
  return work;
}

}  // namespace cupost::tracking
