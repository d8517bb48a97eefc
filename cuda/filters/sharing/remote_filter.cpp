#include "cuda/filters/sharing/remote_filter.hpp"

#include <cmath>

#include "cuda/filters/sharing/remote_exchange.hpp"
#include "cuda/filters/sharing/ring_step.hpp"

namespace cupost::sharing {
namespace {

class RemoteWriter final : public StepInstance {
 public:
  using OwnExchange = RemoteExchange;

  RemoteWriter(const RingPlan& plan, const Context& context)
      : buffers_(plan, context, ring_),
        signals_(host_memory(sizeof(RemoteSignals), context, "making the signals of " + plan.settings.name)),
        choose_(context.get()),
        take_(context.get()),
        taking_{.width = int(plan.result_size->width),
                .height = int(plan.result_size->height),
                .input_width = int(plan.format.width),
                .input_height = int(plan.format.height),
                .array = plan.array(*plan.result_size)} {
    ring_.signals = new (signals_->host) RemoteSignals{};
    ring_.descriptors.push_back(signals_->descriptor);
    outlet_.emplace(ring_);
  }

  std::chrono::milliseconds longest_hold() const override {
    return ring_.settings.has_latency ? std::chrono::milliseconds() : ring_.settings.timeout + kLateness;
  }

  void run(const StepArguments& frame, const FrameNotes& notes, StepStream* stream) override {
    const std::optional<RemoteTicket> ticket = outlet_->offer(frame.values, notes);
    const bool has_result = ticket && (ticket->is_awaited || ring_.settings.has_latency);
    const SignalWriter signal{*signals_, stream, *outlet_};
    RemoteSignals& signals = *ring_.signals;
    const auto choose = [&](uint32_t wanted) {
      choose_({signal.address_of(&signals.committed), signal.address_of(&signals.voided),
               signal.address_of(signals.lost.data()), signal.address_of(&signals.passed), wanted,
               ring_.layout.buffers, ring_.address + ring_.layout.result.offset, ring_.layout.stride,
               buffers_.scratch()},
              stream);
    };

    // Before the server has this frame, or a quick one would make the latency waver.
    if (has_result && !ticket->is_awaited) choose(0);
    if (ticket && ticket->number != 0) {
      buffers_.fill(frame, ring_.address_of(ticket->number % texel::ChooseResult::kMostBuffers), 0, stream);
      signal.write(&signals.ready, ticket->number);
    }
    if (has_result && ticket->is_awaited) {
      signal.wait_for(&signals.gate, ticket->number);
      choose(ticket->number);
    }
    taking_.input = frame.input;
    taking_.output = frame.output;
    taking_.chosen = has_result ? buffers_.scratch() : 0;
    take_(taking_, stream);
  }

 private:
  RemoteRing ring_;
  Buffers buffers_;
  std::unique_ptr<SharedMemory> signals_;
  texel::Runner<texel::ChooseResult> choose_;
  texel::Runner<texel::TakeResult> take_;
  texel::TakeResult taking_;
  std::optional<Outlet<RemoteExchange>> outlet_;
};

Extent result_size(const Filter& filter, Extent frame) {
  const double scale = filter.precise("scale");
  const auto scaled = [scale](uint32_t side) {
    return static_cast<uint32_t>(std::max(1.0, std::nearbyint(side * scale)));
  };
  if (scale != 0) return {scaled(frame.width), scaled(frame.height)};
  return Server::named<RemoteExchange>(name_of(filter))
      ->with<RemoteExchange>([frame](const RemoteExchange& exchange) { return exchange.result_size(frame); });
}

}  // namespace

void plan_remote(const Filter& filter, GraphBuilder& builder) {
  const Extent size = result_size(filter, builder.format().size());
  builder.add_stream_step(std::make_shared<RingStep<RemoteWriter>>(RingPlan(filter, builder, size)), size);
}

bool have_result_sizes_changed() { return RemoteExchange::have_sizes_changed(); }

}  // namespace cupost::sharing
