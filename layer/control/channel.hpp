// The sockets between the cupost command and running applications.
//
// They have abstract names, which cross the private folders of Steam's container and vanish with their
// process. Such names have no permissions, so each end checks that the other is the same user.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>

#include "common/files.hpp"

namespace cupost::control {

/// All that a socket's name tells, so that the command need not connect to those it does not want.
struct Endpoint {
  int pid = 0;        ///< as the caller's `ps` shows it, once find_endpoints() has looked
  int inner_pid = 0;  ///< as the process knows itself, which differs in a container
  std::string executable;
  std::string name;  ///< without its leading zero byte
};

/// Nothing unless the name is one of this user's.
std::optional<Endpoint> parse_endpoint(std::string_view name);

/// One connection, for one thread. Every method throws an Error once the other end has been silent for
/// `patience`, or `stop_fd` is readable.
class Channel {
 public:
  Channel(UniqueFd socket, std::chrono::milliseconds patience, int stop_fd = -1);

  static Channel connect(const Endpoint& endpoint, std::chrono::milliseconds patience);

  int fd() const { return socket_.get(); }
  /// The process at the other end, as this one numbers it; 0 if this one cannot see it.
  int peer_pid() const;
  /// Whether the other end has closed the connection, and so would not learn what came of its request.
  bool is_abandoned() const;

  void send(std::string_view bytes);
  /// Neither waits nor throws: the other end may be gone.
  void send_last_words(std::string_view bytes) const;
  /// Without its newline.
  std::string receive_line(size_t limit);
  void receive(std::span<uint8_t> bytes);

 private:
  void wait(short events) const;
  size_t receive_some(void* bytes, size_t size, int flags);

  UniqueFd socket_;
  std::chrono::milliseconds patience_;
  int stop_fd_;
};

/// Does not block. Throws Error.
UniqueFd listen_as(const std::string& executable);

/// Nothing if no one is waiting, or another user was.
UniqueFd accept_own_user(const UniqueFd& listener);

}  // namespace cupost::control
