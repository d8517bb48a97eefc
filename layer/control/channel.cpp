#include "layer/control/channel.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>

#include "common/sockets.hpp"
#include "common/spelling.hpp"
#include "common/text.hpp"

namespace cupost::control {
namespace {

constexpr int kSocketType = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;
constexpr int kBacklog = 16;

/// A name is this, then pid/serial/executable.
std::string own_prefix() { return formatted("cupost/control/{}/", geteuid()); }

}  // namespace

std::optional<Endpoint> parse_endpoint(std::string_view name) {
  if (!name.starts_with(own_prefix())) return std::nullopt;
  const std::vector<std::string> parts = split(name.substr(own_prefix().size()), '/');
  if (parts.size() != 3) return std::nullopt;
  Endpoint endpoint{.executable = abridged(parts[2]), .name = std::string(name)};
  std::from_chars(parts[0].data(), parts[0].data() + parts[0].size(), endpoint.pid);
  endpoint.inner_pid = endpoint.pid;
  return endpoint.pid > 0 ? std::optional(endpoint) : std::nullopt;
}

UniqueFd listen_as(const std::string& executable) {
  // Containers repeat process ids, and no one can take beforehand a name that has the nanosecond in it.
  const auto serial = static_cast<uint32_t>(std::chrono::steady_clock::now().time_since_epoch().count());
  const AbstractAddress address(
      formatted("{}{}/{:08x}/{}", own_prefix(), getpid(), serial, abridged(executable)));
  UniqueFd listener(socket(AF_UNIX, kSocketType, 0));
  if (!listener || bind(listener.get(), address.get(), address.size()) != 0 ||
      listen(listener.get(), kBacklog) != 0) {
    fail("cannot open the control socket: {}", system_message(errno));
  }
  return listener;
}

UniqueFd accept_own_user(const UniqueFd& listener) {
  UniqueFd socket(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  return socket && is_own_user(socket) ? std::move(socket) : UniqueFd();
}

Channel::Channel(UniqueFd socket, std::chrono::milliseconds patience, int stop_fd)
    : socket_(std::move(socket)), patience_(patience), stop_fd_(stop_fd) {}

Channel Channel::connect(const Endpoint& endpoint, std::chrono::milliseconds patience) {
  const AbstractAddress address(endpoint.name);
  UniqueFd connection(socket(AF_UNIX, kSocketType, 0));
  if (!connection || ::connect(connection.get(), address.get(), address.size()) != 0) {
    fail("cannot connect: {}", system_message(errno));
  }
  if (!is_own_user(connection)) fail("its socket belongs to another user");
  return {std::move(connection), patience};
}

int Channel::peer_pid() const {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket_.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.pid : 0;
}

bool Channel::is_abandoned() const {
  pollfd state{socket_.get(), 0};
  return poll(&state, 1, 0) > 0 && (state.revents & POLLHUP) != 0;
}

void Channel::wait(short events) const {
  std::array<pollfd, 2> watched = {{{socket_.get(), events}, {stop_fd_, POLLIN}}};
  const int ready = poll(watched.data(), watched.size(), static_cast<int>(patience_.count()));
  if (ready == 0) fail("no answer within {} s; it may be stopped", patience_.count() / 1000);
  if (watched[1].revents != 0) fail("the application is ending");
}

void Channel::send(std::string_view bytes) {
  while (!bytes.empty()) {
    wait(POLLOUT);
    const ssize_t count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN && errno != EINTR) fail("the connection was closed");
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
}

void Channel::send_last_words(std::string_view bytes) const {
  ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

size_t Channel::receive_some(void* bytes, size_t size, int flags) {
  while (true) {
    wait(POLLIN);
    const ssize_t count = recv(socket_.get(), bytes, size, flags);
    if (count > 0) return static_cast<size_t>(count);
    if (count == 0 || (errno != EAGAIN && errno != EINTR)) fail("the connection was closed");
  }
}

std::string Channel::receive_line(size_t limit) {
  std::string line;
  std::array<char, 4096> buffer{};
  while (!line.ends_with('\n')) {
    if (line.size() > limit) fail("the message is longer than the limit of {} bytes", limit);
    // Looks first, since what follows the line is not for this call.
    const std::string_view ahead(buffer.data(), receive_some(buffer.data(), buffer.size(), MSG_PEEK));
    line.append(buffer.data(),
                receive_some(buffer.data(), std::min(ahead.find('\n'), ahead.size() - 1) + 1, 0));
  }
  line.pop_back();
  return line;
}

void Channel::receive(std::span<uint8_t> bytes) {
  while (!bytes.empty()) bytes = bytes.subspan(receive_some(bytes.data(), bytes.size(), 0));
}

}  // namespace cupost::control
