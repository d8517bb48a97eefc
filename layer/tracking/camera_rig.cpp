#include "layer/tracking/camera_rig.hpp"

#include <algorithm>

namespace cupost::tracking {
namespace {

/// 0 for equal sizes, 1 for those of a picture that is scaled, and else 2.
int size_mismatch(const ImageFacts& one, const ImageFacts& other) {
  if (one.width == other.width && one.height == other.height) return 0;
  return uint64_t{one.width} * other.height == uint64_t{other.width} * one.height ? 1 : 2;
}

}  // namespace

const ImageMatch& match_of(const OffscreenRule& rule, std::optional<size_t> plane) {
  static const auto* const any_z_buffer =
      new ImageMatch{.usage = VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT};
  if (!plane) return rule.match;
  const std::optional<ImageMatch>& own = rule.planes[*plane]->match;
  return own ? *own : *any_z_buffer;
}

void CameraRig::add(const ImagePointer& image, const Role& role) {
  const std::lock_guard lock(mutex_);
  Images& images = images_of(role);
  if (!images.by_number.contains(role.number)) ++images.cameras;
  images.by_number.emplace(role.number, image);
}

void CameraRig::remove(const TrackedImage& image, const Role& role) {
  const std::lock_guard lock(mutex_);
  Images& images = images_of(role);
  const auto [first, end] = images.by_number.equal_range(role.number);
  images.by_number.erase(
      std::find_if(first, end, [&](const auto& entry) { return entry.second.get() == &image; }));
  if (!images.by_number.contains(role.number)) --images.cameras;
}

const std::pair<const uint32_t, ImagePointer>* CameraRig::partner(const TrackedImage& image, uint32_t number,
                                                                  size_t kind, const Images& others,
                                                                  bool drawn_later) const {
  const std::optional<ImageMatch>& match = rule.planes[kind]->match;
  const bool goes_by_number =
      match && ((match->every && rule.match.every) ||
                (pictures_.cameras == planes_[kind].cameras && others.by_number.contains(number)));
  const auto [first, end] = goes_by_number ? others.by_number.equal_range(number)
                                           : std::pair(others.by_number.begin(), others.by_number.end());
  const auto own = static_cast<int64_t>(image.written_at);
  const auto distance = [&](const auto& entry) {
    const auto written = static_cast<int64_t>(entry.second->written_at);
    const int64_t gap = drawn_later ? written - own : own - written;
    return std::tuple(written == 0, size_mismatch(image.facts, entry.second->facts), gap < 0, std::abs(gap));
  };
  const auto best = std::ranges::min_element(first, end, {}, distance);
  return best == end || (!match && size_mismatch(image.facts, best->second->facts) == 2) ? nullptr : &*best;
}

ImagePointer CameraRig::companion(const TrackedImage& picture, uint32_t number, size_t kind) const {
  // What takes turns in one image is gone by the time of the next read-back.
  if (!rule.planes[kind] || match_of(rule, kind).readbacks > 1) return nullptr;
  const std::lock_guard lock(mutex_);
  const auto* const found = partner(picture, number, kind, planes_[kind], false);
  return found != nullptr ? found->second : nullptr;
}

std::optional<CameraView> CameraRig::view(const TrackedImage& image, const Role& role, uint32_t layer,
                                          uint64_t turn) const {
  CameraView view{&rule, role.number, layer};
  if (role.plane) {
    const std::lock_guard lock(mutex_);
    const auto* const picture = partner(image, role.number, *role.plane, pictures_, true);
    if (picture == nullptr && !rule.planes[*role.plane]->match) return std::nullopt;
    const ImageFacts& facts = picture != nullptr ? picture->second->facts : image.facts;
    if (picture != nullptr) view.number = picture->first;
    view.alone = {*role.plane, {facts.width, facts.height}};
  }
  if (const ImageMatch& match = match_of(rule, role.plane); !match.readback) {
    view.number = view.number * match.readbacks + turn % match.readbacks;
  }
  return view;
}

}  // namespace cupost::tracking
