// Camera calibrations as OpenCV, ROS and Kalibr write them. Thread safe.
#pragma once

#include <map>
#include <optional>

#include "cuda/graph/filter.hpp"
#include "cuda/graph/frame_format.hpp"

namespace cupost::filters::lens {

constexpr size_t kLargestCalibration = size_t{1} << 20;

struct Calibration final : Asset {
  bool is_fisheye = false;
  /// By the names of the filter's parameters.
  std::map<std::string, double, std::less<>> values;
  std::optional<Extent> size;  ///< that those refer to
};

/// `camera` may be empty if the file has only one. `is_fisheye` counts where the file names no model. Throws
/// an Error that names the file, the line and the cause.
std::shared_ptr<const Calibration> read_calibration(const std::string& path, const std::string& camera,
                                                    bool is_fisheye);

}  // namespace cupost::filters::lens
