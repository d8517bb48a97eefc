// The buffers of one tap on one swapchain or image, and the frames on their way into them.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "cuda/filters/tap/protocol.hpp"

namespace cupost::tap {

using Clock = std::chrono::steady_clock;

struct Settings {
  std::string name;
  bool every = false;
  Dtype dtype = Dtype::uint8;
  std::chrono::milliseconds timeout{};
  uint32_t buffers = 0;

  bool operator==(const Settings&) const = default;
};

/// How the writer, which on the GPU is a stream, and the tap's thread tell each other where they are. It lies
/// in memory that both can reach. Each counter holds a frame's ticket, and they all wrap around.
struct Signals {
  static constexpr uint32_t kChoices = 64;

  alignas(64) std::atomic<uint32_t> arrived;  ///< the writer stands at this frame's gate
  alignas(64) std::atomic<uint32_t> written;
  alignas(64) std::atomic<uint32_t> opened;  ///< the gates up to this frame's are open
  /// By ticket: where a frame behind an open gate goes, or 0 if it is dropped.
  std::array<std::atomic<uint64_t>, kChoices> destinations;

  static bool has_reached(const std::atomic<uint32_t>& counter, uint32_t ticket) {
    return static_cast<int32_t>(counter - ticket) >= 0;
  }
};

/// What the writer is to do with a frame. Then it sets Signals::written.
struct Ticket {
  uint32_t number;
  /// 0 where the frame has a gate: set Signals::arrived, wait for Signals::opened, and look there.
  uint64_t destination;
};

/// The writer fills in the first five members, and keeps what they name alive. The rest is the Exchange's.
struct Ring {
  Settings settings;
  RingOpened layout{};
  int memory_fd = -1;
  uint64_t address = 0;
  Signals* signals = nullptr;

  struct Pending {
    uint32_t ticket;
    FrameReady frame;
    enum class State { gated, writing, dropped } state;
    std::optional<Clock::time_point> held_since;
  };

  /// The config has no tap of this name in mode every any more.
  bool is_dismissed = false;
  uint32_t last_ticket = 0;
  std::deque<Pending> pending;
  /// For each buffer: the readers that hold it, plus one while it is being written or is `newest`.
  std::vector<int> uses;
  /// In mode latest, the frame that a reader gets on asking.
  std::optional<FrameReady> newest;

  uint64_t address_of(uint32_t buffer) const { return address + buffer * layout.stride; }

  std::optional<uint32_t> take_buffer() {
    for (uint32_t buffer = 0; buffer < uses.size(); ++buffer) {
      if (uses[buffer] != 0) continue;
      uses[buffer] = 1;
      return buffer;
    }
    return std::nullopt;
  }

  void forget_newest() {
    if (newest) --uses[newest->buffer];
    newest.reset();
  }
};

}  // namespace cupost::tap
