// The table of `cupost run --list-images`. Thread safe.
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
  uint64_t times_shown;

  bool is_drawn() const { return times_written != 0 && facts.is_drawable(); }
  bool is_output() const { return times_read_back != 0 || times_shown != 0; }
};

/// A row for each image, and under it what stands in the way of filtering that. What is shown or read back
/// comes first. Unless `is_unfolded`, a long list has one row for images that are alike, and leaves textures
/// out.
std::string image_table(std::span<const ListedImage> images, bool is_unfolded);

}  // namespace cupost::offscreen
