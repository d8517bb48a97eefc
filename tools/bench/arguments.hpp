// The benchmark's command line.
#pragma once

#include "tools/bench/measurement.hpp"

namespace cupost::bench {

struct Arguments {
  Options options;
  bool json = false;
  /// The text to print in place of measuring, if it was asked for.
  std::string help;
  // Between this program and the copies of itself that it starts.
  std::string client;
  bool srgb = false;
  uint32_t cameras = 0;
};

/// Throws for wrong usage.
Arguments parse_arguments(int count, char** words);

}  // namespace cupost::bench
