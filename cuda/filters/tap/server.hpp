// A tap's socket and thread. All rings of one name in a process share them. Thread safe.
#pragma once

#include <memory>

#include "cuda/filters/tap/ring.hpp"
#include "cuda/graph/frame_format.hpp"

namespace cupost::tap {

class Server;

/// Offers a ring to the readers of its name for as long as it lives. The readers stay attached between one
/// ring and the next, so only the application's end ends their loop.
class Outlet {
 public:
  /// While another process has the name, frames are left out and the log says so. Throws Error.
  explicit Outlet(Ring& ring);
  ~Outlet();
  Outlet(const Outlet&) = delete;
  Outlet& operator=(const Outlet&) = delete;

  /// Does not block. Nothing if the frame is to be left out.
  std::optional<Ticket> offer(const FrameValues& values);

  /// For a writer on the host: waits at the ticket's gate, and gives its destination.
  uint64_t pass_gate(const Ticket& ticket);
  /// For a writer on the host.
  void finish(const Ticket& ticket);

 private:
  Ring& ring_;
  std::shared_ptr<Server> server_;
};

/// While false, no tap in the process holds a frame back. Takes no lock.
void allow_waiting(bool allowed);

/// The rings that have this name now hold no frame back any more. Later ones do.
void dismiss_rings(const std::string& name);

}  // namespace cupost::tap
