#include "tools/cli/recording.hpp"

#include <poll.h>

#include <cstring>
#include <thread>

#include "common/sockets.hpp"

namespace cupost::cli {
namespace {

using namespace sharing;

/// Containers repeat process ids.
std::string new_tap_name() {
  return formatted("record-{}-{}", getpid(), std::chrono::steady_clock::now().time_since_epoch().count());
}

template <class Head>
Head head_of(std::string_view message) {
  Head head{};
  if (message.size() < sizeof head) fail("the application's layer is of another release than this command");
  std::memcpy(static_cast<void*>(&head), message.data(), sizeof head);
  return head;
}

/// Empty at the end. `descriptor` gets the one that came along.
std::string receive(const UniqueFd& socket, UniqueFd& descriptor) {
  std::string message(sizeof(RingOpened) + kLongestText, '\0');
  iovec part{message.data(), message.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{
      .msg_iov = &part, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  ssize_t size = recvmsg(socket.get(), &header, MSG_CMSG_CLOEXEC);
  // A reset says only that the application ended with requests unread. Its last frames still follow.
  if (size < 0 && errno == ECONNRESET) size = recvmsg(socket.get(), &header, MSG_CMSG_CLOEXEC);
  if (const cmsghdr* rights = size > 0 ? CMSG_FIRSTHDR(&header) : nullptr) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    descriptor = UniqueFd(fd);
  }
  message.resize(std::max<ssize_t>(size, 0));
  return message;
}

}  // namespace

std::optional<TappedFrame> TapReader::next(std::chrono::milliseconds patience) {
  if (!socket_) {
    // The tap comes with its first image.
    const AbstractAddress address(formatted("cupost/tap/{}/{}", geteuid(), name_));
    UniqueFd connection(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    if (connect(connection.get(), address.get(), address.size()) != 0 || !is_own_user(connection)) {
      std::this_thread::sleep_for(patience / 10);
      return std::nullopt;
    }
    socket_ = std::move(connection);
  }
  for (pollfd state{socket_.get(), POLLIN};
       !has_ended_ && poll(&state, 1, static_cast<int>(patience.count())) > 0;) {
    UniqueFd descriptor;
    const std::string message = receive(socket_, descriptor);
    has_ended_ = message.empty();
    const uint32_t kind = has_ended_ ? 0 : head_of<uint32_t>(message);
    if (kind == RingClosed().kind) rings_.erase(head_of<RingClosed>(message).ring);
    if (kind == RingOpened().kind) {
      const auto layout = head_of<RingOpened>(message);
      rings_[layout.ring] = {layout, std::move(descriptor)};
    }
    if (kind == FrameReady().kind)
      return take(head_of<FrameReady>(message), std::string_view(message).substr(sizeof(FrameReady)));
  }
  return std::nullopt;
}

TappedFrame TapReader::take(const FrameReady& ready, std::string_view values) {
  Ring& ring = rings_.at(ready.ring);
  const RingOpened& layout = ring.layout;
  if (layout.picture.type.kind != ChannelType::normalized)
    fail("its images are depth or labels, and no pictures");
  if (!values.empty()) ring.values = values;
  TappedFrame frame{ready,          layout.camera_number,
                    ring.values,    {.width = layout.width, .height = layout.height, .has_alpha = false},
                    {layout.depth}, {layout.labels}};
  const auto read = [&](const ArrayLayout& array, auto& bytes) {
    bytes.resize(size_t{layout.width} * layout.height * array.channels * array.type.bytes);
    const auto offset = static_cast<off_t>(ready.buffer * layout.stride + array.offset);
    if (std::cmp_not_equal(pread(ring.memory.get(), bytes.data(), bytes.size(), offset), bytes.size()))
      fail("cannot read a frame: {}", system_message(errno));
  };
  read(layout.picture, frame.picture.bytes);
  if (ready.lacks_depth == 0) read(layout.depth, frame.depth.bytes);
  read(layout.labels, frame.labels.bytes);
  const sharing::Request release{sharing::Request::release, ready.ring, ready.buffer};
  send(socket_.get(), &release, sizeof release, MSG_NOSIGNAL);
  return frame;
}

Recording::Recording(const control::Endpoint& endpoint, const std::string& camera, bool with_before)
    : after(new_tap_name()), lease_(control::Channel::connect(endpoint, kPatience)) {
  if (with_before) before.emplace(after.name() + "-before");
  ask(lease_, control::request_line(RecordRequest{camera, after.name(), before ? before->name() : ""}));
}

}  // namespace cupost::cli
