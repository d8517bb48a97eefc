// The socket and the thread of a tap or a remote. All rings of one kind and name in a process share them.
// Thread safe.
#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

#include "common/signals.hpp"
#include "cuda/filters/sharing/exchange.hpp"

namespace cupost::sharing {

/// The listener and the thread exist only while there are rings, since the layer may then be unloaded.
class Server {
 public:
  using MakeExchange = std::unique_ptr<Exchange> (*)();

  /// It lasts as long as the process.
  template <class OwnExchange>
  static std::shared_ptr<Server> named(const std::string& name) {
    return named(OwnExchange::kKind, name,
                 []() -> std::unique_ptr<Exchange> { return std::make_unique<OwnExchange>(); });
  }

  Server(const char* kind, std::string name, std::unique_ptr<Exchange> exchange);

  /// Each calls its function under the lock. While another process has the name, the log says so.
  void add_ring(const std::function<void()>& add);
  void remove_ring(const std::function<void()>& remove);

  /// Returns body(exchange), under the lock. Not for an orphan.
  template <class OwnExchange, class Body>
  auto with(Body body) {
    // A signal handler may end its thread, fork or exit, so none may run while the thread has the lock.
    const SignalsDeferred deferred;
    const std::lock_guard lock(state_mutex());
    update_waiting();
    return body(static_cast<OwnExchange&>(*exchange_));
  }
  /// Only within the functions that add and remove.
  Exchange& exchange() { return *exchange_; }

  /// For a thread of the layer's. The condition is asked under the lock, after each of the server's rounds.
  void wait(const std::function<bool()>& condition);
  /// Not under the lock, since a thread can be cancelled here.
  void wake() const;

  /// Whether this is a copy that a fork has made. It has no thread, and its state may be half written.
  bool is_orphan() const;
  /// In the child of a fork, which would otherwise keep the name taken and the peers waiting.
  void close_descriptors();

 private:
  static std::shared_ptr<Server> named(const char* kind, const std::string& name, MakeExchange make_exchange);
  static std::mutex& state_mutex();

  void update_waiting();
  /// Returns errno, or 0.
  int take_name();
  /// False if it should be tried again only after a rest.
  bool admit_peers();
  void serve();

  const char* kind_;
  const std::string name_;
  const unsigned generation_;
  std::unique_ptr<Exchange> exchange_;
  std::condition_variable advanced_;
  UniqueFd listener_;
  Clock::time_point next_try_;
  UniqueFd alarm_;
  std::thread thread_;
};

/// Offers a ring under its name for as long as it lives. Peers stay attached between one ring and the next,
/// so only the application's end ends their loop.
template <class OwnExchange>
class Outlet {
 public:
  /// Throws Error.
  explicit Outlet(typename OwnExchange::OwnRing& ring)
      : ring_(ring), server_(Server::named<OwnExchange>(ring.settings.name)) {
    server_->add_ring([this] { exchange().add(ring_); });
  }
  ~Outlet() {
    server_->remove_ring([this] { exchange().remove(ring_); });
  }
  Outlet(const Outlet&) = delete;
  Outlet& operator=(const Outlet&) = delete;

  /// Does not block. Nothing if the frame is to be left out.
  auto offer(const FrameValues& values, const FrameNotes& notes = {}) {
    decltype(exchange().offer(ring_, values, notes)) ticket;
    if (server_->is_orphan()) return ticket;
    const bool was_idle = server_->template with<OwnExchange>([&](OwnExchange& own) {
      const bool is_idle = own.is_idle();
      ticket = own.offer(ring_, values, notes);
      return is_idle;
    });
    if (ticket && was_idle) server_->wake();
    return ticket;
  }

  // For a writer on the host.
  void advance() {
    server_->template with<Exchange>([](Exchange& own) { own.advance(); });
  }
  void wait(const std::function<bool()>& condition) { server_->wait(condition); }

 private:
  OwnExchange& exchange() { return static_cast<OwnExchange&>(server_->exchange()); }

  typename OwnExchange::OwnRing& ring_;
  std::shared_ptr<Server> server_;
};

/// While false, no tap or remote in the process holds a frame back. Takes no lock, and wakes no thread: while
/// a frame waits, that looks every few milliseconds.
void allow_waiting(bool allowed);

/// For a reload, with all filters of the old config and of the new: ends the waits of each tap and remote
/// that no longer holds frames back. Call it before preparing the new chains, which may wait for a stream
/// that is held.
void end_obsolete_waits(const Chain& before, const Chain& after);

}  // namespace cupost::sharing
