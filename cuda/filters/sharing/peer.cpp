#include "cuda/filters/sharing/peer.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "common/sockets.hpp"
#include "common/text.hpp"

namespace cupost::sharing {
namespace {

/// Far more than a peer can be owed while it reads. Past it, the peer is hung up on.
constexpr size_t kMostUnsent = 1 << 16;

std::string library_path() {
  Dl_info library{};
  return dladdr(reinterpret_cast<void*>(&library_path), &library) != 0 ? library.dli_fname : "";
}

bool is_bound(const std::string& name) {
  const AbstractAddress address(formatted("cupost/python/{}{}", getpid(), name));
  const UniqueFd probe(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  return connect(probe.get(), address.get(), address.size()) == 0;
}

}  // namespace

bool has_python_package() { return is_bound(""); }

bool reads_on_thread(const std::string& tap, int thread) {
  return is_bound(formatted("/{}/{}", thread, tap));
}

Peer::Peer(UniqueFd socket, Hello::Version version) : socket_(std::move(socket)) {
  send(Hello{.version = version}, library_path());
}

pollfd Peer::to_watch() const {
  return {socket_.get(), static_cast<short>(unsent_.empty() ? POLLIN : POLLIN | POLLOUT)};
}

bool Peer::is_own_process() const { return peer_of(socket_).pid == getpid(); }

template <class Head>
void Peer::send(const Head& head, std::string_view text, decltype(Message::descriptors) descriptors) {
  std::string bytes(reinterpret_cast<const char*>(&head), sizeof head);
  if (text.size() <= kLongestText) bytes += text;
  unsent_.push_back({std::move(bytes), std::move(descriptors)});
  if (unsent_.size() > kMostUnsent) has_hung_up_ = true;
  flush();
}

void Peer::flush() {
  for (; !unsent_.empty(); unsent_.pop_front()) {
    Message& message = unsent_.front();
    iovec part{message.bytes.data(), message.bytes.size()};
    msghdr header{.msg_iov = &part, .msg_iovlen = 1};
    std::array<int, 2> fds{};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof fds)> control{};
    if (const size_t size = message.descriptors.size() * sizeof(int); size != 0) {
      std::ranges::transform(message.descriptors, fds.begin(), &UniqueFd::get);
      header.msg_control = control.data();
      header.msg_controllen = CMSG_SPACE(size);
      cmsghdr* const rights = CMSG_FIRSTHDR(&header);
      *rights = {.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
      std::memcpy(CMSG_DATA(rights), fds.data(), size);
    }
    if (sendmsg(socket_.get(), &header, MSG_NOSIGNAL | MSG_DONTWAIT) >= 0) continue;
    if (errno != EAGAIN && errno != EINTR) has_hung_up_ = true;
    return;
  }
}

void Peer::send_frame(const Ring& ring, const Offer& offer) {
  const auto [known, is_new] = known_rings_.try_emplace(ring.layout.ring);
  if (is_new) send(ring.layout, ring.camera.rule, ring.descriptors);
  const bool has_new_values = std::exchange(known->second, offer.values) != offer.values;
  send(offer.frame, has_new_values ? std::string_view(*offer.values) : "");
}

void Peer::close_ring(const Ring& ring) {
  if (known_rings_.erase(ring.layout.ring) != 0) send(RingClosed{.ring = ring.layout.ring});
}

std::optional<Request> Peer::hear() {
  Request request{};
  const ssize_t size = recv(socket_.get(), &request, sizeof request, MSG_DONTWAIT);
  if (size == sizeof request) return request;
  if (size >= 0 || (errno != EAGAIN && errno != EINTR)) has_hung_up_ = true;
  return std::nullopt;
}

}  // namespace cupost::sharing
