// What a tap or a remote is told by its filter. Thread safe.
#pragma once

#include <chrono>

#include "cuda/filters/sharing/protocol.hpp"
#include "cuda/graph/filter.hpp"

namespace cupost::sharing {

struct Settings {
  enum class Mode { latest, every, queue };

  Settings() = default;
  /// `pixels` are those of the frames.
  Settings(const Filter& filter, PixelFormat pixels);

  bool operator==(const Settings&) const = default;

  std::string name;
  std::chrono::milliseconds timeout{};
  Mode mode = Mode::latest;  ///< of a tap
  bool has_latency = false;  ///< of a remote
  bool has_fixed_scale = false;
  uint32_t buffers = 1;

  Dtype dtype = Dtype::uint8;
  std::string channels = "rgba";
  bool is_planar = false;
  std::array<float, 3> mean{}, deviation{1, 1, 1};
  bool is_on_host = false;
};

/// The filter's name, with this process's id in the place of {pid}.
std::string name_of(const Filter& filter);

/// `own`, and after them the parameters that say what the arrays are like.
std::vector<Parameter> with_array_parameters(std::vector<Parameter> own);

/// As FilterType::load.
std::shared_ptr<const Asset> check_settings(const Filter& filter);

}  // namespace cupost::sharing
