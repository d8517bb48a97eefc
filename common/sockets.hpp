// Unix sockets with abstract names. Thread safe.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstddef>
#include <string_view>

#include "common/files.hpp"

namespace cupost {

class AbstractAddress {
 public:
  /// `name` is without the leading zero byte. What does not fit is cut off.
  explicit AbstractAddress(std::string_view name) {
    const size_t length = name.copy(&address_.sun_path[1], sizeof address_.sun_path - 1);
    size_ = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  }

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
  socklen_t size() const { return size_; }

 private:
  sockaddr_un address_{.sun_family = AF_UNIX};
  socklen_t size_ = 0;
};

/// Of nobody if the kernel does not say.
inline ucred peer_of(const UniqueFd& socket) {
  ucred peer{0, static_cast<uid_t>(-1), static_cast<gid_t>(-1)};
  socklen_t size = sizeof peer;
  getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

/// An abstract name has no permissions, so each end of a connection has to ask this of the other.
inline bool is_own_user(const UniqueFd& socket) { return peer_of(socket).uid == geteuid(); }

}  // namespace cupost
