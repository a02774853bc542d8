#include "mailbox/receive/egress_rings.hpp"

namespace ringlet::detail {
namespace {

constexpr std::size_t largest_egress_ring_bytes = std::size_t{512} << 10;
/// How many words are read before the node gets their room back.
constexpr u32 step_words = 2048;

u32 body_bytes(u32 words) { return head_bytes + (words - 1) * continuation_bytes; }

}  // namespace

EgressRings::EgressRings(PortParts parts, const Bodies& bodies, ActorLog& actor_log,
                         const Topology& topology)
    : parts_(parts),
      bodies_(bodies),
      actor_log_(actor_log),
      rings_(topology.nodes.size() * egress_ring_count) {
  const auto capacity = static_cast<u32>(
      std::min(parts.status.options.lane_bytes, largest_egress_ring_bytes) / sizeof(Word));
  const std::size_t each = RingBuffer::bytes_for(capacity);
  auto next = rings_.begin();
  for (const HostNode& node : topology.nodes) {
    std::byte* start =
        memory_.emplace_back(node.allocate(each * egress_ring_count, "the egress rings")).get();
    for (u32 i = 0; i < egress_ring_count; ++i, ++next) {
      next->ring = {reinterpret_cast<RingCursors*>(start + i * each), capacity};
      next->ring.reset();
      next->parts.resize(std::size_t{3} * max_message_words);
    }
  }
}

bool EgressRings::drain(u32 index, bool fully) {
  bool any = false;
  for (u32 place = 0; place < memory_.size(); ++place)
    any |= drain(rings_[number_of(place, index)], fully);
  return any;
}

bool EgressRings::drain(EgressRing& egress_ring, bool fully) {
  const RingBuffer ring = egress_ring.ring;
  const auto has_word = [&](u32 at) { return ring.holds(at, ring.peek(at)); };
  if (!fully && (!has_word(ring.head()) || parts_.ports.forwarding_is_full())) return false;
  std::unique_lock lock{egress_ring.mutex, std::defer_lock};
  if (fully) {
    lock.lock();
  } else if (!lock.try_lock()) {
    return false;
  }

  // One lap covers all that was there at the start, and a flood cannot keep the caller for good.
  const u32 start = ring.head();
  u32 head = start;
  while (head - start < ring.capacity && has_word(head)) {
    for (const u32 end = head + std::min(step_words, ring.capacity); head != end; ++head) {
      const Word word = ring.peek(head);
      if (!ring.holds(head, word)) break;
      take_word(egress_ring, word);
      if (egress_ring.words == 0 && egress_ring.run_words == 1 && egress_ring.run_count > 1)
        head += extend_run(egress_ring, head + 1, end);
    }
    flush_run(egress_ring);
    ring.publish_head(head);
  }
  // A thread that found the lock taken has left the ring to this one, and may be asleep by now.
  lock.unlock();
  if (has_word(head)) parts_.status.event_count.notify();
  return head != start;
}

bool EgressRings::drain_all(bool fully) {
  bool any = false;
  for (EgressRing& egress_ring : rings_) any |= drain(egress_ring, fully);
  return any;
}

std::vector<Word> EgressRings::unfinished(u32 place, u32 index) {
  EgressRing& egress_ring = rings_[number_of(place, index)];
  const std::lock_guard lock{egress_ring.mutex};
  std::vector<Word> words(egress_ring.words);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const u32* parts = &egress_ring.parts[3 * i];
    words[i] = {i == 0 ? egress_ring.header.bits : more_bit | u64{parts[0]} << 32,
                token_of(parts + 1)};
  }
  return words;
}

void EgressRings::restart() {
  for (EgressRing& egress_ring : rings_) {
    const std::lock_guard lock{egress_ring.mutex};
    egress_ring.words = 0;
    // Other threads may be peeking, but take the lock before they act on what they see.
    const RingBuffer ring = egress_ring.ring;
    for (u32 i = 1; i <= ring.capacity; ++i) ring.write(first_ticket - i, {});
    ring.publish_head(first_ticket);
  }
}

