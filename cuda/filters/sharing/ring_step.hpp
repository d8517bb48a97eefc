// What the stream steps of taps and remotes have in common.
#pragma once

#include "cuda/filters/sharing/buffers.hpp"
#include "cuda/filters/sharing/server.hpp"

namespace cupost::sharing {

/// The server's thread notices a time-out so much too late.
constexpr std::chrono::milliseconds kLateness{50};

/// `Instance` is made from the plan and the context.
template <class Instance>
class RingStep final : public StreamStep {
 public:
  explicit RingStep(RingPlan plan) : plan_(std::move(plan)) {}

  std::string description() const override {
    return Instance::OwnExchange::kKind + (' ' + plan_.settings.name);
  }
  bool is_user_code() const override { return false; }
  bool writes() const override { return plan_.result_size.has_value(); }
  bool reads_planes() const override { return true; }
  size_t bytes_needed(const FrameFormat& /*format*/) const override { return plan_.bytes_needed(); }

  bool is_like(const StreamStep& other) const override {
    const auto* const same = dynamic_cast<const RingStep*>(&other);
    return same != nullptr && same->plan_ == plan_;
  }

  std::unique_ptr<StepInstance> start(const FrameFormat& /*format*/, const Context& context) const override {
    return std::make_unique<Instance>(plan_, context);
  }

 private:
  const RingPlan plan_;
};

/// Writes and awaits the words in a ring's signals, in a frame's order: on its stream, or without one at
/// once.
template <class OwnExchange>
struct SignalWriter {
  const SharedMemory& signals;
  StepStream* stream;
  Outlet<OwnExchange>& outlet;

  Address address_of(const void* word) const {
    return signals.address + (reinterpret_cast<Address>(word) - reinterpret_cast<Address>(signals.host));
  }

  void write(void* word, uint32_t ticket) const {
    if (stream != nullptr) return stream->write_word(address_of(word), ticket);
    std::atomic_ref(*static_cast<uint32_t*>(word)) = ticket;
    outlet.advance();
  }

  void wait_for(void* word, uint32_t ticket) const {
    if (stream != nullptr) return stream->wait_for_word(address_of(word), ticket);
    outlet.wait([=] { return has_reached(std::atomic_ref(*static_cast<uint32_t*>(word)), ticket); });
  }
};

template <class OwnExchange>
SignalWriter(const SharedMemory&, StepStream*, Outlet<OwnExchange>&) -> SignalWriter<OwnExchange>;

}  // namespace cupost::sharing
