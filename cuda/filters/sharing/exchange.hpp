// What the exchanges of taps and remotes have in common. An exchange holds the rules of one name: which frame
// goes where, and when the application is held back. It never blocks, and knows nothing of CUDA. For one
// thread at a time.
#pragma once

#include "cuda/filters/sharing/peer.hpp"

namespace cupost::sharing {

class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual bool has_rings() const = 0;
  virtual void add_peer(UniqueFd socket) = 0;
  virtual std::vector<pollfd> sockets() const = 0;

  /// Hears the peers, opens gates, and hands over what has been written.
  virtual void advance() = 0;
  /// Since when the oldest frame has been on its way. A stream cannot wake a thread without stalling, so
  /// while there is one, advance() has to be called often.
  virtual std::optional<Clock::time_point> busy_since() const = 0;

  /// The present rings hold no frame back from now on.
  virtual void dismiss_rings() = 0;
  /// While false, no ring holds a frame back.
  bool may_wait = true;

 protected:
  /// Gives a new ring its number and its source.
  void number(Ring& ring);
  /// Counts a frame.
  Offer make_offer(Ring& ring, const FrameValues& values, const FrameNotes& notes);
  uint64_t offers() const { return offers_; }
  uint64_t size_of_step(uint64_t step) const { return step == step_ ? step_size_ : last_step_size_; }

 private:
  uint32_t last_ring_ = 0;
  std::map<uint64_t, uint32_t> sources_;     // by CameraName::key
  std::map<uint32_t, uint64_t> last_steps_;  // by source
  uint64_t offers_ = 0;
  uint64_t announced_steps_ = 0;
  uint64_t step_ = 1, step_size_ = 0, last_step_size_ = 0;
};

}  // namespace cupost::sharing
