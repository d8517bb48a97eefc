// A tap's ring, and the frames on their way into it.
#pragma once

#include <atomic>
#include <deque>

#include "cuda/filters/sharing/ring.hpp"

namespace cupost::sharing {

/// How the writer, which on the GPU is a stream, and the tap's thread tell each other where they are. It lies
/// in memory that both can reach. Each counter holds a frame's ticket, and they all wrap around.
struct Signals {
  static constexpr uint32_t kChoices = 64;

  alignas(64) std::atomic<uint32_t> arrived;  ///< the writer stands at this frame's gate
  alignas(64) std::atomic<uint32_t> written;
  alignas(64) std::atomic<uint32_t> opened;  ///< the gates up to this frame's are open
  /// By ticket: where a frame behind an open gate goes, or 0 if it is dropped.
  std::array<std::atomic<uint64_t>, kChoices> destinations;
};

/// What the writer is to do with a frame. Then it sets Signals::written.
struct Ticket {
  uint32_t number;
  /// 0 where the frame has a gate: set Signals::arrived, wait for Signals::opened, and look there.
  uint64_t destination;
};

/// The writer fills in `signals` too. The rest is the TapExchange's.
struct TapRing : Ring {
  Signals* signals = nullptr;

  struct Pending {
    uint32_t ticket;
    Offer offer;
    enum class State { gated, writing, dropped } state;
    std::optional<Clock::time_point> held_since;
  };

  /// The config has no tap of this name in mode every any more.
  bool is_dismissed = false;
  uint32_t last_ticket = 0;
  std::deque<Pending> pending;
  /// For each buffer: the readers that hold it, plus one while it is being written or is kept.
  std::vector<int> uses;
  /// In mode latest, the frame that a reader gets on asking. In the others, those that wait for the first
  /// reader.
  std::vector<Offer> kept;

  bool is_in_order() const { return settings.mode != Settings::Mode::latest; }

  std::optional<uint32_t> take_buffer() {
    for (uint32_t buffer = 0; buffer < uses.size(); ++buffer) {
      if (uses[buffer] != 0) continue;
      uses[buffer] = 1;
      return buffer;
    }
    return std::nullopt;
  }

  void forget_kept() {
    for (const Offer& offer : kept) --uses[offer.frame.buffer];
    kept.clear();
  }
};

}  // namespace cupost::sharing
