// Other layers that draw over a frame, and whether the filters come before them.
#pragma once

#include <string>
#include <vector>

namespace cupost::cli {

struct Overlay {
  std::string name;
  /// The ways of enabling cupost under which the overlay may be filtered too.
  std::vector<std::string> filtered_under;
};

/// Those that are installed.
std::vector<Overlay> overlays();

}  // namespace cupost::cli
