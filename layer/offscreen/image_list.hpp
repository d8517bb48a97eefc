// The text of `cupost run --list-images`. Thread safe.
#pragma once

#include "layer/offscreen/matching.hpp"
#include "layer/tracking/tracked_image.hpp"

namespace cupost::offscreen {

struct ListedImage {
  uint64_t number;
  uint32_t index;  ///< as a rule with the image's size and format counts
  ImageFacts facts;
  std::string name;
  uint64_t times_written;
  uint64_t times_read_back;
  bool host_visible;
  const char* note_unfiltered_read_back;  ///< why `readback` cannot follow one of its read-backs, or null
};

/// A row for each image, and under it what stands in the way of filtering that.
std::string image_table(std::span<const ListedImage> images);

/// A rule for each image that is likely to be the application's output.
std::string suggested_rules(std::span<const ListedImage> images);

}  // namespace cupost::offscreen
