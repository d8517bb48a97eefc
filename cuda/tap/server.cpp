#include "cuda/tap/server.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>

#include "cuda/base/sockets.hpp"
#include "cuda/base/thread.hpp"
#include "cuda/tap/exchange.hpp"

namespace cupost::tap {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostReaders = 64;

/// Guards every server's state. It is never held across a wait, so fork() can take it.
constinit std::mutex state_mutex;
/// Held while a ring comes or goes, which may start or join a thread. Taken before the other.
constinit std::mutex membership_mutex;

UniqueFd listen_as(const std::string& name) {
  const AbstractAddress address(formatted("cupost/tap/{}/{}", geteuid(), name));
  UniqueFd listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!listener || bind(listener.get(), address.get(), address.size()) != 0 ||
      listen(listener.get(), kMostReaders) != 0) {
    if (errno == EADDRINUSE) fail("tap {}: another process has a tap of that name; give each its own", name);
    fail("tap {}: cannot open its socket: {}", name, system_message(errno));
  }
  return listener;
}

}  // namespace

/// The listener and the thread exist only while there are rings, since the layer may then be unloaded.
class Server {
 public:
  void add(Ring& ring) {
    const std::lock_guard membership(membership_mutex);
    const std::lock_guard lock(state_mutex);
    if (!exchange.has_rings()) {
      UniqueFd listener = listen_as(ring.settings.name);
      alarm_ = UniqueFd(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
      if (!alarm_) fail("tap {}: {}", ring.settings.name, system_message(errno));
      thread_ = start_thread("cupost-tap", [this] { serve(); });
      listener_ = std::move(listener);
    }
    exchange.add(ring);
  }

  void remove(Ring& ring) {
    const std::lock_guard membership(membership_mutex);
    std::unique_lock lock(state_mutex);
    exchange.remove(ring);
    if (exchange.has_rings() || is_orphan_) return;
    wake();
    lock.unlock();
    thread_.join();
    lock.lock();
    listener_ = {};
    alarm_ = {};
  }

  void wake() const { eventfd_write(alarm_.get(), 1); }

  /// In the child of a fork, which would otherwise keep the name taken and the readers waiting.
  void disown() {
    is_orphan_ = true;
    listener_ = {};
    exchange = {};
  }

  Exchange exchange;
  std::condition_variable advanced;

 private:
  /// False if it should be tried again only after a rest.
  bool admit_readers() {
    for (size_t i = 0; i < kMostReaders; ++i) {
      UniqueFd socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
      if (!socket) return errno == EAGAIN;
      if (is_own_user(socket) && exchange.sockets().size() < kMostReaders) {
        exchange.add_reader(std::move(socket));
      }
    }
    return false;
  }

  void serve() {
    std::vector<pollfd> watched;
    std::unique_lock lock(state_mutex);
    while (exchange.has_rings()) {
      const bool is_listening = admit_readers();
      exchange.advance();
      advanced.notify_all();

      watched = {{alarm_.get(), POLLIN}, {is_listening ? listener_.get() : -1, POLLIN}};
      for (const int socket : exchange.sockets()) watched.push_back({socket, POLLIN});
      // The rest grows with the wait, so a frame is late by a sixteenth at most and a stall costs nothing.
      const std::optional<Clock::time_point> since = exchange.busy_since();
      const std::chrono::nanoseconds rest =
          since ? std::clamp<std::chrono::nanoseconds>((Clock::now() - *since) / 16, 50us, 10ms) : 100ms;
      const timespec timeout{0, rest.count()};

      lock.unlock();
      ppoll(watched.data(), watched.size(), since || !is_listening ? &timeout : nullptr, nullptr);
      eventfd_t count = 0;
      if (watched[0].revents != 0) eventfd_read(watched[0].fd, &count);
      lock.lock();
    }
  }

  UniqueFd listener_;
  UniqueFd alarm_;
  std::thread thread_;
  bool is_orphan_ = false;
};

namespace {

using Servers = std::map<std::string, std::shared_ptr<Server>>;
constinit Servers* servers = nullptr;

void lock_all() {
  membership_mutex.lock();
  state_mutex.lock();
}

void unlock_all() {
  state_mutex.unlock();
  membership_mutex.unlock();
}

void after_fork_in_child() {
  if (servers != nullptr) {
    for (const auto& [name, server] : *servers) server->disown();
    servers = nullptr;  // not destroyed: their threads exist in the parent alone
  }
  unlock_all();
}

std::shared_ptr<Server> server_named(const std::string& name) {
  [[maybe_unused]] static const int registered = pthread_atfork(lock_all, unlock_all, after_fork_in_child);
  const std::lock_guard lock(state_mutex);
  if (servers == nullptr) servers = new Servers;
  std::shared_ptr<Server>& server = (*servers)[name];
  if (!server) server = std::make_shared<Server>();
  return server;
}

/// When the layer is unloaded or the process exits. A server with rings lives on in their outlets.
__attribute__((destructor)) void hang_up() {
  const std::lock_guard lock(state_mutex);
  const std::unique_ptr<Servers> ending(std::exchange(servers, nullptr));
  if (!ending) return;
  for (const auto& [name, server] : *ending) server->exchange.advance();
}

}  // namespace

Outlet::Outlet(Ring& ring) : ring_(ring), server_(server_named(ring.settings.name)) { server_->add(ring); }

Outlet::~Outlet() { server_->remove(ring_); }

std::optional<Ticket> Outlet::offer(const FrameValues& values) {
  const std::lock_guard lock(state_mutex);
  const bool was_idle = ring_.pending.empty();
  const std::optional<Ticket> ticket = server_->exchange.offer(ring_, values);
  if (ticket && was_idle) server_->wake();
  return ticket;
}

uint64_t Outlet::pass_gate(const Ticket& ticket) {
  Signals& signals = *ring_.signals;
  std::unique_lock lock(state_mutex);
  signals.arrived = ticket.number;
  server_->advanced.wait(lock, [&] { return Signals::has_reached(signals.opened, ticket.number); });
  return signals.destinations[ticket.number % Signals::kChoices];
}

void Outlet::finish(const Ticket& ticket) {
  const std::lock_guard lock(state_mutex);
  ring_.signals->written = ticket.number;
  server_->exchange.advance();
}

}  // namespace cupost::tap
