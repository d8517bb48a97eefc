// The living images of one offscreen rule's cameras, and which depth and labels go with which picture. Thread
// safe.
#pragma once

#include <map>

#include "layer/tracking/tracked_image.hpp"

namespace cupost::tracking {

/// Whose frame one layer of an image is, at one moment.
struct CameraView {
  const OffscreenRule* rule = nullptr;
  uint32_t number = 0;  ///< among the rule's cameras
  uint32_t layer = 0;
  std::optional<PlaneAlone> alone;  ///< unless it is the picture

  bool operator==(const CameraView&) const = default;
};

class CameraRig {
 public:
  explicit CameraRig(const OffscreenRule& rule) : rule(rule) {}

  void add(const ImagePointer& image, const Role& role);
  void remove(const TrackedImage& image, const Role& role);

  /// The depth or labels of a picture, or null. Where each camera has its own, they go by their numbers, and
  /// otherwise by which was drawn last before the picture.
  ImagePointer companion(const TrackedImage& picture, uint32_t number, size_t kind) const;

  /// For the image's read-back number `turn`. Nothing for a z-buffer that goes with no picture.
  std::optional<CameraView> view(const TrackedImage& image, const Role& role, uint32_t layer,
                                 uint64_t turn) const;

  const OffscreenRule& rule;

 private:
  struct Images {
    std::multimap<uint32_t, ImagePointer> by_number;
    size_t cameras = 0;
  };

  Images& images_of(const Role& role) { return role.plane ? planes_[*role.plane] : pictures_; }
  /// The entry of `others` that goes with the image, or null. `drawn_later` is when these are usually drawn.
  const std::pair<const uint32_t, ImagePointer>* partner(const TrackedImage& image, uint32_t number,
                                                         size_t kind, const Images& others,
                                                         bool drawn_later) const;

  mutable std::mutex mutex_;
  Images pictures_;
  PerPlane<Images> planes_;
};

/// What its rule asks of an image in this role.
const ImageMatch& match_of(const OffscreenRule& rule, std::optional<size_t> plane);

}  // namespace cupost::tracking