void EgressRings::take_word(EgressRing& egress_ring, Word word) {
  if (egress_ring.words == 0) egress_ring.header = header_of(with_lap(word, false));
  unpack(egress_ring.parts.data(), egress_ring.words++, word);
  if (header_of(word).more()) return;

  const u32 words = std::exchange(egress_ring.words, 0);
  const u32* body = body_at(egress_ring.parts.data(), 0);
  const Bytes bytes{bytes_of(*body), body_bytes(words)};
  const Header header = egress_ring.header;
  if (header.has_token() || header.packed() || header.index() == log_port) {
    flush_run(egress_ring);
    const u64 token = header.has_token() ? token_of(body) : 0;
    const Bytes message = bytes.subspan(header.has_token() ? token_bytes : 0);
    if (!header.packed()) return pass_on(header, token, message);
    const auto head = read_as<PackedHead>(message_of(header, body));
    if (head.route() == BodyRoute::in_slots) {
      return pass_on(header, token, message.subspan(sizeof head, head.size));
    }
    const BodyRing ring = bodies_.to_node();
    pass_on(header, token, {ring.bytes(head.unit()), head.size});
    return ring.release(head.unit());
  }
  if (egress_ring.header != egress_ring.run_header || words != egress_ring.run_words)
    flush_run(egress_ring);
  egress_ring.run_header = egress_ring.header;
  egress_ring.run_words = words;
  egress_ring.run.insert(egress_ring.run.end(), bytes.begin(), bytes.end());
  ++egress_ring.run_count;
}

u32 EgressRings::extend_run(EgressRing& egress_ring, u32 first, u32 end) {
  const RingBuffer ring = egress_ring.ring;
  const u64 header = egress_ring.run_header.bits;
  u64 payloads[step_words];
  u32 count = 0;
  for (; first + count != end; ++count) {
    const Word word = ring.peek(first + count);
    if (word.control != with_lap({header, 0}, ring.lap_at(first + count)).control) break;
    payloads[count] = word.payload;
  }
  const Bytes bytes = std::as_bytes(std::span{payloads, count});
  egress_ring.run.insert(egress_ring.run.end(), bytes.begin(), bytes.end());
  egress_ring.run_count += count;
  return count;
}

void EgressRings::pass_on(Header header, u64 token, Bytes message) {
  if (header.form() == Form::answer) {
    parts_.replies.settle(token, header.message(), message, header.packed());
    return;
  }
  if (header.index() == log_port) {
    return actor_log_.write(read_as<LogLine>(reinterpret_cast<const u32*>(message.data())));
  }
  if (parts_.ports.forward({header, token}, message)) return;
  const auto port = parts_.ports.find(header);
  const u32 size = port ? port->message_size() : 0;
  if (!port || (header.packed() ? size != variable_size : size > message.size())) {
    return parts_.replies.refuse(token, Cause::no_receiver, header);
  }
  port->deliver(header.packed() ? message : message.first(size), token);
}

void EgressRings::flush_run(EgressRing& egress_ring) {
  const auto count = static_cast<u32>(std::exchange(egress_ring.run_count, 0));
  if (count == 0) return;
  const Forwarded head{egress_ring.run_header, 0, count, egress_ring.run_words};
  if (!parts_.ports.forward(head, egress_ring.run)) pass_on(head, egress_ring.run);
  egress_ring.run.clear();
}

void EgressRings::pass_on(const Forwarded& head, std::span<std::byte> bytes) {
  if (head.run_count == 0) return pass_on(head.header, head.token, bytes);
  const auto port = parts_.ports.find(head.header);
  if (!port || port->message_size() == variable_size ||
      words_for(port->message_size()) != head.run_words)
    return parts_.dead_letters.count(Cause::no_receiver, head.header, head.run_count);
  const std::size_t size = port->message_size();
  const std::size_t padded = body_bytes(head.run_words);
  for (std::size_t i = 1; size != padded && i < head.run_count; ++i)
    std::memmove(&bytes[i * size], &bytes[i * padded], size);
  port->deliver(bytes.data(), head.run_count);
}

}  // namespace ringlet::detail
