// The buffers of one tap or remote on one swapchain or image, as its exchange knows them.
#pragma once

#include "common/files.hpp"
#include "cuda/filters/sharing/settings.hpp"
#include "cuda/graph/stream_step.hpp"

namespace cupost::sharing {

using Clock = std::chrono::steady_clock;

/// A frame that has reached a ring.
struct Offer {
  FrameReady frame;
  uint64_t place;  ///< among the ring's offers
  std::shared_ptr<const std::string> values;

  Clock::time_point time() const { return Clock::time_point(std::chrono::nanoseconds(frame.timestamp_ns)); }
};

/// Its owner fills in the first five members, and keeps what they name alive.
struct Ring {
  Settings settings;
  CameraName camera;
  RingOpened layout{};
  std::vector<std::shared_ptr<const UniqueFd>> descriptors;
  Address address = 0;

  uint64_t offers = 0;
  uint64_t values_serial = 0;
  std::shared_ptr<const std::string> values;

  Address address_of(uint32_t buffer) const { return address + buffer * layout.stride; }
};

}  // namespace cupost::sharing
