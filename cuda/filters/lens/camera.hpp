// The filter `lens` with its calibration file, worked out for frames of one size. For the host only.
#pragma once

#include "cuda/filters/lens/projection.hpp"
#include "cuda/graph/filter.hpp"
#include "cuda/graph/frame_format.hpp"

namespace cupost::filters::lens {

constexpr double kMostZoom = 10;

std::shared_ptr<const Asset> load(const Filter& filter);

/// In pixels, whose centres lie at whole numbers.
struct Intrinsics {
  double fx, fy, cx, cy;
};

struct Stretch;

class Camera {
 public:
  /// Throws Error.
  Camera(const Filter& filter, Extent frame);

  /// Of the result.
  Extent size() const { return size_; }
  const Intrinsics& intrinsics() const { return own_; }
  /// What the engine is to render with.
  const Intrinsics& frame_intrinsics() const { return source_; }
  double zoom() const { return zoom_; }

  bool is_neutral() const { return is_neutral_; }
  bool is_radial() const { return terms_.rounds == 1 && terms_.t20 == 0 && terms_.t21 == 0; }
  const std::vector<float>& stretch() const;
  Projection projection(Table<float> stretch) const;

 private:
  Intrinsics source_at(double zoom, bool is_centered) const;
  double fitting_zoom(bool is_centered);

  Extent frame_, size_;
  Intrinsics own_{}, source_{};
  double zoom_ = 1;
  float margin_;
  bool is_neutral_ = false;
  Projection terms_{};
  std::shared_ptr<const Stretch> stretch_;
};

}  // namespace cupost::filters::lens
