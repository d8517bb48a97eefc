#include "cuda/filters/sharing/server.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <set>

#include "common/fork.hpp"
#include "common/sockets.hpp"
#include "common/thread.hpp"

namespace cupost::sharing {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostPeers = 64;
constexpr auto kBetweenTriesForName = 500ms;

/// Guards every server's state. It is never held across a wait, so fork() can take it.
constinit std::mutex all_state_mutex;
/// Held while a ring comes or goes, which may start or join a thread. Taken before the other.
constinit std::mutex membership_mutex;
constinit std::atomic<bool> is_waiting_allowed = true;

/// For the application's threads, as in Server::with.
struct GuestLock {
  explicit GuestLock(std::mutex& mutex) : lock(mutex) {}
  SignalsDeferred deferred;
  std::lock_guard<std::mutex> lock;
};

using KindAndName = std::pair<std::string, std::string>;
using Servers = std::map<KindAndName, std::shared_ptr<Server>>;
constinit Servers* servers = nullptr;

/// For fork() and exit(), which must go on even if the lock's holder is gone, or waits for something that
/// their other handlers hold.
bool lock_state_soon() {
  const Clock::time_point end = Clock::now() + 1s;
  while (!all_state_mutex.try_lock()) {
    if (Clock::now() > end) return false;
    std::this_thread::sleep_for(50us);
  }
  return true;
}

constinit thread_local bool has_locked_for_fork = false;

void before_fork() { has_locked_for_fork = lock_state_soon(); }

void after_fork_in_parent() {
  if (has_locked_for_fork) all_state_mutex.unlock();
}

void after_fork_in_child() {
  if (has_locked_for_fork && servers != nullptr) {
    for (const auto& [name, server] : *servers) server->close_descriptors();
  }
  servers = nullptr;  // not destroyed: their threads exist in the parent alone
  after_fork_in_parent();
  // Whichever thread held these is not in the child.
  std::construct_at(&all_state_mutex);
  std::construct_at(&membership_mutex);
}

/// Before the first tap, so that no fork falls between taking a lock and registering these.
__attribute__((constructor)) void watch_forks() {
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/// When the layer is unloaded or the process exits. A server with rings lives on in their outlets.
__attribute__((destructor)) void hang_up() {
  if (!lock_state_soon()) return;
  const std::lock_guard lock(all_state_mutex, std::adopt_lock);
  const std::unique_ptr<Servers> ending(std::exchange(servers, nullptr));
  if (!ending) return;
  for (const auto& [name, server] : *ending) server->exchange().advance();
}

std::set<KindAndName> those_that_wait(const Chain& chain) {
  std::set<KindAndName> waiting;
  for (const Filter& filter : chain) {
    const std::string& kind = filter.type->name;
    if (filter.enabled && ((kind == "tap" && filter.text("mode") == "every") ||
                           (kind == "remote" && filter.integer("latency") == 0))) {
      waiting.emplace(kind, name_of(filter));
    }
  }
  return waiting;
}

}  // namespace

std::mutex& Server::state_mutex() { return all_state_mutex; }

std::shared_ptr<Server> Server::named(const char* kind, const std::string& name, MakeExchange make_exchange) {
  const GuestLock lock(all_state_mutex);
  if (servers == nullptr) servers = new Servers;
  const KindAndName key(kind, name);
  if (!servers->contains(key)) servers->emplace(key, std::make_shared<Server>(kind, name, make_exchange()));
  return servers->at(key);
}

Server::Server(const char* kind, std::string name, std::unique_ptr<Exchange> exchange)
    : kind_(kind), name_(std::move(name)), generation_(fork_generation()), exchange_(std::move(exchange)) {}

void Server::add_ring(const std::function<void()>& add) {
  const GuestLock membership(membership_mutex);
  std::unique_lock lock(all_state_mutex);
  if (!exchange_->has_rings()) {
    alarm_ = UniqueFd(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (!alarm_) fail("{} {}: {}", kind_, name_, system_message(errno));
    thread_ = start_thread("cupost-share", [this] { serve(); });
  }
  add();
  const int refusal = listener_ ? 0 : take_name();
  lock.unlock();
  if (refusal == EADDRINUSE) {
    log::error(
        "{0} {1}: another process has a {0} of that name; give each its own, as with {{pid}}. This {0} is "
        "left out until the name is free, and the other filters run",
        kind_, name_);
  } else if (refusal != 0) {
    log::error(
        "{0} {1}: cannot open its socket: {2}. The {0} is left out until it can, and the other filters run",
        kind_, name_, system_message(refusal));
  }
}

void Server::remove_ring(const std::function<void()>& remove) {
  if (is_orphan()) return;
  const GuestLock membership(membership_mutex);
  std::unique_lock lock(all_state_mutex);
  remove();
  if (exchange_->has_rings()) return;
  wake();
  lock.unlock();
  thread_.join();
  lock.lock();
  listener_ = {};
  alarm_ = {};
}

/// It would be no use to wait for a peer that cannot attach.
void Server::update_waiting() {
  exchange_->may_wait = is_waiting_allowed && (listener_ || !exchange_->sockets().empty());
}

void Server::wait(const std::function<bool()>& condition) {
  std::unique_lock lock(all_state_mutex);
  advanced_.wait(lock, condition);
}

void Server::wake() const { eventfd_write(alarm_.get(), 1); }

bool Server::is_orphan() const { return generation_ != fork_generation(); }

void Server::close_descriptors() {
  listener_ = {};
  alarm_ = {};
  exchange_.reset();
}

int Server::take_name() {
  next_try_ = Clock::now() + kBetweenTriesForName;
  const AbstractAddress address(formatted("cupost/{}/{}/{}", kind_, geteuid(), name_));
  UniqueFd listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!listener || bind(listener.get(), address.get(), address.size()) != 0 ||
      listen(listener.get(), kMostPeers) != 0) {
    return errno;
  }
  listener_ = std::move(listener);
  return 0;
}

bool Server::admit_peers() {
  for (size_t i = 0; i < kMostPeers; ++i) {
    UniqueFd socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket) return errno == EAGAIN;
    if (is_own_user(socket) && exchange_->sockets().size() < kMostPeers)
      exchange_->add_peer(std::move(socket));
  }
  return false;
}

void Server::serve() {
  std::unique_lock lock(all_state_mutex);
  while (exchange_->has_rings()) {
    if (!listener_ && Clock::now() >= next_try_ && take_name() == 0) {
      log::info("{} {} has its name now", kind_, name_);
    }
    const bool is_listening = listener_ && admit_peers();
    update_waiting();
    exchange_->advance();
    advanced_.notify_all();

    std::vector<pollfd> watched = exchange_->sockets();
    watched.insert(watched.begin(), {{alarm_.get(), POLLIN}, {is_listening ? listener_.get() : -1, POLLIN}});
    // The rest grows with the wait, so a frame is late by a sixteenth at most and a stall costs nothing.
    const std::optional<Clock::time_point> since = exchange_->busy_since();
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

void allow_waiting(bool allowed) { is_waiting_allowed = allowed; }

void end_obsolete_waits(const Chain& before, const Chain& after) {
  const std::set<KindAndName> staying = those_that_wait(after);
  for (const KindAndName& key : those_that_wait(before)) {
    const GuestLock lock(all_state_mutex);
    if (!staying.contains(key) && servers != nullptr && servers->contains(key))
      servers->at(key)->exchange().dismiss_rings();
  }
}

}  // namespace cupost::sharing
