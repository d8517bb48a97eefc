// Which of the images that fit a match is which camera. Each living image has a slot, and a new one gets the
// first that is free, so an engine that builds its cameras again finds them as they were. For one thread at a
// time.
#pragma once

#include <set>

#include "layer/config/config.hpp"

namespace cupost::offscreen {

class Slots {
 public:
  explicit Slots(const ImageMatch& match) : match_(match), first_(match.every ? match.index.value_or(0) : 0) {
    if (match.index && !match.every) first_.reset();
  }

  /// Whether an image's place among the others matters, so that each must have one.
  bool are_counted() const { return match_.index || match_.every; }

  uint32_t take() {
    const uint32_t slot = free_.empty() ? end_++ : free_.extract(free_.begin()).value();
    if (!first_ && made_++ == match_.index) first_ = slot;
    return slot;
  }
  void give_back(uint32_t slot) { free_.insert(slot); }

  /// Its camera's number; nothing if the match passes it over.
  std::optional<uint32_t> camera_in(uint32_t slot) const {
    if (!are_counted()) return slot / match_.alternate;
    const uint32_t place = match_.every ? slot % *match_.every : slot;
    if (!first_ || place - *first_ >= match_.alternate) return std::nullopt;
    return match_.every ? slot / *match_.every : 0;
  }

  /// Whether the image that `index` picked has gone without a successor, while later ones live.
  bool is_bereft() const {
    return match_.index && !match_.every && first_ && free_.contains(*first_) &&
           std::cmp_less(std::distance(free_.lower_bound(*first_), free_.end()), end_ - *first_);
  }

 private:
  const ImageMatch& match_;
  std::optional<uint32_t> first_;  // of the slots that it picks
  std::set<uint32_t> free_;        // below the end
  uint32_t end_ = 0;
  uint64_t made_ = 0;
};

}  // namespace cupost::offscreen
