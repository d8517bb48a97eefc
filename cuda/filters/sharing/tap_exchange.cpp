#include "cuda/filters/sharing/tap_exchange.hpp"

#include <algorithm>
#include <utility>

#include "common/log.hpp"

namespace cupost::sharing {
namespace {

using State = TapRing::Pending::State;
using Mode = Settings::Mode;

constexpr int kMostRequestsAtOnce = 4096;

/// In the order in which they were offered.
void sort(std::vector<std::pair<TapRing*, Offer>>& frames) {
  std::ranges::sort(frames, {}, [](const auto& entry) { return entry.second.frame.sequence; });
}

}  // namespace

void TapExchange::add(TapRing& ring) {
  number(ring);
  ring.uses.assign(ring.layout.buffers, 0);
  if (rings_.empty()) may_read_itself_ = has_python_package();
  rings_[ring.layout.ring] = &ring;
}

void TapExchange::remove(TapRing& ring) {
  advance();
  for (Reader& reader : readers_) {
    const Place& place = reader.places[ring.layout.ring];
    if (place.turn != 0 && has_news(reader, ring)) deliver(reader, ring, ring.kept.back());
    reader.dropped += ring.offers - place.next;
    reader.places.erase(ring.layout.ring);
    reader.peer.close_ring(ring);
  }
  on_their_way_ -= ring.pending.size();
  rings_.erase(ring.layout.ring);
  if (rings_.empty()) {
    log::info("tap {} has seen {} frames and handed over {}", ring.settings.name, offers(), delivered_);
  }
}

void TapExchange::dismiss_rings() {
  for (const auto& [id, ring] : rings_) ring->is_dismissed = true;
}

bool TapExchange::holds_frames(const TapRing& ring) const {
  return ring.settings.mode == Mode::every && !ring.is_dismissed && may_wait && is_patient_;
}

bool TapExchange::has_readers() const { return std::ranges::any_of(readers_, &Reader::is_attached); }

std::optional<uint32_t> TapExchange::take_buffer(TapRing& ring) const {
  if (!ring.is_in_order()) return ring.take_buffer();
  if (!has_readers()) {
    const bool keeps_frames = is_patient_ && (may_read_itself_ || ring.settings.mode == Mode::queue);
    return keeps_frames ? ring.take_buffer() : std::nullopt;
  }
  // A frame keeps its whole ring alive, so without this a stopped reader would gain one in every resize.
  const auto hoards = [&](const Reader& reader) {
    const size_t allowed = ring.layout.buffers * rings_.size();
    const auto is_old = [this](const auto& held) { return !rings_.contains(held.first); };
    return reader.is_attached && reader.held.size() > allowed &&
           std::cmp_greater(std::ranges::count_if(reader.held, is_old), allowed);
  };
  return std::ranges::any_of(readers_, hoards) ? std::nullopt : ring.take_buffer();
}

std::optional<Ticket> TapExchange::offer(TapRing& ring, const FrameValues& values, const FrameNotes& notes) {
  Offer offer = make_offer(ring, values, notes);
  // Were a later frame to take a buffer first, the one at the gate could wait for it for ever.
  const bool must_queue = !ring.pending.empty() && ring.pending.back().state == State::gated;
  std::optional<uint32_t> buffer;
  if (!must_queue) buffer = take_buffer(ring);
  if (!buffer && !ring.is_in_order() && ring.pending.empty()) {
    ring.forget_kept();
    buffer = take_buffer(ring);
  }
  if (!buffer && !holds_frames(ring)) return std::nullopt;
  if (!buffer && may_read_itself_ && reads_on_thread(ring.settings.name, notes.thread)) {
    for (Reader& reader : readers_) hear(reader);
    if (!must_queue) buffer = take_buffer(ring);
    if (!buffer) {
      log::warn(
          "tap {}: frames are dropped, since the thread that renders is its reader and cannot be waited "
          "for. Read after each step, or raise buffers from {}",
          ring.settings.name, ring.layout.buffers);
      return std::nullopt;
    }
  }

  offer.frame.buffer = buffer.value_or(0);
  ring.pending.push_back({++ring.last_ticket, std::move(offer), buffer ? State::writing : State::gated});
  ++on_their_way_;
  // Kept close behind the tickets, since the writer compares the two modulo 2^32.
  if (buffer) ring.signals->opened = ring.last_ticket;
  return Ticket{ring.last_ticket, buffer ? ring.address_of(*buffer) : 0};
}

void TapExchange::add_peer(UniqueFd socket) {
  const bool is_plain = std::ranges::all_of(rings_, [](const auto& entry) {
    const Settings& settings = entry.second->settings;
    return settings.channels == "rgba" && !settings.is_planar && entry.second->layout.picture.channels == 4;
  });
  Peer peer(std::move(socket), is_plain ? Hello::plain : Hello::described);
  const bool is_own_process = peer.is_own_process();
  may_read_itself_ = may_read_itself_ || is_own_process;
  Reader& reader = readers_.emplace_back(Reader{std::move(peer), is_own_process});
  is_patient_ = true;

  std::vector<std::pair<TapRing*, Offer>> waiting;
  for (const auto& [id, ring] : rings_) {
    reader.places[id].next = !ring->kept.empty()      ? ring->kept.front().place
                             : !ring->pending.empty() ? ring->pending.front().offer.place
                                                      : ring->offers;
    if (!ring->is_in_order()) continue;
    for (const Offer& offer : ring->kept) waiting.emplace_back(ring, offer);
  }
  sort(waiting);
  for (const auto& [ring, offer] : waiting) deliver(reader, *ring, offer);
  for (const auto& [ring, offer] : waiting) ring->forget_kept();
}

std::vector<pollfd> TapExchange::sockets() const {
  std::vector<pollfd> all;
  for (const Reader& reader : readers_) all.push_back(reader.peer.to_watch());
  return all;
}

void TapExchange::hear(Reader& reader) {
  // Bounded, since the application's thread may be waiting for its turn.
  for (int i = 0; i < kMostRequestsAtOnce; ++i) {
    const std::optional<Request> request = reader.peer.hear();
    if (!request) return;
    if (request->kind == Request::want) {
      reader.wants = std::max(request->value, 1U);
      reader.fresh_from = reader.is_own_process ? offers() : 0;
    }
    if (request->kind == Request::detach) reader.is_attached = false;
    if (request->kind == Request::release && reader.held.erase({request->ring, request->value}) != 0) {
      release(request->ring, request->value);
      is_patient_ = true;
    }
  }
}

void TapExchange::release(uint32_t ring, uint32_t buffer) {
  if (const auto found = rings_.find(ring); found != rings_.end()) --found->second->uses[buffer];
}

void TapExchange::advance() {
  const bool had_readers = !readers_.empty();
  readers_.remove_if([this](Reader& reader) {
    reader.peer.flush();
    hear(reader);
    if (!reader.peer.has_hung_up()) return false;
    for (const auto& [ring, buffer] : reader.held) release(ring, buffer);
    return true;
  });
  if (had_readers && !has_readers()) is_patient_ = false;

  collect_written();
  for (Reader& reader : readers_) serve_newest(reader);
  for (const auto& [id, ring] : rings_) open_gates(*ring);
}

void TapExchange::open_gates(TapRing& ring) {
  for (TapRing::Pending& pending : ring.pending) {
    if (pending.state != State::gated) continue;
    if (pending.ticket - ring.pending.front().ticket >= Signals::kChoices) return;
    const std::optional<uint32_t> buffer = take_buffer(ring);
    if (!buffer && !has_waited_enough(ring, pending)) return;
    pending.state = buffer ? State::writing : State::dropped;
    pending.offer.frame.buffer = buffer.value_or(0);
    ring.signals->destinations[pending.ticket % Signals::kChoices] = buffer ? ring.address_of(*buffer) : 0;
    ring.signals->opened = pending.ticket;
  }
}

bool TapExchange::has_waited_enough(const TapRing& ring, TapRing::Pending& pending) {
  if (!holds_frames(ring)) return true;
  if (!has_reached(ring.signals->arrived, pending.ticket)) return false;
  if (!pending.held_since) pending.held_since = Clock::now();
  if (Clock::now() - *pending.held_since < ring.settings.timeout) return false;
  log::warn("tap {}: {} within its timeout_ms of {}; frames are dropped until one does", ring.settings.name,
            has_readers() ? "no reader gave a frame back" : "no reader attached",
            ring.settings.timeout.count());
  is_patient_ = false;
  return true;
}

void TapExchange::collect_written() {
  if (is_idle()) return;
  // While one look goes from ring to ring, a stream may finish a frame in a ring already passed and then a
  // later one in the next. So a second look takes all that was offered before the last that the first one
  // saw.
  const auto is_written = [](const TapRing& ring, const TapRing::Pending& pending) {
    return has_reached(ring.signals->written, pending.ticket);
  };
  uint64_t end = 0;
  for (const auto& [id, ring] : rings_) {
    for (const TapRing::Pending& pending : ring->pending) {
      if (is_written(*ring, pending)) end = std::max(end, pending.offer.frame.sequence + 1);
    }
  }
  std::vector<std::pair<TapRing*, Offer>> written;
  for (const auto& [id, ring] : rings_) {
    for (; !ring->pending.empty(); ring->pending.pop_front(), --on_their_way_) {
      const TapRing::Pending& first = ring->pending.front();
      if (first.offer.frame.sequence >= end || !is_written(*ring, first)) break;
      if (first.state == State::writing) written.emplace_back(ring, first.offer);
    }
  }
  sort(written);

  for (size_t i = 0; i < written.size(); ++i) {
    const auto& [ring, offer] = written[i];
    if (!ring->is_in_order()) {
      // Where all that is left lies in a later step, this is the last moment at which the earlier one is
      // whole.
      if (offer.frame.step > newest_step_ && offer.frame.step == written.back().second.frame.step) {
        for (Reader& reader : readers_) {
          if (reader.wants > written.size() - i) serve_newest(reader);
        }
      }
      keep_newest(*ring, offer);
      continue;
    }
    ring->kept.push_back(offer);
    if (!has_readers() && is_patient_) continue;
    for (Reader& reader : readers_) deliver(reader, *ring, offer);
    ring->forget_kept();
  }
}

void TapExchange::keep_newest(TapRing& ring, const Offer& offer) {
  ring.forget_kept();
  ring.kept.push_back(offer);
  if (offer.frame.step > newest_step_) {
    newest_step_ = offer.frame.step;
    newest_step_size_ = 0;
  }
  if (offer.frame.step == newest_step_) ++newest_step_size_;
}

bool TapExchange::has_news(Reader& reader, const TapRing& ring) {
  return !ring.is_in_order() && !ring.kept.empty() &&
         ring.kept.back().place >= reader.places[ring.layout.ring].next;
}

/// Of single frames, that of the ring which has waited longest, so that every camera has its turn.
void TapExchange::serve_newest(Reader& reader) {
  if (reader.wants == 0 || (reader.wants > 1 && newest_step_size_ < reader.wants)) return;
  std::vector<std::pair<TapRing*, Offer>> news;
  for (const auto& [id, ring] : rings_) {
    if (!ring->pending.empty() && ring->pending.front().offer.frame.sequence < reader.fresh_from) return;
    if (has_news(reader, *ring) && (reader.wants == 1 || ring->kept.back().frame.step == newest_step_))
      news.emplace_back(ring, ring->kept.back());
  }
  if (news.size() < reader.wants) return;
  sort(news);
  if (reader.wants == 1) {
    const auto last_turn = [&](const auto& entry) { return reader.places[entry.first->layout.ring].turn; };
    news = {*std::ranges::min_element(news, {}, last_turn)};
  }
  for (const auto& [ring, offer] : news) deliver(reader, *ring, offer);
}

void TapExchange::deliver(Reader& reader, TapRing& ring, Offer offer) {
  uint64_t& next_place = reader.places[ring.layout.ring].next;
  if (!reader.is_attached || offer.place < next_place) return;
  reader.dropped += offer.place - next_place;
  next_place = offer.place + 1;
  offer.frame.dropped = reader.dropped;
  offer.frame.step_size = size_of_step(offer.frame.step);
  reader.peer.send_frame(ring, offer);
  reader.wants = 0;
  reader.held.emplace(offer.frame.ring, offer.frame.buffer);
  reader.places[ring.layout.ring].turn = ++delivered_;
  ++ring.uses[offer.frame.buffer];
}

std::optional<Clock::time_point> TapExchange::busy_since() const {
  std::optional<Clock::time_point> since;
  for (const auto& [id, ring] : rings_) {
    if (ring->pending.empty()) continue;
    const Clock::time_point offered = ring->pending.front().offer.time();
    since = std::min(since.value_or(offered), offered);
  }
  return since;
}

}  // namespace cupost::sharing
