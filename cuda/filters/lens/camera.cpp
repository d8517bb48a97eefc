#include "cuda/filters/lens/camera.hpp"

#include <deque>

#include "common/fork.hpp"
#include "cuda/filters/lens/calibration.hpp"
#include "cuda/filters/lens/radial_model.hpp"

namespace cupost::filters::lens {

/// RadialProjection::stretch for one model, up to some radius.
struct Stretch {
  RadialModel model;
  double wanted_radius;
  double step;
  std::vector<float> factors;
};

namespace {

constexpr std::array kPinholeOnly{"k5", "k6", "p1", "p2", "s1", "s2", "s3", "s4", "tau_x", "tau_y"};

/// A table takes milliseconds, and a chain is planned again for each camera and for any filter's new value.
std::shared_ptr<const Stretch> stretch_for(const RadialModel& model, double radius) {
  constexpr size_t kKept = 256;
  auto& recent = per_process<std::deque<std::shared_ptr<const Stretch>>>();
  {
    const ForkLock lock;
    for (const auto& known : recent) {
      if (known->model == model && known->wanted_radius == radius) return known;
    }
  }
  const RadialInverse inverse(model);
  const double step = std::clamp(inverse.reach(), 1e-9, radius) / kSteps;
  const auto made = std::make_shared<Stretch>(Stretch{model, radius, step, {1}});
  for (int i = 1; i <= kSteps + 1; ++i) {
    made->factors.push_back(static_cast<float>(std::tan(inverse.angle_of(i * step)) / (i * step)));
  }
  const ForkLock lock;
  if (recent.size() == kKept) recent.pop_back();
  return recent.emplace_front(made);
}

/// The filter's values, and its file's for those that are at their defaults.
class Values {
 public:
  Values(const Filter& filter, const Calibration* file) : filter_(filter), file_(file) {}

  bool is_fisheye() const { return file_ ? file_->is_fisheye : filter_.text("model") == "fisheye"; }

  /// Nothing unless one of the two sets it. `scaled` takes a file's value to the result's pixels.
  template <class Scale = std::identity>
  std::optional<double> find(const std::string& name, double unset = 0, Scale scaled = {}) const {
    if (filter_.precise(name) != unset) return filter_.precise(name);
    if (file_ == nullptr || !file_->values.contains(name)) return std::nullopt;
    return scaled(file_->values.at(name));
  }
  double operator[](const std::string& name) const { return find(name).value_or(0); }

