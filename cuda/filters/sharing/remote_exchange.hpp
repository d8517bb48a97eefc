// The rules of one remote. RemoteSignals has its protocol.
#pragma once

#include <atomic>

#include "cuda/filters/sharing/exchange.hpp"

namespace cupost::sharing {

/// The writer fills in `signals` too. The rest is the RemoteExchange's.
struct RemoteRing : Ring {
  RemoteSignals* signals = nullptr;

  struct Pending {
    Offer offer;
    bool is_awaited;  ///< by the layer's stream
    bool is_sent = false;
    std::optional<Clock::time_point> ready_since;
  };

  bool is_dismissed = false;
  uint32_t last_ticket = 0;
  uint32_t last_awaited = 0;
  /// What the server has yet to be done with.
  std::deque<Pending> pending;
  /// The layer's stream may stand at any gate up to this one, and is to be let through.
  std::optional<uint32_t> forced_gate;
  Clock::time_point forced_at;
};

struct RemoteTicket {
  uint32_t number;  ///< 0 if the frame does not go to the server
  bool is_awaited;
};

class RemoteExchange final : public Exchange {
 public:
  static constexpr const char* kKind = "remote";
  using OwnRing = RemoteRing;

  void add(RemoteRing& ring);
  void remove(RemoteRing& ring);

  /// Nothing if the frame goes on as it is.
  std::optional<RemoteTicket> offer(RemoteRing& ring, const FrameValues& values, const FrameNotes& notes);
  bool is_idle() const { return !busy_since(); }

  /// What the server has asked for, for frames of this size.
  Extent result_size(Extent frame) const;
  /// Whether that has changed in any remote since the last call.
  static bool have_sizes_changed() { return has_new_sizes_.exchange(false); }

  bool has_rings() const override { return !rings_.empty(); }
  void add_peer(UniqueFd socket) override;
  std::vector<pollfd> sockets() const override;
  void advance() override;
  std::optional<Clock::time_point> busy_since() const override;
  void dismiss_rings() override;

 private:
  void hear();
  void lose_server();
  void send_ready(RemoteRing& ring);
  void check_times(RemoteRing& ring);
  /// No result that is due counts, and no frame waits for one.
  void give_up();
  static void give_up(RemoteRing& ring);
  void say_once(const std::string& message);

  static inline std::atomic<bool> has_new_sizes_ = false;

  std::string name_;
  std::vector<RemoteRing*> rings_;
  std::optional<Peer> server_;
  /// Frames wait for the first server, and then for as long as it keeps time. Otherwise it gets one frame
  /// after the other, for which nothing waits, until it is done with one in time.
  bool is_patient_ = true;
  std::vector<std::string> said_;  // since the server came
  std::map<std::pair<uint32_t, uint32_t>, Extent> result_sizes_;
};

}  // namespace cupost::sharing
