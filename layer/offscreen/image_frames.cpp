#include "layer/offscreen/image_frames.hpp"

#include "common/log.hpp"
#include "layer/vulkan/formats.hpp"

namespace cupost::offscreen {
namespace {

constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;

/// Null if it can be read.
const char* obstacle(const Glance& companion, size_t kind) {
  if (!companion.image) return "no image fits; `cupost run --list-images -- APP` shows them";
  const TrackedImage& image = *companion.image;
  if (!(image.widening.usage & VK_IMAGE_USAGE_SAMPLED_BIT)) return "the driver cannot sample such an image";
  if (kind == kLabels && without_srgb(image.facts.format) != image.facts.format)
    return "an sRGB format would change them";
  if (companion.is_readable()) return nullptr;
  return "nothing has been drawn into its image on the picture's queue, or that queue cannot compute";
}

bool is_same_layer(const Glance& one, const Glance& other) {
  return one.image == other.image && one.layer == other.layer;
}

}  // namespace

void ImageFrames::take(PendingFrames pending, const Queue& queue, ImageTargets& targets,
                       FutureWaits& future_waits, Thumbnails& thumbnails) {
  // A target serves one submission at a time. Where waiting for it might never end, the layer gets another.
  const auto is_free = [&](const ImageTarget& target) {
    return target.last_queue == &queue || target.last_use.is_reached() || !future_waits.any();
  };
  std::vector<PendingFrame> candidates = std::exchange(pending.frames, {});
  pending_ = std::move(pending);
  for (PendingFrame& frame : candidates) {
    const auto& [depth, labels] = frame.companions;
    std::shared_ptr<ImageTarget> target = targets.find(
        *frame.image, frame.camera, {depth.image.get(), labels.image.get()}, queue.computes(), is_free);
    std::optional<Job> job = target ? target->next_job(0) : std::nullopt;
    if (!job) continue;
    pending_.frames.push_back(std::move(frame));
    targets_.push_back(std::move(target));
    frames.push_back({targets_.back().get(), std::move(job)});
  }
  review_companions();
  thumbnails_ = &thumbnails;
  std::erase_if(pending_.thumbnails, [this](const Glance& glance) {
    const auto is_filtered = [&](const PendingFrame& frame) {
      return frame.image == glance.image && !frame.snapshot;
    };
    return !glance.is_readable() || std::ranges::any_of(pending_.frames, is_filtered);
  });
  for (const Glance& glance : pending_.thumbnails) {
    if (std::ranges::none_of(glances_, std::bind_front(is_same_layer, glance))) glances_.push_back(glance);
  }
}

void ImageFrames::review_companions() {
  std::map<std::pair<const TrackedImage*, uint32_t>, const PendingFrame*> readers;
  // From the last, which is the one whose depth a shared image still holds.
  for (size_t i = frames.size(); i-- > 0;) {
    PendingFrame& frame = pending_.frames[i];
    const OffscreenRule& rule = *frame.camera.rule;
    const PreparedChain& chain = *frames[i].job->chain;
    for (size_t kind = 0; kind < frame.companions.size(); ++kind) {
      Glance& companion = frame.companions[kind];
      if (!rule.planes[kind] || frame.camera.alone ||
          (!chain.graph().needs_stream() && !needs_depth(rule.filters) && chain.planes() == nullptr)) {
        companion = {};
        continue;
      }
      const char* reason = obstacle(companion, kind);
      if (reason == nullptr && chain.planes() != nullptr) {
        const auto [reader, is_first] = readers.try_emplace({companion.image.get(), companion.layer}, &frame);
        if (is_first) glances_.push_back(companion);
        if (reader->second->image == frame.image || companion.image->written_at < frame.image->written_at)
          continue;
        reason = "another camera draws over it in the same batch";
      }
      if (match_of(rule, kind).readbacks > 1)
        reason = "it takes turns with other pictures, so only its read-backs are moved";
      if (reason != nullptr) {
        log::warn("the rule for {} hands on no {}: {}", to_json(rule.match).spaced(), kPlaneNames.at(kind),
                  reason);
      }
      companion = {};
    }
  }
}

template <class Step>
void ImageFrames::for_each_job(Step step) {
  for (size_t i = 0; i < frames.size(); ++i) {
    if (frames[i].job) step(*targets_[i], *frames[i].job, pending_.frames[i]);
  }
}

void ImageFrames::transition(Commands& commands, bool of_pictures, bool to_general) const {
  const auto add = [&](const TrackedImage& image, uint32_t layer, VkImageLayout layout) {
    if (layout == kGeneral) return;
    VkImageAspectFlags aspects = aspect_of(image.format().pixels);
    if (has_stencil(image.facts.format) && !commands.device().separates_depth_and_stencil)
      aspects |= VK_IMAGE_ASPECT_STENCIL_BIT;
    commands.transition(image.handle, to_general ? layout : kGeneral, to_general ? kGeneral : layout, layer,
                        aspects);
  };
  if (!of_pictures) {
    for (const Glance& glance : glances_) add(*glance.image, glance.layer, glance.layout);
    return;
  }
  for (size_t i = 0; i < frames.size(); ++i) {
    const PendingFrame& frame = pending_.frames[i];
    if (!frames[i].job || frame.snapshot) continue;
    add(*frame.image, frame.layer, frame.layout);
    // The application may map a linear image, and its own barrier came before these writes.
    if (!to_general && frame.image->facts.tiling == VK_IMAGE_TILING_LINEAR) commands.barrier_with_host();
  }
}

/// Step by step for all frames, so that many cameras need no more barriers than one.
void ImageFrames::record(Submission& submission) {
  Commands &before = submission.before(), &after = submission.after();
  for (const TimelinePoint point : pending_.waits) submission.wait_for(point);

  transition(before, false, true);
  transition(before, true, true);
  before.independently([&] {
    for_each_job([&](ImageTarget& target, const Job& job, const PendingFrame& frame) {
      target.fetch(before, job, frame);
    });
    for (const Glance& glance : pending_.thumbnails) thumbnails_->record(before, glance, submission.end());
  });
  transition(before, false, false);
  for_each_job([&](ImageTarget& target, const Job& job, const PendingFrame& /*frame*/) {
    target.hand_over(submission, job);
  });
  after.independently([&] {
    for_each_job([&](ImageTarget& target, const Job& job, const PendingFrame& /*frame*/) {
      target.run(submission, job);
    });
  });
  for_each_job([&](ImageTarget& target, const Job& job, const PendingFrame& frame) {
    target.deliver(after, job, frame);
  });
  transition(after, true, false);
  for (const VkImageMemoryBarrier& release : pending_.releases) submission.after().barrier(release);
}

bool ImageFrames::finish(const Queue& queue, TimelinePoint end) {
  bool filtered = false;
  for (size_t i = 0; i < frames.size(); ++i) {
    if (!frames[i].job) continue;
    filtered = true;
    TrackedImage& image = *pending_.frames[i].image;
    if (!image.is_filtered_at(When::present)) continue;
    image.progress.filtered_at = image.progress.used_at = end;
    image.progress.queue = &queue;
  }
  // The application may take itself to be done with these.
  for (const Glance& glance : glances_) glance.image->progress.filtered_at = end;
  for (const ImagePointer& image : pending_.marks) {
    if (image->progress.queue == &queue) image->progress.used_at = end;
  }
  return filtered;
}

}  // namespace cupost::offscreen