 private:
  const Filter& filter_;
  const Calibration* file_;
};

Extent result_size(const Filter& filter, Extent frame, Extent proportions) {
  const double width = filter.precise("width"), height = filter.precise("height");
  if (width == 0 && height == 0) return frame;
  const double aspect = static_cast<double>(proportions.width) / proportions.height;
  const auto side = [](double length) {
    return static_cast<uint32_t>(std::clamp(std::nearbyint(length), 1.0, 1e6));
  };
  return {side(width != 0 ? width : height * aspect), side(height != 0 ? height : width / aspect)};
}

/// A place among pixels, after they have been scaled.
double moved(double centre, double scale) { return (centre + 0.5) * scale - 0.5; }

Projection other_terms(const Values& values) {
  Projection terms{};
  bool has_small_terms = false;
  for (const auto& [name, term] : {std::pair("p1", &terms.p1),
                                   {"p2", &terms.p2},
                                   {"s1", &terms.s1},
                                   {"s2", &terms.s2},
                                   {"s3", &terms.s3},
                                   {"s4", &terms.s4}}) {
    *term = static_cast<float>(values[name]);
    has_small_terms = has_small_terms || *term != 0;
  }
  terms.rounds = has_small_terms ? 12 : 1;

  // OpenCV's homography is [a 0 0; b c 0; d e f].
  const double x = values["tau_x"], y = values["tau_y"];
  const double a = std::cos(x), b = -std::sin(x) * std::sin(y), c = std::cos(y);
  const double d = std::sin(y), e = -std::sin(x) * std::cos(y), f = a * c;
  terms.t00 = static_cast<float>(f / a);
  terms.t10 = static_cast<float>(-b);
  terms.t11 = static_cast<float>(f / c);
  terms.t20 = static_cast<float>((b * e - c * d) / f);
  terms.t21 = static_cast<float>(-e / c);
  return terms;
}

}  // namespace

std::shared_ptr<const Asset> load(const Filter& filter) {
  const std::string& path = filter.text("file");
  const bool wants_fisheye = filter.text("model") == "fisheye";
  if (path.empty() && !filter.text("camera").empty())
    fail("camera picks one from a file, and there is no file");
  const auto file = path.empty() ? nullptr : read_calibration(path, filter.text("camera"), wants_fisheye);
  if (file && wants_fisheye && !file->is_fisheye)
    fail("{} is of a pinhole camera, and model says fisheye", path);
  for (const char* name : kPinholeOnly) {
    if (Values(filter, file.get()).is_fisheye() && filter.precise(name) != 0) {
      fail("the fisheye model has k1 to k4 only, and no {}", name);
    }
  }
  return file;
}

Camera::Camera(const Filter& filter, Extent frame)
    : frame_(frame), margin_(filter.text("border") == "clamp" ? 1e30F : 1) {
  const auto* const file = static_cast<const Calibration*>(filter.asset.get());
  const std::optional<Extent> calibrated = file ? file->size : std::nullopt;
  const Values values(filter, file);
  size_ = result_size(filter, frame, calibrated.value_or(frame));
  const double width = size_.width, height = size_.height;
  const double across = width / calibrated.value_or(size_).width,
               down = height / calibrated.value_or(size_).height;
  own_.fx = values.find("fx", 0, [&](double length) { return length * across; }).value_or(width / 2);
  own_.fy = values.find("fy", 0, [&](double length) { return length * down; }).value_or(own_.fx);
  own_.cx =
      values.find("cx", -1, [&](double centre) { return moved(centre, across); }).value_or((width - 1) / 2);
  own_.cy =
      values.find("cy", -1, [&](double centre) { return moved(centre, down); }).value_or((height - 1) / 2);
  terms_ = other_terms(values);

  const RadialModel model(values.is_fisheye(), {values["k1"], values["k2"], values["k3"], values["k4"],
                                                values["k5"], values["k6"]});
  const double corner = std::hypot((std::abs(own_.cx - width / 2) + width / 2 + 1) / own_.fx,
                                   (std::abs(own_.cy - height / 2) + height / 2 + 1) / own_.fy);
  // The margin is for the other terms, which move points past the corner.
  stretch_ = stretch_for(model, (values["tau_x"] != 0 || values["tau_y"] != 0 ? 4 : 1.5) * corner);

  const bool is_centered = filter.boolean("centered");
  zoom_ = std::holds_alternative<double>(filter.value("zoom")) ? filter.precise("zoom")
                                                               : fitting_zoom(is_centered);
  source_ = source_at(zoom_, is_centered);
  is_neutral_ = model.is_neutral() && is_radial() && zoom_ == 1 && size_ == frame && !is_centered;
}

Intrinsics Camera::source_at(double zoom, bool is_centered) const {
  const double across = static_cast<double>(frame_.width) / size_.width;
  const double down = static_cast<double>(frame_.height) / size_.height;
  const double fx = own_.fx * across / zoom, fy = own_.fy * down / zoom;
  if (!is_centered) return {fx, fy, moved(own_.cx, across), moved(own_.cy, down)};
  return {std::min(fx, fy), std::min(fx, fy), (frame_.width - 1) / 2.0, (frame_.height - 1) / 2.0};
}

/// A place's distance from the principal point goes with 1 / zoom. The picture's edge lies farthest out,
/// unless the rays end before it; a grid finds those.
double Camera::fitting_zoom(bool is_centered) {
  source_ = source_at(1, is_centered);
  const Projection whole = projection({reinterpret_cast<Address>(stretch().data())});
  const auto needed = [](double place, double centre, uint32_t side) {
    return std::abs(place - centre) / std::max(place < centre ? centre : side - 1 - centre, 1e-3);
  };
  constexpr uint32_t kCells = 32;
  double zoom = 0.1;
  for (uint32_t i = 0; i < (kCells + 1) * (kCells + 1); ++i) {
    const auto x = static_cast<int>(i % (kCells + 1) * (size_.width - 1) / kCells);
    const auto y = static_cast<int>(i / (kCells + 1) * (size_.height - 1) / kCells);
    const Place place = whole.source_of({x, y});
    if (!place.is_reached) continue;
    zoom = std::max(
        {zoom, needed(place.column, source_.cx, frame_.width), needed(place.row, source_.cy, frame_.height)});
  }
  return std::min(zoom, kMostZoom);
}

const std::vector<float>& Camera::stretch() const { return stretch_->factors; }

Projection Camera::projection(Table<float> stretch) const {
  const auto single = [](double value) { return static_cast<float>(value); };
  Projection all = terms_;
  all.radial = {stretch,
                single(1 / stretch_->step),
                1 / single(own_.fx),
                1 / single(own_.fy),
                single(own_.cx),
                single(own_.cy),
                single(source_.fx),
                single(source_.fy),
                single(source_.cx),
                single(source_.cy),
                margin_};
  all.source_width = static_cast<short>(frame_.width);
  all.source_height = static_cast<short>(frame_.height);
  return all;
}

}  // namespace cupost::filters::lens
