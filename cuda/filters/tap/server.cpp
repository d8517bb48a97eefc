#include "cuda/filters/tap/server.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>

#include "common/fork.hpp"
#include "common/signals.hpp"
#include "common/sockets.hpp"
#include "common/thread.hpp"
#include "cuda/filters/tap/exchange.hpp"

namespace cupost::tap {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostReaders = 64;
constexpr auto kBetweenTriesForName = 500ms;

/// Guards every server's state. It is never held across a wait, so fork() can take it.
constinit std::mutex state_mutex;
/// Held while a ring comes or goes, which may start or join a thread. Taken before the other.
constinit std::mutex membership_mutex;
constinit std::atomic<bool> is_waiting_allowed = true;

/// For the application's threads. A signal handler may end its thread, fork or exit, so none may run while
/// the thread has a lock.
struct GuestLock {
  explicit GuestLock(std::mutex& mutex) : lock(mutex) {}
  SignalsDeferred deferred;
  std::lock_guard<std::mutex> lock;
};

}  // namespace

/// The listener and the thread exist only while there are rings, since the layer may then be unloaded.
class Server {
 public:
  explicit Server(std::string name) : name_(std::move(name)) {}

  void add(Ring& ring) {
    const GuestLock membership(membership_mutex);
    std::unique_lock lock(state_mutex);
    if (!exchange.has_rings()) {
      alarm_ = UniqueFd(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
      if (!alarm_) fail("tap {}: {}", name_, system_message(errno));
      thread_ = start_thread("cupost-tap", [this] { serve(); });
    }
    exchange.add(ring);
    const int refusal = listener_ ? 0 : take_name();
    lock.unlock();
    if (refusal == EADDRINUSE) {
      log::error(
          "tap {}: another process has a tap of that name; give each its own. This tap is left out until the "
          "name is free, and the other filters run",
          name_);
    } else if (refusal != 0) {
      log::error(
          "tap {}: cannot open its socket: {}. The tap is left out until it can, and the other filters run",
          name_, system_message(refusal));
    }
  }

  void remove(Ring& ring) {
    if (is_orphan()) return;
    const GuestLock membership(membership_mutex);
    std::unique_lock lock(state_mutex);
    exchange.remove(ring);
    if (exchange.has_rings()) return;
    wake();
    lock.unlock();
    thread_.join();
    lock.lock();
    listener_ = {};
    alarm_ = {};
  }

  /// Before the exchange decides on a frame. It would be no use to wait for a reader that cannot attach.
  void update_waiting() {
    exchange.allow_waiting(is_waiting_allowed && (listener_ || exchange.has_readers()));
  }

  void wake() const { eventfd_write(alarm_.get(), 1); }

  /// Whether this is a copy that a fork has made. It has no thread, and its state may be half written.
  bool is_orphan() const { return generation_ != fork_generation(); }

  /// In the child of a fork, which would otherwise keep the name taken and the readers waiting.
  void close_descriptors() {
    listener_ = {};
    alarm_ = {};
    exchange = {};
  }

  Exchange exchange;
  std::condition_variable advanced;

 private:
  /// Returns errno, or 0.
  int take_name() {
    next_try_ = Clock::now() + kBetweenTriesForName;
    const AbstractAddress address(formatted("cupost/tap/{}/{}", geteuid(), name_));
    UniqueFd listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!listener || bind(listener.get(), address.get(), address.size()) != 0 ||
        listen(listener.get(), kMostReaders) != 0) {
      return errno;
    }
    listener_ = std::move(listener);
    return 0;
  }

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
      if (!listener_ && Clock::now() >= next_try_ && take_name() == 0) {
        log::info("tap {} has its name now", name_);
      }
      const bool is_listening = listener_ && admit_readers();
      update_waiting();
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

  const std::string name_;
  const unsigned generation_ = fork_generation();
  UniqueFd listener_;
  Clock::time_point next_try_;
  UniqueFd alarm_;
  std::thread thread_;
};

namespace {

using Servers = std::map<std::string, std::shared_ptr<Server>>;
constinit Servers* servers = nullptr;

/// For fork() and exit(), which must go on even if the lock's holder is gone, or waits for something that
/// their other handlers hold.
bool lock_state_soon() {
  const Clock::time_point end = Clock::now() + 1s;
  while (!state_mutex.try_lock()) {
    if (Clock::now() > end) return false;
    std::this_thread::sleep_for(50us);
  }
  return true;
}

constinit thread_local bool has_locked_for_fork = false;

void before_fork() { has_locked_for_fork = lock_state_soon(); }

void after_fork_in_parent() {
  if (has_locked_for_fork) state_mutex.unlock();
}

void after_fork_in_child() {
  if (has_locked_for_fork && servers != nullptr) {
    for (const auto& [name, server] : *servers) server->close_descriptors();
  }
  servers = nullptr;  // not destroyed: their threads exist in the parent alone
  after_fork_in_parent();
  // Whichever thread held these is not in the child.
  std::construct_at(&state_mutex);
  std::construct_at(&membership_mutex);
}

/// Before the first tap, so that no fork falls between taking a lock and registering these.
__attribute__((constructor)) void watch_forks() {
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

std::shared_ptr<Server> server_named(const std::string& name) {
  const GuestLock lock(state_mutex);
  if (servers == nullptr) servers = new Servers;
  return servers->try_emplace(name, std::make_shared<Server>(name)).first->second;
}

/// When the layer is unloaded or the process exits. A server with rings lives on in their outlets.
__attribute__((destructor)) void hang_up() {
  if (!lock_state_soon()) return;
  const std::lock_guard lock(state_mutex, std::adopt_lock);
  const std::unique_ptr<Servers> ending(std::exchange(servers, nullptr));
  if (!ending) return;
  for (const auto& [name, server] : *ending) server->exchange.advance();
}

}  // namespace

// Neither wakes the tap's thread: while a frame waits, that looks every few milliseconds.
void allow_waiting(bool allowed) { is_waiting_allowed = allowed; }

void dismiss_rings(const std::string& name) {
  const std::shared_ptr<Server> server = server_named(name);
  const GuestLock lock(state_mutex);
  server->exchange.dismiss_rings();
}

Outlet::Outlet(Ring& ring) : ring_(ring), server_(server_named(ring.settings.name)) { server_->add(ring); }

Outlet::~Outlet() { server_->remove(ring_); }

std::optional<Ticket> Outlet::offer(const FrameValues& values) {
  if (server_->is_orphan()) return std::nullopt;
  std::optional<Ticket> ticket;
  bool was_idle = false;
  {
    const GuestLock lock(state_mutex);
    was_idle = ring_.pending.empty();
    server_->update_waiting();
    ticket = server_->exchange.offer(ring_, values);
  }
  // Outside the lock, since a thread can be cancelled here.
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
  const GuestLock lock(state_mutex);
  ring_.signals->written = ticket.number;
  server_->exchange.advance();
}

}  // namespace cupost::tap
