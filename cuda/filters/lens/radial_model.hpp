// The radial part of OpenCV's two camera models, and its inverse. For the host only.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace cupost::filters::lens {

class RadialModel {
 public:
  RadialModel(bool is_fisheye, const std::array<double, 6>& k) : is_fisheye_(is_fisheye), k_(k) {}

  bool operator==(const RadialModel&) const = default;

  bool is_neutral() const { return !is_fisheye_ && k_ == decltype(k_){}; }
  bool is_rational() const { return !is_fisheye_ && (k_[3] != 0 || k_[4] != 0 || k_[5] != 0); }

  /// The distorted radius of a ray at this angle from the axis.
  double radius(double angle) const {
    const double r = is_fisheye_ ? angle : std::tan(angle);
    const double s = r * r;
    if (is_fisheye_) return r * (1 + s * (k_[0] + s * (k_[1] + s * (k_[2] + s * k_[3]))));
    return r * (1 + s * (k_[0] + s * (k_[1] + s * k_[2]))) / (1 + s * (k_[3] + s * (k_[4] + s * k_[5])));
  }

 private:
  bool is_fisheye_;
  std::array<double, 6> k_{};
};

/// From a distorted radius to its ray. The model holds from the axis to where it folds back. But a fit of the
/// rational model often leaves a pole beside a zero, around which the radius runs wild for a thin ring of
/// rays and then goes on as before; the model holds past such a ring too.
class RadialInverse {
 public:
  explicit RadialInverse(const RadialModel& model) : model_(model), branches_{{0, 0}} {
    double ring_end = 0;
    for (double angle = 0; angle < kWidestAngle; angle += kStep) {
      if (rise(angle) > 0) {
        if (branches_.back().last != angle) branches_.push_back({angle, angle});
        branches_.back().last = angle + kStep;
      } else if (angle >= ring_end) {
        ring_end = end_of_ring(angle);
        if (ring_end == 0) break;
      }
    }
    // A rise of one step is the jump across a pole.
    std::erase_if(branches_, [](const Branch& b) { return b.first != 0 && b.last - b.first < 1.5 * kStep; });
  }

  /// The largest radius that a ray reaches.
  double reach() const { return model_.radius(branches_.back().last); }

  /// Of several rays that reach the radius, the one where the model is least steep: the others are a pole's.
  double angle_of(double radius) const {
    double best = -1;
    for (const Branch& branch : branches_) {
      if (radius < model_.radius(branch.first) || radius > model_.radius(branch.last)) continue;
      const double angle = bisect(branch, radius);
      if (best < 0 || steepness(angle) < steepness(best)) best = angle;
    }
    return best >= 0 ? best : between_branches(radius);
  }

 private:
  static constexpr double kStep = 1e-4;
  static constexpr double kWidestAngle = 1.55;

  /// A range of angles over which the radius rises.
  struct Branch {
    double first, last;
  };

  double rise(double angle) const { return model_.radius(angle + kStep) - model_.radius(angle); }
  double steepness(double angle) const {
    return std::abs(model_.radius(angle + 1e-8) - model_.radius(angle));
  }

  /// For an angle at which the radius stops rising: one soon after, where it has got further than it was
  /// before and grows as a lens's does, more slowly than the square of the undistorted radius. 0 if there is
  /// none.
  double end_of_ring(double angle) const {
    if (!model_.is_rational()) return 0;
    for (int hundredths = 1; hundredths <= 15; ++hundredths) {
      const double before = std::max(angle - hundredths / 100.0, 0.0);
      const double after = angle + hundredths / 100.0;
      const double radius = model_.radius(after);
      const double power = rise(after) / radius / (std::tan(after + kStep) / std::tan(after) - 1);
      if (after < kWidestAngle && radius > std::abs(model_.radius(before)) && power > 0 && power < 2)
        return after;
    }
    return 0;
  }

  double bisect(Branch range, double radius) const {
    for (int round = 0; round < 40; ++round) {
      const double middle = (range.first + range.last) / 2;
      (model_.radius(middle) < radius ? range.first : range.last) = middle;
    }
    return range.last;
  }

  /// For a radius that no ray reaches.
  double between_branches(double radius) const {
    for (size_t i = 1; i < branches_.size(); ++i) {
      const double from = branches_[i - 1].last, to = branches_[i].first;
      const double low = model_.radius(from), high = model_.radius(to);
      if (low < radius && radius < high) return std::lerp(from, to, (radius - low) / (high - low));
    }
    return branches_.back().last;
  }

  RadialModel model_;
  std::vector<Branch> branches_;
};

}  // namespace cupost::filters::lens
