#include "cuda/filters/sharing/remote_exchange.hpp"

#include <algorithm>

#include "common/log.hpp"
#include "cuda/filters/texel/arrays.hpp"

namespace cupost::sharing {
namespace {

using namespace std::chrono_literals;

constexpr uint32_t kStep = texel::ChooseResult::kMostBuffers;
constexpr int kMostRequestsAtOnce = 256;
/// A stream that has not reached a frame by then may have faulted, and the server's must not wait for ever.
constexpr auto kLongestUnready = 10s;

uint32_t read(uint32_t& word) { return std::atomic_ref(word); }
void write(uint32_t& word, uint32_t ticket) { std::atomic_ref(word).store(ticket); }
void raise(uint32_t& word, uint32_t ticket) {
  if (!has_reached(read(word), ticket)) write(word, ticket);
}

void force_gate(RemoteRing& ring) {
  ring.forced_gate = ring.last_ticket;
  ring.forced_at = Clock::now();
}

void forget_done(RemoteRing& ring, const auto& on_done) {
  const uint32_t done = read(ring.signals->done);
  for (; !ring.pending.empty() && has_reached(done, ring.pending.front().offer.frame.ticket);
       ring.pending.pop_front())
    on_done(ring.pending.front());
}

/// With latency, one that the server has not got and that does not hold the newest result.
std::optional<uint32_t> free_buffer(RemoteRing& ring) {
  if (!ring.settings.has_latency) return 0;
  const uint32_t newest = read(ring.signals->committed) % kStep;
  for (uint32_t buffer = 0; buffer < ring.layout.buffers; ++buffer) {
    const auto has_it = [buffer](const RemoteRing::Pending& pending) {
      return pending.offer.frame.buffer == buffer;
    };
    if (buffer != newest && std::ranges::none_of(ring.pending, has_it)) return buffer;
  }
  return std::nullopt;
}

}  // namespace

void RemoteExchange::add(RemoteRing& ring) {
  number(ring);
  name_ = ring.settings.name;
  rings_.push_back(&ring);
}

void RemoteExchange::remove(RemoteRing& ring) {
  give_up(ring);
  raise(ring.signals->ready, ring.last_ticket);
  if (server_) server_->close_ring(ring);
  std::erase(rings_, &ring);
}

void RemoteExchange::dismiss_rings() {
  for (RemoteRing* ring : rings_) ring->is_dismissed = true;
}

std::optional<RemoteTicket> RemoteExchange::offer(RemoteRing& ring, const FrameValues& values,
                                                  const FrameNotes& notes) {
  Offer offer = make_offer(ring, values, notes);
  if (!is_patient_ && (!server_ || !ring.pending.empty())) return std::nullopt;
  const bool has_latency = ring.settings.has_latency;
  if (!has_latency && (ring.is_dismissed || !may_wait)) return std::nullopt;
  // After a pause, the newest result is of no use.
  if (has_latency && values.age == 0) write(ring.signals->voided, ring.last_ticket);
  const std::optional<uint32_t> buffer = free_buffer(ring);
  if (!buffer) return RemoteTicket{};

  // Kept within reach of the tickets, since they are compared modulo 2^32.
  raise(ring.signals->voided, ring.last_ticket - (1U << 30));
  const uint32_t next = ring.last_ticket / kStep * kStep + kStep;
  offer.frame.buffer = *buffer;
  offer.frame.ticket = ring.last_ticket = (next == 0 ? kStep : next) + *buffer;
  ring.pending.push_back({std::move(offer), is_patient_ && !has_latency});
  if (ring.pending.back().is_awaited) ring.last_awaited = ring.last_ticket;
  send_ready(ring);
  return RemoteTicket{ring.last_ticket, ring.pending.back().is_awaited};
}

Extent RemoteExchange::result_size(Extent frame) const {
  const auto found = result_sizes_.find({frame.width, frame.height});
  return found != result_sizes_.end() ? found->second : frame;
}

void RemoteExchange::add_peer(UniqueFd socket) {
  if (server_) hear();
  Peer peer(std::move(socket), server_ ? Hello::taken : Hello::described);
  if (server_) return;
  server_.emplace(std::move(peer));
  if (!said_.empty()) log::info("remote {} has a server", name_);
  said_.clear();
  is_patient_ = true;
}

std::vector<pollfd> RemoteExchange::sockets() const {
  return server_ ? std::vector{server_->to_watch()} : std::vector<pollfd>();
}

void RemoteExchange::hear() {
  server_->flush();
  for (int i = 0; i < kMostRequestsAtOnce; ++i) {
    const std::optional<Request> request = server_->hear();
    if (!request) break;
    const auto ring =
        std::ranges::find(rings_, request->ring, [](const Ring* known) { return known->layout.ring; });
    const Extent size{request->value & 0xFFFF, request->value >> 16};
    if (request->kind != Request::resize || ring == rings_.end() || std::min(size.width, size.height) == 0)
      continue;
    if ((*ring)->settings.has_fixed_scale) {
      const RingOpened& layout = (*ring)->layout;
      say_once(formatted("its scale asks for results of {}x{}, so those of {}x{} are left out",
                         layout.result_width, layout.result_height, size.width, size.height));
      continue;
    }
    result_sizes_[{(*ring)->layout.width, (*ring)->layout.height}] = size;
    has_new_sizes_ = true;
  }
  if (server_->has_hung_up()) lose_server();
}

void RemoteExchange::lose_server() {
  server_.reset();
  // Its last results still count: it may have ended right after a commit.
  for (RemoteRing* ring : rings_) {
    forget_done(*ring, [](const RemoteRing::Pending& /*done*/) {});
    if (ring->settings.has_latency) write(ring->signals->voided, ring->last_ticket);
    write(ring->signals->lost[0], read(ring->signals->done));
    write(ring->signals->lost[1], ring->last_ticket);
    force_gate(*ring);
    ring->pending.clear();
  }
  is_patient_ = false;
  if (!std::exchange(result_sizes_, {}).empty()) has_new_sizes_ = true;
  say_once("its server has gone; frames go on unchanged until one serves the name");
}

void RemoteExchange::advance() {
  if (server_) hear();
  for (RemoteRing* ring : rings_) {
    forget_done(*ring, [&](const RemoteRing::Pending& done) {
      const bool was_in_time = !done.ready_since || Clock::now() - *done.ready_since < ring->settings.timeout;
      const bool is_voided = has_reached(read(ring->signals->voided), done.offer.frame.ticket);
      if (!was_in_time || is_voided || std::exchange(is_patient_, true)) return;
      log::debug("remote {}: its server keeps time again", name_);
    });
    send_ready(*ring);
    check_times(*ring);
  }
  for (RemoteRing* ring : rings_) {
    if (!ring->forced_gate) continue;
    // Again in every round, since a late server sets the word back.
    raise(ring->signals->gate, *ring->forced_gate);
    if (ring->pending.empty() && read(ring->signals->passed) == ring->last_awaited) ring->forced_gate.reset();
  }
}

/// A stream can wait for the pixels, and a host cannot.
void RemoteExchange::send_ready(RemoteRing& ring) {
  for (RemoteRing::Pending& pending : ring.pending) {
    if (!server_ || pending.is_sent) continue;
    if (ring.layout.on_gpu == 0 && !has_reached(read(ring.signals->ready), pending.offer.frame.ticket))
      return;
    pending.is_sent = true;
    server_->send_frame(ring, pending.offer);
  }
}

void RemoteExchange::check_times(RemoteRing& ring) {
  if (ring.pending.empty()) return;
  RemoteRing::Pending& first = ring.pending.front();
  const uint32_t ticket = first.offer.frame.ticket;
  const Clock::time_point now = Clock::now();
  if (!first.ready_since && has_reached(read(ring.signals->ready), ticket)) first.ready_since = now;

  if (!first.ready_since && now - first.offer.time() > kLongestUnready + ring.settings.timeout) {
    give_up(ring);
    write(ring.signals->ready, ticket);
  } else if (first.is_awaited && (ring.is_dismissed || !may_wait)) {
    give_up(ring);
  } else if (is_patient_ && first.ready_since && now - *first.ready_since >= ring.settings.timeout) {
    say_once(formatted("{} within the timeout_ms of {}; frames go on unchanged until one does",
                       server_ ? "no result came" : "no server came", ring.settings.timeout.count()));
    give_up();
  }
  if (!server_ && !is_patient_) ring.pending.clear();
}

void RemoteExchange::give_up() {
  is_patient_ = false;
  for (RemoteRing* ring : rings_) give_up(*ring);
}

void RemoteExchange::give_up(RemoteRing& ring) {
  write(ring.signals->voided, ring.last_ticket);
  force_gate(ring);
}

void RemoteExchange::say_once(const std::string& message) {
  if (std::ranges::count(said_, message) != 0) return;
  said_.push_back(message);
  log::warn("remote {}: {}", name_, message);
}

std::optional<Clock::time_point> RemoteExchange::busy_since() const {
  std::optional<Clock::time_point> since;
  for (const RemoteRing* ring : rings_) {
    if (ring->pending.empty() && !ring->forced_gate) continue;
    const Clock::time_point offered =
        ring->pending.empty() ? ring->forced_at : ring->pending.front().offer.time();
    since = std::min(since.value_or(offered), offered);
  }
  return since;
}

}  // namespace cupost::sharing
