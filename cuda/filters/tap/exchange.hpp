// The rules of one tap: which frame goes into which buffer and to which reader, and when the application is
// held back. It never blocks, and knows nothing of CUDA. For one thread at a time.
#pragma once

#include <list>

#include "common/files.hpp"
#include "cuda/filters/tap/ring.hpp"
#include "cuda/graph/frame_format.hpp"

namespace cupost::tap {

class Exchange {
 public:
  void add(Ring& ring);
  /// The ring's writer has stopped. Its last frames are still delivered.
  void remove(Ring& ring);
  bool has_rings() const { return !rings_.empty(); }

  /// The present rings hold no frame back from now on.
  void dismiss_rings();
  /// While false, no ring holds a frame back.
  void allow_waiting(bool allowed) { may_wait_ = allowed; }

  /// Nothing if the frame is to be left out.
  std::optional<Ticket> offer(Ring& ring, const FrameValues& values);

  void add_reader(UniqueFd socket);
  bool has_readers() const;
  std::vector<int> sockets() const;

  /// Hears the readers, opens gates and delivers what has been written.
  void advance();

  /// Since when the oldest frame has been on its way. A stream cannot wake a thread without stalling, so
  /// while there is one, advance() has to be called often.
  std::optional<Clock::time_point> busy_since() const;

 private:
  struct Reader {
    UniqueFd socket;
    uint64_t first_sequence = 0;
    uint64_t next_sequence = 0;
    uint64_t delivered = 0;
    bool is_attached = true;
    bool wants = false;
    std::vector<uint32_t> known_rings;
    std::vector<std::pair<uint32_t, uint32_t>> held;  // ring and buffer
  };

  Ring* find_ring(uint32_t id) const;
  bool holds_frames(const Ring& ring) const;
  std::optional<uint32_t> take_buffer(Ring& ring) const;
  /// False once the reader has hung up.
  bool hear(Reader& reader);
  void release(uint32_t ring, uint32_t buffer);
  void open_gates(Ring& ring);
  bool has_waited_enough(const Ring& ring, Ring::Pending& pending);
  void collect_written();
  void serve_newest(Reader& reader, const Ring* only = nullptr);
  void deliver(Reader& reader, Ring& ring, FrameReady frame);

  std::vector<Ring*> rings_;
  std::list<Reader> readers_;
  uint32_t last_ring_ = 0;
  uint64_t offered_ = 0;
  uint64_t delivered_ = 0;
  /// Mode every holds frames for the first reader, and then for as long as readers keep up. After a
  /// time-out it holds none until a reader stirs, or a stopped one would cost a time-out in every frame.
  bool is_patient_ = true;
  bool may_wait_ = true;
};

}  // namespace cupost::tap
