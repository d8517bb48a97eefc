#include "cuda/filters/sharing/tap_filter.hpp"

#include "cuda/filters/sharing/ring_step.hpp"
#include "cuda/filters/sharing/tap_exchange.hpp"

namespace cupost::sharing {
namespace {

/// On the GPU, a frame that has to wait for the reader waits on the stream, at a word in the host's memory.
/// That keeps the application's thread free, and takes no running kernel.
class TapWriter final : public StepInstance {
 public:
  using OwnExchange = TapExchange;

  TapWriter(const RingPlan& plan, const Context& context)
      : buffers_(plan, context, ring_),
        signals_(host_memory(sizeof(Signals), context, "making the signals of " + plan.settings.name)),
        fetch_(context.get()) {
    signals_->descriptor.reset();
    ring_.signals = new (signals_->host) Signals{};
    outlet_.emplace(ring_);
  }

  std::chrono::milliseconds longest_hold() const override {
    return ring_.settings.mode == Settings::Mode::every ? ring_.settings.timeout + kLateness
                                                        : std::chrono::milliseconds();
  }

  void run(const StepArguments& frame, const FrameNotes& notes, StepStream* stream) override {
    const std::optional<Ticket> ticket = outlet_->offer(frame.values, notes);
    if (!ticket) return;
    const SignalWriter signal{*signals_, stream, *outlet_};
    Signals& signals = *ring_.signals;
    if (ticket->destination == 0) {
      signal.write(&signals.arrived, ticket->number);
      signal.wait_for(&signals.opened, ticket->number);
      fetch_(
          {signal.address_of(&signals.destinations[ticket->number % Signals::kChoices]), buffers_.scratch()},
          stream);
    }
    buffers_.fill(frame, ticket->destination, buffers_.scratch(), stream);
    signal.write(&signals.written, ticket->number);
  }

 private:
  TapRing ring_;
  Buffers buffers_;
  std::unique_ptr<SharedMemory> signals_;
  texel::Runner<texel::FetchBuffer> fetch_;
  std::optional<Outlet<TapExchange>> outlet_;
};

}  // namespace

void plan_tap(const Filter& filter, GraphBuilder& builder) {
  builder.add_stream_step(std::make_shared<RingStep<TapWriter>>(RingPlan(filter, builder)));
}

}  // namespace cupost::sharing
