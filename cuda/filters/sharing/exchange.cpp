#include "cuda/filters/sharing/exchange.hpp"

namespace cupost::sharing {

void Exchange::number(Ring& ring) {
  ring.layout.source = ring.layout.ring = ++last_ring_;
  if (ring.camera.key) ring.layout.source = sources_.try_emplace(*ring.camera.key, last_ring_).first->second;
}

Offer Exchange::make_offer(Ring& ring, const FrameValues& values, const FrameNotes& notes) {
  // Windows count as one source here, or each resize would leave an entry.
  uint64_t& last_step = last_steps_[ring.camera.key ? ring.layout.source : 0];
  if (std::exchange(announced_steps_, notes.steps) != notes.steps || last_step == step_) {
    ++step_;
    last_step_size_ = std::exchange(step_size_, 0);
  }
  last_step = step_;
  ++step_size_;
  if (!ring.values || std::exchange(ring.values_serial, notes.values_serial) != notes.values_serial) {
    if (!ring.values || *ring.values != notes.values)
      ring.values = std::make_shared<std::string>(notes.values);
  }
  return {{.ring = ring.layout.ring,
           .number = values.number,
           .sequence = offers_++,
           .timestamp_ns = std::chrono::nanoseconds(Clock::now().time_since_epoch()).count(),
           .time = values.time,
           .tag = notes.tag.value_or(0),
           .has_tag = notes.tag.has_value(),
           .lacks_depth = notes.lacks_depth,
           .step = step_},
          ring.offers++,
          ring.values};
}

}  // namespace cupost::sharing
