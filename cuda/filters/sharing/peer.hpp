// The connection to one reader or server. It never blocks. For one thread at a time.
#pragma once

#include <poll.h>

#include <deque>
#include <map>
#include <memory>

#include "common/files.hpp"
#include "cuda/filters/sharing/ring.hpp"

namespace cupost::sharing {

class Peer {
 public:
  Peer(UniqueFd socket, Hello::Version version);

  pollfd to_watch() const;
  bool is_own_process() const;

  /// After the ring's layout and the frame's values, where it lacks these.
  void send_frame(const Ring& ring, const Offer& offer);
  /// Does nothing for a ring that it was never told of.
  void close_ring(const Ring& ring);
  /// Sends what the socket had no room for.
  void flush();

  /// Nothing if there is none for now, or for good.
  std::optional<Request> hear();
  bool has_hung_up() const { return has_hung_up_; }

 private:
  struct Message {
    std::string bytes;
    std::vector<std::shared_ptr<const UniqueFd>> descriptors;
  };

  template <class Head>
  void send(const Head& head, std::string_view text = {}, decltype(Message::descriptors) descriptors = {});

  UniqueFd socket_;
  std::deque<Message> unsent_;
  std::map<uint32_t, std::shared_ptr<const std::string>> known_rings_;  // with the values last sent
  bool has_hung_up_ = false;
};

/// Whether this process has imported the Python package, and whether this thread of it reads that tap. The
/// package says both by binding a name, since it may have no connection yet.
bool has_python_package();
bool reads_on_thread(const std::string& tap, int thread);

}  // namespace cupost::sharing
