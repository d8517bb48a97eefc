// The rules of one tap.
#pragma once

#include <list>
#include <set>

#include "cuda/filters/sharing/exchange.hpp"
#include "cuda/filters/sharing/tap_ring.hpp"

namespace cupost::sharing {

class TapExchange final : public Exchange {
 public:
  static constexpr const char* kKind = "tap";
  using OwnRing = TapRing;

  void add(TapRing& ring);
  /// The ring's writer has stopped. Its last frames are still delivered.
  void remove(TapRing& ring);

  /// Nothing if the frame is to be left out.
  std::optional<Ticket> offer(TapRing& ring, const FrameValues& values, const FrameNotes& notes);
  bool is_idle() const { return on_their_way_ == 0; }

  bool has_rings() const override { return !rings_.empty(); }
  void add_peer(UniqueFd socket) override;
  std::vector<pollfd> sockets() const override;
  void advance() override;
  std::optional<Clock::time_point> busy_since() const override;
  void dismiss_rings() override;

 private:
  /// How far a reader has got in a ring.
  struct Place {
    uint64_t next = 0;  ///< as Offer::place
    uint64_t turn = 0;  ///< when it last got a frame of it; 0 for never
  };

  struct Reader {
    Peer peer;
    bool is_own_process;
    bool is_attached = true;
    uint32_t wants = 0;  ///< frames of one step
    /// A reader in the application's process waits for the frames that were offered before it asked.
    uint64_t fresh_from = 0;
    uint64_t dropped = 0;
    std::map<uint32_t, Place> places;              // by ring
    std::set<std::pair<uint32_t, uint32_t>> held;  // ring and buffer
  };

  bool has_readers() const;
  bool holds_frames(const TapRing& ring) const;
  std::optional<uint32_t> take_buffer(TapRing& ring) const;
  void hear(Reader& reader);
  void release(uint32_t ring, uint32_t buffer);
  void open_gates(TapRing& ring);
  bool has_waited_enough(const TapRing& ring, TapRing::Pending& pending);
  void collect_written();
  void keep_newest(TapRing& ring, const Offer& offer);
  static bool has_news(Reader& reader, const TapRing& ring);
  void serve_newest(Reader& reader);
  void deliver(Reader& reader, TapRing& ring, Offer offer);

  std::map<uint32_t, TapRing*> rings_;
  std::list<Reader> readers_;
  size_t on_their_way_ = 0;
  uint64_t delivered_ = 0;
  /// In mode latest: the last step of which a frame is written, and how many are.
  uint64_t newest_step_ = 0, newest_step_size_ = 0;
  /// Mode every holds frames for the first reader, and then for as long as readers keep up. After a
  /// time-out it holds none until a reader stirs, or a stopped one would cost a time-out in every frame.
  bool is_patient_ = true;
  /// The first reader may be the very thread that renders, so frames wait for it in the ring, and not at a
  /// gate.
  bool may_read_itself_ = false;
};

}  // namespace cupost::sharing
