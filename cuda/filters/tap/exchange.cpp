#include "cuda/filters/tap/exchange.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "common/log.hpp"

namespace cupost::tap {
namespace {

using State = Ring::Pending::State;

constexpr int kMostRequestsAtOnce = 256;

template <class Message>
bool send_message(const UniqueFd& socket, Message message, int fd = -1) {
  iovec part{&message, sizeof message};
  msghdr header{.msg_iov = &part, .msg_iovlen = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof fd)> control{};
  if (fd >= 0) {
    header.msg_control = control.data();
    header.msg_controllen = control.size();
    cmsghdr* const rights = CMSG_FIRSTHDR(&header);
    *rights = {.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
  }
  return sendmsg(socket.get(), &header, MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof message;
}

}  // namespace

void Exchange::add(Ring& ring) {
  ring.layout.ring = ++last_ring_;
  ring.uses.assign(ring.layout.buffers, 0);
  rings_.push_back(&ring);
}

void Exchange::remove(Ring& ring) {
  advance();
  for (Reader& reader : readers_) {
    if (std::ranges::count(reader.known_rings, ring.layout.ring) == 0) continue;
    serve_newest(reader, &ring);
    std::erase(reader.known_rings, ring.layout.ring);
    send_message(reader.socket, RingClosed{.ring = ring.layout.ring});
  }
  std::erase(rings_, &ring);
  if (rings_.empty()) {
    log::info("tap {} has seen {} frames and handed over {}", ring.settings.name, offered_, delivered_);
  }
}

void Exchange::dismiss_rings() {
  for (Ring* ring : rings_) ring->is_dismissed = true;
}

bool Exchange::holds_frames(const Ring& ring) const {
  return ring.settings.every && !ring.is_dismissed && may_wait_ && is_patient_;
}

Ring* Exchange::find_ring(uint32_t id) const {
  const auto found = std::ranges::find(rings_, id, [](const Ring* ring) { return ring->layout.ring; });
  return found != rings_.end() ? *found : nullptr;
}

bool Exchange::has_readers() const { return std::ranges::any_of(readers_, &Reader::is_attached); }

std::optional<uint32_t> Exchange::take_buffer(Ring& ring) const {
  // A frame keeps its whole ring alive, so without this a stopped reader would gain one in every resize.
  const auto hoards = [&](const Reader& reader) {
    const auto is_old = [this](const auto& held) { return find_ring(held.first) == nullptr; };
    return reader.is_attached && std::ranges::count_if(reader.held, is_old) > ring.layout.buffers;
  };
  if (!has_readers() || (ring.settings.every && std::ranges::any_of(readers_, hoards))) return std::nullopt;
  return ring.take_buffer();
}

std::optional<Ticket> Exchange::offer(Ring& ring, const FrameValues& values) {
  FrameReady frame{.ring = ring.layout.ring,
                   .number = values.number,
                   .sequence = offered_++,
                   .timestamp_ns = std::chrono::nanoseconds(Clock::now().time_since_epoch()).count(),
                   .time = values.time};
  // Were a later frame to take a buffer first, the one at the gate could wait for it for ever.
  const bool must_queue = !ring.pending.empty() && ring.pending.back().state == State::gated;
  std::optional<uint32_t> buffer;
  if (!must_queue) buffer = take_buffer(ring);
  if (!buffer && !ring.settings.every && ring.pending.empty()) {
    ring.forget_newest();
    buffer = take_buffer(ring);
  }
  if (!buffer && !holds_frames(ring)) return std::nullopt;

  frame.buffer = buffer.value_or(0);
  ring.pending.push_back({++ring.last_ticket, frame, buffer ? State::writing : State::gated});
  // Kept close behind the tickets, since the writer compares the two modulo 2^32.
  if (buffer) ring.signals->opened = ring.last_ticket;
  return Ticket{ring.last_ticket, buffer ? ring.address_of(frame.buffer) : 0};
}

void Exchange::add_reader(UniqueFd socket) {
  if (!send_message(socket, Hello{})) return;
  uint64_t first = offered_;
  for (const Ring* ring : rings_) {
    if (!ring->pending.empty()) first = std::min(first, ring->pending.front().frame.sequence);
  }
  readers_.push_back({.socket = std::move(socket), .first_sequence = first, .next_sequence = first});
  is_patient_ = true;
}

std::vector<int> Exchange::sockets() const {
  std::vector<int> fds;
  for (const Reader& reader : readers_) fds.push_back(reader.socket.get());
  return fds;
}

bool Exchange::hear(Reader& reader) {
  // Bounded, since the application's thread may be waiting for its turn.
  for (int i = 0; i < kMostRequestsAtOnce; ++i) {
    Request request{};
    const ssize_t size = recv(reader.socket.get(), &request, sizeof request, MSG_DONTWAIT);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return true;
    if (size != sizeof request) return false;
    if (request.kind == Request::want) reader.wants = true;
    if (request.kind == Request::detach) reader.is_attached = false;
    if (request.kind == Request::release &&
        std::erase(reader.held, std::pair(request.ring, request.buffer)) != 0) {
      release(request.ring, request.buffer);
      is_patient_ = true;
    }
  }
  return true;
}

void Exchange::release(uint32_t ring, uint32_t buffer) {
  if (Ring* const found = find_ring(ring)) --found->uses[buffer];
}

void Exchange::advance() {
  const bool had_readers = !readers_.empty();
  readers_.remove_if([this](Reader& reader) {
    if (hear(reader)) return false;
    for (const auto& [ring, buffer] : reader.held) release(ring, buffer);
    return true;
  });
  if (had_readers && !has_readers()) is_patient_ = false;

  collect_written();
  for (Reader& reader : readers_) {
    if (reader.wants) serve_newest(reader);
  }
  for (Ring* ring : rings_) open_gates(*ring);
}

void Exchange::open_gates(Ring& ring) {
  for (Ring::Pending& pending : ring.pending) {
    if (pending.state != State::gated) continue;
    if (pending.ticket - ring.pending.front().ticket >= Signals::kChoices) return;
    const std::optional<uint32_t> buffer = take_buffer(ring);
    if (!buffer && !has_waited_enough(ring, pending)) return;
    pending.state = buffer ? State::writing : State::dropped;
    pending.frame.buffer = buffer.value_or(0);
    ring.signals->destinations[pending.ticket % Signals::kChoices] =
        buffer ? ring.address_of(pending.frame.buffer) : 0;
    ring.signals->opened = pending.ticket;
  }
}

bool Exchange::has_waited_enough(const Ring& ring, Ring::Pending& pending) {
  if (!holds_frames(ring)) return true;
  if (!Signals::has_reached(ring.signals->arrived, pending.ticket)) return false;
  if (!pending.held_since) pending.held_since = Clock::now();
  if (Clock::now() - *pending.held_since < ring.settings.timeout) return false;
  log::warn("tap {}: {} within its timeout_ms of {}; frames are dropped until one does", ring.settings.name,
            has_readers() ? "no reader gave a frame back" : "no reader attached",
            ring.settings.timeout.count());
  is_patient_ = false;
  return true;
}

void Exchange::collect_written() {
  // Asked twice: while one look goes from ring to ring, a stream may finish a frame in a ring already passed
  // and then a later one in the next.
  const auto oldest_written = [this] {
    Ring* oldest = nullptr;
    for (Ring* ring : rings_) {
      if (ring->pending.empty() ||
          !Signals::has_reached(ring->signals->written, ring->pending.front().ticket)) {
        continue;
      }
      if (oldest == nullptr ||
          ring->pending.front().frame.sequence < oldest->pending.front().frame.sequence) {
        oldest = ring;
      }
    }
    return oldest;
  };
  while (oldest_written() != nullptr) {
    Ring& ring = *oldest_written();
    const Ring::Pending done = ring.pending.front();
    ring.pending.pop_front();
    if (done.state != State::writing) continue;
    ring.forget_newest();
    ring.newest = done.frame;
    if (!ring.settings.every) continue;
    for (Reader& reader : readers_) deliver(reader, ring, done.frame);
    ring.forget_newest();
  }
}

void Exchange::serve_newest(Reader& reader, const Ring* only) {
  Ring* best = nullptr;
  for (Ring* ring : rings_) {
    if (!ring->newest || ring->newest->sequence < reader.next_sequence) continue;
    if (only != nullptr ? ring == only : best == nullptr || ring->newest->sequence > best->newest->sequence) {
      best = ring;
    }
  }
  if (best != nullptr) deliver(reader, *best, *best->newest);
}

void Exchange::deliver(Reader& reader, Ring& ring, FrameReady frame) {
  if (!reader.is_attached || frame.sequence < reader.first_sequence) return;
  if (std::ranges::count(reader.known_rings, frame.ring) == 0) {
    if (!send_message(reader.socket, ring.layout, ring.memory_fd)) return;
    reader.known_rings.push_back(frame.ring);
  }
  const uint64_t next_sequence = std::max(reader.next_sequence, frame.sequence + 1);
  frame.dropped = next_sequence - reader.first_sequence - (reader.delivered + 1);
  if (!send_message(reader.socket, frame)) return;
  reader.next_sequence = next_sequence;
  reader.wants = false;
  reader.held.emplace_back(frame.ring, frame.buffer);
  ++reader.delivered;
  ++delivered_;
  ++ring.uses[frame.buffer];
}

std::optional<Clock::time_point> Exchange::busy_since() const {
  std::optional<Clock::time_point> since;
  for (const Ring* ring : rings_) {
    if (ring->pending.empty()) continue;
    const Clock::time_point offered{std::chrono::nanoseconds(ring->pending.front().frame.timestamp_ns)};
    since = std::min(since.value_or(offered), offered);
  }
  return since;
}

}  // namespace cupost::tap
