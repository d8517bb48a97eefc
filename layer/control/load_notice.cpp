#include "layer/control/load_notice.hpp"

#include "common/sockets.hpp"
#include "common/spelling.hpp"
#include "common/text.hpp"

namespace cupost::control {
namespace {

/// Calls use(socket, address, size) with a new socket for each of the token's addresses.
template <class Use>
void for_each_address(const std::string& token, Use use) {
  const auto new_socket = [] {
    return UniqueFd(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  };
  const AbstractAddress name("cupost/run/" + token);
  use(new_socket(), name.get(), name.size());
  sockaddr_un path{.sun_family = AF_UNIX};
  notice_path(token).copy(path.sun_path, sizeof path.sun_path - 1);
  use(new_socket(), reinterpret_cast<const sockaddr*>(&path), socklen_t{sizeof path});
}

}  // namespace

std::string notice_path(const std::string& token) { return "/tmp/.cupost-run-" + token; }

void send_notice(const std::string& token) {
  for_each_address(token, [](const UniqueFd& socket, const sockaddr* address, socklen_t size) {
    sendto(socket.get(), "!", 1, MSG_NOSIGNAL, address, size);
  });
}

void announce_load() noexcept {
  try {
    for (const std::string& token : split(environment(kRunVariable), ':')) {
      if (!token.empty() && token.find('/') == std::string::npos) send_notice(token);
    }
  } catch (const std::bad_alloc&) {
    // `cupost run` will take the layer for absent.
  }
}

std::vector<UniqueFd> open_notice_sockets(const std::string& token) {
  std::vector<UniqueFd> sockets;
  for_each_address(token, [&](UniqueFd socket, const sockaddr* address, socklen_t size) {
    if (bind(socket.get(), address, size) == 0) sockets.push_back(std::move(socket));
  });
  return sockets;
}

}  // namespace cupost::control
